"""The names and numbers of a sentence, and whether a text has them."""

import unicodedata
from collections import defaultdict
from collections.abc import Callable, Iterable
from itertools import chain, pairwise

import regex

from pgbidir.text import english

NEAR = 3  # places between two words of one name, at the most: Ann Marie de Vries has "Ann Vries"

_WORD = regex.compile(r"\p{N}+(?:[.,]\p{N}+)*|[\p{L}\p{M}]+|[\p{Sc}%]")
_GAP_IN_NUMBER = regex.compile(r"(?<=\d,) (?=\d{3}\b)|(?<=\d\.) (?=\d)")  # as some converters leave: 3, 000
_COUNTS = (
    "zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen sixteen "
    "seventeen eighteen nineteen"
)
_TENS = "twenty thirty forty fifty sixty seventy eighty ninety"
_ORDINALS = "first second third fourth fifth sixth seventh eighth ninth tenth"
_AMOUNTS = "half dozen dozens hundred hundreds thousand thousands million millions billion billions trillion"
# Each word for an amount, and the one spelling under which its kind is compared.
_NUMBERS = {
    **{word: str(number) for number, word in enumerate(_COUNTS.split())},
    **{word: str(10 * number) for number, word in enumerate(_TENS.split(), start=2)},
    **{word: str(number) for number, word in enumerate(_ORDINALS.split(), start=1)},
    **{word: word for word in _AMOUNTS.split()},
    **{"percent": "%", "m": "million", "bn": "billion"},
}
_NO_FACTS = {*english.FUNCTION_WORDS.split(), "i"}  # "one" is among them, as in "no one"


class Facts:
    """Knows which words a text has, and which of them stand near each other in a sentence."""

    def __init__(self, sentences: Iterable[str]) -> None:
        self._places: dict[str, set[int]] = defaultdict(set)
        place = 0
        for sentence in chain.from_iterable({one, _GAP_IN_NUMBER.sub("", one)} for one in sentences):
            for word in _WORD.findall(sentence):
                self._places[_key(word)].add(place := place + 1)
            place += NEAR

    def lacking(self, sentence: str, is_common: Callable[[str], bool]) -> list[str]:
        """Returns the sentence's names and numbers that the text lacks, alone or as a pair: "$5", "Ann Lee".

        Args:
            is_common: Tells a word from a name where capitals do not: at the start, or in small letters.
        """
        words = list(_WORD.finditer(sentence))
        facts = [word for word in words if _is_fact(word[0], word is words[0], is_common)]
        alone = [word[0] for word in facts if _key(word[0]) not in self._places]
        pairs = [
            (one, two) for one, two in pairwise(facts) if sentence[one.end() : two.start()] in ("", " ", "-")
        ]
        apart = (
            sentence[one.start() : two.end()] for one, two in pairs if not self._are_near(one[0], two[0])
        )
        return alone or list(apart)

    def _are_near(self, *words: str) -> bool:
        fewer, more = sorted((self._places[_key(word)] for word in words), key=len)
        return any(place + step in more for place in fewer for step in range(-NEAR, NEAR + 1))


def _is_fact(word: str, is_first: bool, is_common: Callable[[str], bool]) -> bool:
    if word.lower() in _NO_FACTS:
        return False
    if not word[0].isalpha() or word[is_first:] != word[is_first:].lower():
        return True
    return len(word) > 2 and (word.lower() in _NUMBERS or not is_common(word))


def _key(word: str) -> str:
    """Spells a word without its case and accents, and a number in digits without separators."""
    plain = regex.sub(r"\p{M}|,(?=\d{3}(?!\d))", "", unicodedata.normalize("NFKD", word.casefold()))
    return _NUMBERS.get(plain, plain)
