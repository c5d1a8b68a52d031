"""Where sentences end, in tokens and in running text."""

import re
from collections.abc import Sequence

from pgbidir.text import english

STOP_MARK = re.compile(r"\.|[!?]+|[。！？｡؟।]+")
CLOSERS = frozenset(["''", "-rrb-", "-rsb-", "-rcb-", "-RRB-", "-RSB-", "-RCB-", *")]}’”»」』）》】"])
_STRAIGHT_QUOTES = ('"', "'")


def split_at_full_stops(tokens: Sequence[str]) -> list[list[str]]:
    """Ends a sentence after each "." token, as the 2017 code does."""
    return _cut(tokens, [index + 1 for index, token in enumerate(tokens) if token == "."])


def split_sentences(tokens: Sequence[str]) -> list[list[str]]:
    """Sentences end after . ! ? or a CJK stop, and take the quotes and brackets that close there."""
    return _cut(tokens, _sentence_ends(tokens))


def sentence_numbers(tokens: Sequence[str]) -> list[int]:
    """Returns each token's sentence, from 0. `export/graph_text.py` does the same inside a graph."""
    return [number for number, sentence in enumerate(split_sentences(tokens)) for _ in sentence]


def _cut(tokens: Sequence[str], ends: list[int]) -> list[list[str]]:
    spans = zip([0, *ends], [*ends, len(tokens)], strict=True)
    return [list(tokens[start:end]) for start, end in spans if start < end]


def _sentence_ends(tokens: Sequence[str]) -> list[int]:
    ends = []
    stopped = False
    quoting = dict.fromkeys(_STRAIGHT_QUOTES, False)  # a straight quote closes only what is open
    for index, token in enumerate(tokens):
        closes = token in CLOSERS or quoting.get(token, False)
        if STOP_MARK.fullmatch(token):
            stopped = True
        elif stopped and not closes:
            ends.append(index)
            stopped = False
        if token == "`":
            quoting["'"] = True
        elif token in quoting:
            possessive = token == "'" and index > 0 and tokens[index - 1].endswith("s")
            quoting[token] = not quoting[token] and not possessive
    return ends


_FREE_STOP = re.compile(r"(?<= )\.(?= |$)")
_WORD = re.compile(r"[^ \t]+")
# German quotes close with “ or «, and French ones stand apart from their words.
_ATTACHED_STOP = re.compile(
    r"""(?<![^ \t])(?P<word>[^ \t]*[.!?])(?:["'’”“‘»«›‹)\]]|\s»(?=\s)){0,4}[ \t]+"""
    r"""(?=(?:«\s|["'‘“„‚»«›‹¿¡(\[`]){0,4}(?P<next>\w{1,20}))"""
)
_SURE_STOPS = "。！？｡।॥؟۔։።။។།"  # of other scripts, where no abbreviation ends in them
# Stops only after their own scripts: a bar typed for the danda, and the wide full stop.
_STAND_IN = r"(?<=[\u0900-\u0dff])\|{1,2}(?!\|)|(?<=[\u3040-\u9fff])．"
_SURE_STOP = re.compile(
    rf"""((?:[{_SURE_STOPS}]|{_STAND_IN})(?:[」』）》】”’»)]|"(?=\s)){{0,4}})"""
    rf"""[ \t]*(?=[^{_SURE_STOPS}」』）》】”’»)\s])"""
)
_TITLES = frozenset(english.TITLES.split())
_BEFORE_NUMBERS = frozenset(english.BEFORE_NUMBERS.split())
_ENDINGS = frozenset(english.ENDINGS.split())
_FUNCTION_WORDS = frozenset(english.FUNCTION_WORDS.title().split())


def one_sentence_a_line(text: str) -> str:
    """Puts a line break after each sentence. Text that has line breaks is left alone."""
    if "\n" in text.strip():
        return text
    return _break_tokenized(text) if _FREE_STOP.search(text) else _break_raw(text)


def _break_tokenized(text: str) -> str:
    """Breaks a line only at a free-standing full stop, as in the 2017 code's output."""
    words = list(_WORD.finditer(text))
    ends = _sentence_ends(
        ["" if word[0] != "." and STOP_MARK.fullmatch(word[0]) else word[0] for word in words]
    )
    starts = [0, *(words[end].start() for end in ends)]
    stops = [*(words[end - 1].end() for end in ends), len(text)]
    return "\n".join(text[start:stop] for start, stop in zip(starts, stops, strict=True))


def _break_raw(text: str) -> str:
    cased = text != text.lower()

    def end_line(match: re.Match[str]) -> str:
        ends = _ends_sentence(match["word"].lstrip("\"'‘“„»«([").lower(), match["next"], cased)
        return match[0].rstrip(" \t") + "\n" if ends else match[0]

    return _SURE_STOP.sub("\\1\n", _ATTACHED_STOP.sub(end_line, text))


def _ends_sentence(word: str, following: str, cased: bool) -> bool:
    stem = word[:-1]
    if not word.endswith(".") or not stem.strip("."):
        return following[0].isupper() or following[0].isdigit()
    if stem in _TITLES or (stem in _BEFORE_NUMBERS and following[0].isdigit()):
        return False
    if stem in _ENDINGS or re.fullmatch(r"(?:.*\.)?[a-z]", stem):
        return following in _FUNCTION_WORDS
    return not (cased and following[0].islower())
