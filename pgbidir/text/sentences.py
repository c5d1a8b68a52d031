"""Where sentences end, in tokens and in running text."""

import re
from collections.abc import Sequence

from pgbidir.text import english

_STOP = re.compile(r"\.|[!?]+|[。！？｡؟।]+")
_CLOSERS = frozenset(["''", "-rrb-", "-rsb-", "-rcb-", "-RRB-", "-RSB-", "-RCB-", *")]}’”»」』）》】"])
_STRAIGHT_QUOTES = ('"', "'")


def split_at_full_stops(tokens: Sequence[str]) -> list[list[str]]:
    """The 2017 code's rule: a sentence ends after each "." token."""
    return _cut(tokens, [index + 1 for index, token in enumerate(tokens) if token == "."])


def split_sentences(tokens: Sequence[str]) -> list[list[str]]:
    """Sentences end after . ! ? or a CJK stop, and take the quotes and brackets that close there."""
    return _cut(tokens, _sentence_ends(tokens))


def _cut(tokens: Sequence[str], ends: list[int]) -> list[list[str]]:
    spans = zip([0, *ends], [*ends, len(tokens)], strict=True)
    return [list(tokens[start:end]) for start, end in spans if start < end]


def _sentence_ends(tokens: Sequence[str]) -> list[int]:
    ends = []
    stopped = False
    quoting = dict.fromkeys(_STRAIGHT_QUOTES, False)  # a straight quote closes only what is open
    for index, token in enumerate(tokens):
        closes = token in _CLOSERS or quoting.get(token, False)
        if _STOP.fullmatch(token):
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
_ATTACHED_STOP = re.compile(r"""(?<![^ \t])([^ \t]*[.!?])["'’”)\]]{0,4}([ \t]+)(?=["'‘“(\[`]{0,4}(\w))""")
_CJK_STOP = re.compile(r"([。！？｡][」』）》】”’]{0,4})[ \t]*(?=[^。！？｡」』）》】”’\s])")
_ABBREVIATIONS = frozenset(f"{english.TITLES} {english.BEFORE_NUMBERS}".split())
_ENDINGS = frozenset(english.ENDINGS.replace("\\", "").split())
_FUNCTION_WORDS = frozenset(english.FUNCTION_WORDS.split())


def one_sentence_a_line(text: str) -> str:
    """Running text with line breaks between its sentences. Text that has line breaks is left alone."""
    if "\n" in text.strip():
        return text
    if _FREE_STOP.search(text):
        return _break_tokenized(text)
    return _CJK_STOP.sub("\\1\n", _ATTACHED_STOP.sub(_break_raw, text))


def _break_tokenized(text: str) -> str:
    """Only a free-standing full stop counts: a one-line summary often has a ! or ? within it."""
    words = list(_WORD.finditer(text))
    tokens = ["" if word[0] != "." and _STOP.fullmatch(word[0]) else word[0] for word in words]
    ends = _sentence_ends(tokens)
    starts = [0, *(words[end].start() for end in ends)]
    stops = [*(words[end - 1].end() for end in ends), len(text)]
    return "\n".join(text[start:stop] for start, stop in zip(starts, stops, strict=True))


def _break_raw(match: re.Match[str]) -> str:
    following = re.match(r"\w*", match.string[match.start(3) : match.start(3) + 20])
    assert following
    return match[0].rstrip(" \t") + "\n" if _ends_sentence(match[1], following[0]) else match[0]


def _ends_sentence(word: str, following: str) -> bool:
    stem = word.lstrip("\"'‘“([").lower()[:-1]
    if not word.endswith("."):
        return not following[0].islower() and bool(stem)
    if stem in english.TITLES.split() or (stem in _ABBREVIATIONS and following[0].isdigit()):
        return False
    if stem in _ENDINGS or re.fullmatch(r"(?:.*[-.])?[a-z]", stem):
        return following[0].isupper() and following.lower() in _FUNCTION_WORDS
    return not following[0].islower()
