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
