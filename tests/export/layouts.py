"""Documents as files, mail and PDFs lay them out, drawn from a seed. The sentences are model-written."""

import random
import re
import textwrap
import unicodedata

from tests.texts import FLOOD

SENTENCES = [
    *re.split(r"(?<=[a-z]\.)\s+", FLOOD.strip()),
    "The cost of the repairs rose to 25 million pounds, and the rest of it is owed by the well-known owner.",
    "However, Zoë Lefèvre, 45, of Otley, was fined at the café on Friday, leaving 200 guests stranded.",
    "Dr. Nguyễn Thị Việt, a state-of-the-art ferry's pilot, said that pre- and post-war charts differ.",
    "\"We cannot wait. The wall isn't safe,\" said Mr. O'Brien (pictured), who runs the U.S. arm.",
    "The drivers' union called the plan 'a first step' and asked for 10-15 more staff by 9:30 a.m. today.",
    "She wrote шлюз and 수문 on the door, and her guests added ᾠδή, がっこう, क़िला and مُحَمَّد.",
    "Is the office's final figure of £4.2 million, or 3 1/2 times the first, on www.example.org/flood?",
    "In this paper, we propose an efficient filter for the flow (Roe et al., 2014), and test it in 12 seas.",
    "雨が降った。川があふれた。",
]
HEADINGS = [
    "Barrier approved",
    "What Happens Next",
    "# Is it safe?",
    "## Costs",
    "2.1 Method",
    "RESULTS\n-------",
    "By Ada Verne",
]
BULLETS = ["- ", "* ", "• ", "•\t", "1. ", "a) ", "  (iv) "]
ASIDES = [
    "> {}",
    "```\n{}\n```",
    "| a | b |\n|---|---|\n| {} | 2 |",
    "a\tb\t{}",
    "[9:41] ana: {}",
    "Subject: {}",
    "% {}",
    "% of all, {}",
    "\\- {}",
    "> \\> {}",
    "Ana Roe: {}",
    "\\Note: {}",
    "On 3 May, Bo <bo@example.org> wrote:\n> {}",
    "-- \n{}",
    "\x1b[32m{}\x1b[0m[12]",
]
PAGE_BREAKS = ["\n\n", "\n\n\n", "\n\f", "\n \n", "\n\n7\n\n", "\n\n\fPage 2 of 9\n\n", "\u2029"]
LINE_ENDS = ["\n", "\n", "\n", "\r\n", "\r", " \n", "\n  ", "\u2028", "\x85"]
SPACES = "\xa0\u2003\u2009\u200b\u202f\u3000\ufeff\t\0\x1c\x0e\ufffe"
QUOTES = ['""', "“”", "„“", "«»", "‘’", "''", ("``", "''")]


def documents(count):
    return [document(random.Random(seed)) for seed in range(count)]


def document(draw):
    """Makes up a document of paragraphs, headings, lists and asides, and lays it out."""

    def sentences(most):
        return draw.sample(SENTENCES, draw.randint(1, most))

    kinds = [
        lambda: " ".join(sentences(4)),
        lambda: draw.choice(HEADINGS),
        lambda: f"\n{draw.choice(BULLETS)}".join([draw.choice(["They agreed:", "Do not:"]), *sentences(3)]),
        lambda: draw.choice(ASIDES).format(*sentences(1)),
    ]
    blocks = [kind() for kind in draw.choices(kinds, [6, 2, 1, 1], k=draw.randint(1, 10))]
    text = draw.choice(["\n\n", "\n\n", "\n"]).join(blocks)
    return respelled(wrapped(text, draw.choice([24, 40, 60, 72, 80, 120, 1000]), draw), draw)


def wrapped(text, width, draw):
    """Wraps each line, with a page break or a hyphenated word at some of the new ends."""

    def end(match):
        chance, word = draw.random(), match[1]
        if chance < 0.15:
            return draw.choice(PAGE_BREAKS) + word
        if chance < 0.4 and len(word) > 4:
            middle = draw.randint(2, len(word) - 2)
            return " " + word[:middle] + draw.choice("---‐\xad") + "\n" + word[middle:]
        return match[0]

    return "\n".join(re.sub(r"\n(\w*)", end, textwrap.fill(line, width)) for line in text.split("\n"))


def respelled(text, draw):
    """Changes some of the ways in which the same text can be encoded and typeset."""
    opens, closes = draw.choice(QUOTES)
    changes = [
        lambda text: re.sub('"([^"]*)"', rf"{opens}\1{closes}", text),
        lambda text: text.replace("'", "’"),
        lambda text: text.replace("fi", "ﬁ").replace("fl", "ﬂ"),
        lambda text: re.sub(" ", lambda _: draw.choice(SPACES) if draw.random() < 0.1 else " ", text),
        lambda text: text.replace(". ", draw.choice([".  ", "."])),
        lambda text: text.replace("ệ", "ê\u0323"),  # as Vietnamese keyboards type it, with the marks swapped
        lambda text: unicodedata.normalize("NFD", text),
    ]
    for change in changes:
        text = change(text) if draw.random() < 0.3 else text
    return text.replace("\n", draw.choice(LINE_ENDS))
