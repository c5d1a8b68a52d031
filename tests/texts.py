"""Model-written articles on unrelated subjects, and made-up ones of any number."""

import random
from pathlib import Path

FLOOD = (Path(__file__).parents[1] / "examples/article.txt").read_text(encoding="utf-8")


def article(seed, sentences=30):
    """Each seed has nouns of its own, which recur as a subject's do. No sentence comes twice."""
    generator = random.Random(seed)
    nouns = ["".join(generator.choices("bcdfglmnprstvz", k=7)) for _ in range(12)]
    shapes = ["The {} of the {} was found near a {} by {}.", "Police said that {} had left {} and {} for {}."]
    return " ".join(generator.choice(shapes).format(*generator.sample(nouns, 4)) for _ in range(sentences))


def transcript(seed, turns=12):
    """Three speakers, each turn of whom has several sentences."""
    names = random.Random(seed).choices(["Ana Roe", "Bo", "Chair"], k=turns)
    return "\n\n".join(f"{name}: Um, well, yes. {article(seed * 99 + n, 2)}" for n, name in enumerate(names))


ODD = [
    "",
    " \n\n ",
    "...",
    "# Only a title",
    "\n\n".join(f"## Heading {word} of the plan for the river" for word in FLOOD.split()[:30]),
    "The river rose " + "and rose " * 60 + "again.",
    "市议会批准了防洪闸。河水上涨了。" * 3 + "".join(f"第{number}座桥将于九月开工。" for number in range(20)),
    "雨" * 1500,
    "% " + FLOOD.replace("\n\n", "\n\n% "),
    "## References\n\n" + FLOOD,
    "> " + FLOOD.replace("\n", "\n> "),
    "None of this was true. " * 30,
    "The keys were stolen from the van. The door was broken. Wrong.",
]
_PIECES = [
    *FLOOD.strip().split("\n\n"),
    *[
        "# Flood",
        "## References",
        "Sources",
        "- The gate is shut.",
        "% Roe, 2019.",
        "Ana: It is shut. We agree.",
    ],
    *[
        "The opposite is true.",
        "Wrong.",
        "He left.",
        "下雨了。河水上涨。",
        "> No.",
        "x" * 300,
        '"',
        "1 2 3",
        "!",
    ],
]
QUERIES = [
    "",
    "",
    "",
    "Who pays the farmers?",
    "gate",
    "zebra",
    "Summarize it",
    " ",
    "\u200b",
    "河水",
    "\0(É",
]


def oddities(count):
    """Returns (text, settings) pairs: what is hardly an article, with a length and perhaps a query."""
    draw = random.Random(0)
    mixed = (
        draw.choice(["\n\n", "\n", " "]).join(draw.choices(_PIECES, k=draw.randint(1, 9)))
        for _ in range(count)
    )
    lengths = [
        {},
        {},
        {"sentences": 1},
        {"sentences": 4},
        {"words": 1},
        {"words": 25},
        {"words": 600},
        {"ratio": 0.3},
    ]
    return [(text, draw.choice(lengths) | {"query": draw.choice(QUERIES)}) for text in (*ODD * 4, *mixed)]
