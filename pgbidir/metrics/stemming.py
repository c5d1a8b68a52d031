"""Stemming as ROUGE-1.5.5 does it: WordNet's irregular forms, then a variant of Porter (1980).

No library has this variant. It differs from Porter's own in step 4, where up to three endings come off
in turn, and not just the longest.
"""

from collections.abc import Mapping
from functools import cache
from importlib import resources

_SHORTEST_STEMMED = 4

_PLURALS = {"sses": "ss", "ies": "i", "ss": "ss", "s": ""}
_STEP_2 = {
    "ational": "ate", "tional": "tion", "enci": "ence", "anci": "ance", "izer": "ize", "bli": "ble",
    "alli": "al", "entli": "ent", "eli": "e", "ousli": "ous", "ization": "ize", "ation": "ate",
    "ator": "ate", "alism": "al", "iveness": "ive", "fulness": "ful", "ousness": "ous", "aliti": "al",
    "iviti": "ive", "biliti": "ble", "logi": "log",
}  # fmt: skip
_STEP_3 = {"icate": "ic", "ative": "", "alize": "al", "iciti": "ic", "ical": "ic", "ful": "", "ness": ""}
_STEP_4 = {
    "al": "", "ance": "", "ence": "", "er": "", "ic": "", "able": "", "ible": "", "ant": "", "ement": "",
    "ou": "", "ism": "", "ate": "", "iti": "", "ous": "", "ive": "", "ize": "",
}  # fmt: skip


def stem(word: str) -> str:
    """Returns the form under which ROUGE counts a word of lower-case ASCII letters and digits."""
    if len(word) < _SHORTEST_STEMMED:
        return word
    # A base form from WordNet is not stemmed further, so "geese" (goose) does not meet "goose" (goos).
    return irregular_forms().get(word) or _porter(word)


@cache
def irregular_forms() -> Mapping[str, str]:
    """Maps each irregular word to its base form, by WordNet's exception lists."""
    table = resources.files("pgbidir.metrics").joinpath("wordnet_exceptions.txt").read_text(encoding="utf-8")
    return dict(line.split() for line in table.splitlines() if not line.startswith("#"))


def _porter(word: str) -> str:
    word = _replace_ending(word, _PLURALS, min_measure=0)
    word = _drop_participle(word)
    if word.endswith("y") and "v" in _shape(word[:-1]):
        word = word[:-1] + "i"
    word = _replace_ending(word, _STEP_2, min_measure=1)
    word = _replace_ending(word, _STEP_3, min_measure=1)
    return _tidy(_drop_derivations(word))


def _drop_participle(word: str) -> str:
    """Does step 1b: drops -ed and -ing, and undoes the spelling changes that came with them."""
    if word.endswith("eed"):
        return _replace_ending(word, {"eed": "ee"}, min_measure=1)
    root = word.removesuffix("ed") if word.endswith("ed") else word.removesuffix("ing")
    if root == word or "v" not in _shape(root):
        return word
    if root.endswith(root[-1] * 2) and root[-1] not in "aeiouylsz":
        return root[:-1]
    if root.endswith(("at", "bl", "iz")) or _is_short_syllable(root):
        return root + "e"
    return root


def _drop_derivations(word: str) -> str:
    """Does step 4: drops the endings of derived words, in three rounds."""
    word = _replace_ending(word, _STEP_4, min_measure=2)
    word = _replace_ending(word, {"ment": ""}, min_measure=2)
    last_ending = "ion" if word.endswith(("sion", "tion")) else "ent"
    return _replace_ending(word, {last_ending: ""}, min_measure=2)


def _tidy(word: str) -> str:
    """Does step 5: drops a final -e, and halves a doubled l."""
    if not _is_short_syllable(word[:-1]):
        word = _replace_ending(word, {"e": ""}, min_measure=1)
    return word[:-1] if word.endswith("ll") and _measure(word) > 1 else word


def _replace_ending(word: str, endings: Mapping[str, str], min_measure: int) -> str:
    """Replaces the longest ending that fits, if enough of the word comes before it."""
    ending = max(filter(word.endswith, endings), key=len, default="")
    root = word.removesuffix(ending)
    return root + endings[ending] if ending and _measure(root) >= min_measure else word


def _shape(word: str) -> str:
    """Writes a "c" for each consonant and a "v" for each vowel; y is a vowel after a consonant."""
    shape = ""
    for letter in word:
        shape += "v" if letter in "aeiou" or (letter == "y" and shape.endswith("c")) else "c"
    return shape


def _measure(word: str) -> int:
    """Returns Porter's m, which is how often a consonant follows a vowel."""
    return _shape(word).count("vc")


def _is_short_syllable(word: str) -> bool:
    """Tells whether the word is like "hop", which would need a final e to be "hope"."""
    shape = _shape(word)
    return shape.startswith("c") and shape.lstrip("c") == "vc" and word[-1] not in "wxy"
