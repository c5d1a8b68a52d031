"""An article as sentences that a summary can be made of.

`layout` undoes wrapping, `quotations` finds what is quoted, and the tables here put each sentence on a line
and note those that cannot stand alone. `export/graph_prose.py` does the same inside a graph.
"""

from collections.abc import Sequence
from itertools import accumulate
from typing import NamedTuple

from pgbidir.text import english
from pgbidir.text.layout import (
    ASIDE,
    FENCE,
    HEADING,
    ITEM,
    LISTED,
    OPENING_WORD,
    OPENS,
    PARAGRAPH,
    one_of,
    unwrap,
)
from pgbidir.text.marks import SPEAKER
from pgbidir.text.quotations import (
    CLOSE,
    CLOSE_SINGLE,
    OPEN,
    OPEN_SINGLE,
    QUOTE_NOTES,
    RAW_QUOTES,
    SPEECH_VERB,
    TOKENIZED_QUOTES,
)
from pgbidir.text.rewrites import (
    DOT,
    ONE_SPACE,
    SEPARATOR,
    WHOLE_MATCH,
    Cued,
    Rewrite,
    Table,
    any_of,
    compiled,
    rewrite,
)
from pgbidir.text.tokenizer import spell, split_pieces, split_tokens


class Sentence(NamedTuple):
    text: str  # as the article writes it, on one line
    tokens: list[str]  # what `tokens_of` gives for the text
    eligible: bool = True  # false for what is no sentence, or would mislead outside its place
    start: str = ""  # OPENS, LISTED or HEADING, if it starts a block


LONGEST = 1000  # characters in a sentence; what is longer is cut into ineligible pieces
_LONGEST_QUOTATION = 330  # characters in a sentence that keeps a quotation of several sentences whole

INELIGIBLE = "\x0f"  # anywhere in a line
_STOP = "\x10"  # a sentence ends here, unless a quotation or a bracket is open
_KEEP = "\x11"  # marks a place for the next few rewrites
NOTES = "".join(map(chr, [*range(0x01, 0x09), *range(0x0E, 0x17)]))

_BREAKS = f"{_STOP}{PARAGRAPH}{ITEM}"
_CITATION = r"\[(?:[0-9, –-]{1,12}|[a-z]|note [0-9]{1,2}|citation needed)\]|[⁰¹²³⁴-⁹]"
_CLOSERS = f"(?:[\"'’”“»«)\\]」』）》】*_{CLOSE}{CLOSE_SINGLE}]| [»”]{CLOSE}|{_CITATION}){{0,8}}"
CLOSED_STOP = f"[.!?]{_CLOSERS}"  # a stop, and what may follow it in its sentence
_OPENERS = f"[\"'‘“(\\[{OPEN}{OPEN_SINGLE}]{{0,4}}"
_WORD_START = f"[ (\\[\"“‘'/{PARAGRAPH}{ITEM}-]"
_OTHER_STOPS = "。！？｡؟।॥۔"
_TITLES = " ".join(word for word in english.TITLES.split() if word not in english.SHORT_FORMS.split())
_MAY_END = any_of(
    [
        r"[A-Za-z](?:\.[A-Za-z]){0,5}",
        one_of(f"{english.ENDINGS} {english.SHORT_FORMS}"),
        *english.ENDINGS_IF_CAPITAL.title().split(),
    ]
)

_GOVERNS = one_of(
    "not never no avoid if unless when except without prohibited forbidden cannot myths? "
    "mistakes false wrong dangerous unsafe rejected refused declined denied"
)

_IN_BLOCK = f"[^{PARAGRAPH}{ITEM}{ASIDE}]"
_SET_ASIDE = f"{ASIDE}+{_IN_BLOCK}+"
_DEFINITION = f"[A-Z][^{_BREAKS}:]{{1,80}} (?:is|are) (?:an?|the) [^{_BREAKS}:]{{30,400}}[a-z]"
_LEADS_ON = one_of(
    "here there this these below follows? following example list by as like form formula include"
)

RAW_STOPS: Table = (
    *RAW_QUOTES,
    # Short words before a full stop are noted first, so that the long lists are tried only there.
    Rewrite(f"({_WORD_START})([A-Za-z][A-Za-z.]{{0,10}}\\.)\\B", rf"\1{_KEEP}\2"),
    Cued(f"([A-Za-z]'){_KEEP}", r"\1", f"'{_KEEP}"),
    Rewrite(f"{_KEEP}({one_of(f'{_TITLES} {english.LINKS}')})\\. ", rf"\1{DOT} "),
    Rewrite(
        f"{_KEEP}({one_of(f'{english.BEFORE_NUMBERS} {english.REFERENCES}')})\\.( [(\\[]?[A-Z]?[0-9])",
        rf"\1{DOT}\2",
    ),
    # Before a word such as "The" any other full stop ends a sentence; before a name, not an abbreviation's.
    Rewrite(f"\\. ({_OPENERS}{OPENING_WORD}[ ,])", rf".{_STOP} \1"),
    Rewrite(f"{_KEEP}({_MAY_END})\\. ", rf"\1{DOT} "),
    Rewrite(_KEEP, ""),
    Rewrite(r"\. \. \. ", f"{DOT} {DOT} {DOT} "),
    Rewrite(r"\.\.\. ", f"..{DOT} "),
    Cued("(Yahoo|Jeopardy)! ", WHOLE_MATCH + _KEEP, "!"),
    Cued(
        f"([!?][\"'’”][{CLOSE}{CLOSE_SINGLE}] )((?:[A-Z][^ ]* ){{1,3}}{SPEECH_VERB}[ .,])",
        rf"\1{_KEEP}\2",
        "!",
        r"\?",
    ),
    Rewrite(f"({CLOSED_STOP}) ([^a-zà-öø-ÿа-я,;:»”{_KEEP}]|[a-z][A-Z])", rf"\1{_STOP} \2"),
    Cued(f"[{_OTHER_STOPS}]+{_CLOSERS}", WHOLE_MATCH + _STOP, *_OTHER_STOPS),
    Rewrite(_KEEP, ""),
    # The items under "Do not:" or "Call a doctor if:" say something else without it.
    Cued(f"([{_BREAKS}])([^{_BREAKS}]*:){ITEM}", rf"\1{_KEEP} \2{ITEM}", ITEM),
    Cued(f"([{_STOP}{PARAGRAPH}])([^{_BREAKS}{_KEEP}]*){ITEM}", rf"\1{_KEEP} \2{ITEM}", ITEM),
    Cued(f"{_KEEP} ([^{_BREAKS}]*(?:\\b{_GOVERNS}|n['’]ts?)\\b)", rf"\1{ASIDE}", _KEEP),
    Rewrite(f"{_KEEP} ", ""),
    # A heading or a table's row is no part of the list under it, which it may still govern.
    Cued(f"({PARAGRAPH}{_SET_ASIDE}){ASIDE}({_IN_BLOCK}*){ITEM}", rf"\1\2{PARAGRAPH}{ASIDE}{ITEM}", ITEM),
    Cued(f"({PARAGRAPH}{_SET_ASIDE}){ITEM}", rf"\1{PARAGRAPH}{ITEM}", ITEM),
    # A definition is whole without the formula or the example that its colon leads to.
    Cued(f"([{_BREAKS}] ?{_DEFINITION}):{PARAGRAPH}", rf"\1{_KEEP}{PARAGRAPH}", f":{PARAGRAPH}"),
    Cued(f"(\\b{_LEADS_ON}\\b[^{_BREAKS}]{{0,500}}){_KEEP}", r"\1:", _KEEP),
    Rewrite(_KEEP, "."),
)
# Where sentences start with capitals, a full stop before a small letter is an unknown abbreviation's.
HAS_CAPITALS = f"[{_BREAKS}]{_OPENERS}[A-ZА-Я]"
UNCASED: Table = (Rewrite(r"[.!?] ", WHOLE_MATCH + _STOP),)
CASED: Table = (
    # What starts with a small letter after a bullet or an unfinished line is the rest of a sentence.
    Cued(
        f"((?:{ITEM}|[,;:]{PARAGRAPH}|{PARAGRAPH}[^{_BREAKS}]{{45,}}[a-z]{PARAGRAPH})[a-z])",
        rf"\1{INELIGIBLE}",
        ITEM,
        f"{PARAGRAPH}[a-z]",
    ),
    # A stop with a space before it was added to a caption or a heading by whoever flattened the page.
    Cued(f"([A-Za-z] \\.)([{_BREAKS}])", rf"\1{INELIGIBLE}\2", r" \."),
)

_TOKENIZED_LAYOUT: Table = (
    Rewrite(f"[{NOTES}{DOT}\t\r\f\v]", " "),
    Rewrite("\n", f" {PARAGRAPH} "),
    ONE_SPACE,
)
_CAPTION_END = r"(?:\(|-lrb-) (?:file|stock) [a-z]+ (?:\)|-rrb-)"
_TOKENIZED_STOPS: Table = (
    *TOKENIZED_QUOTES,
    Rewrite(f"( (?:the|an|and|of|:)|(?:{PARAGRAPH}| \\.) by) \\. ", rf"\1 {DOT} "),
    Rewrite(
        f" ([!?] [^ ]{{1,2}}[{CLOSE}{CLOSE_SINGLE}] (?:[^ .]+ ){{0,3}}{SPEECH_VERB} [^:])", rf" {_KEEP}\1"
    ),
    Rewrite(
        f" (?:\\.|[!?]+|[{_OTHER_STOPS}]+)(?: (?:[^ ]{{1,2}}[{CLOSE}{CLOSE_SINGLE}]|[.!?)\\]]|-rrb-))* ",
        WHOLE_MATCH + _STOP,
    ),
    # The corpus gives no full stop to a caption that ends in a bracket.
    Rewrite(f" {_CAPTION_END} ", WHOLE_MATCH + _STOP),
    Rewrite(
        r"( \( (?:pictured|left|right|above|below|centre)[a-z ]{0,30}\) )((?:the|he|she|it|they|but|mrs?) )",
        rf"\1{INELIGIBLE}{_STOP}\2",
    ),
    # A caption tends to start with a word or two and a colon, or to say who stands where.
    Rewrite(f"{_STOP}[a-z-]+ (?:[a-z-]+ )?: [a-z]", WHOLE_MATCH + INELIGIBLE),
    Rewrite(r"\( (?:left|right|centre) \)", WHOLE_MATCH + INELIGIBLE),
    Rewrite(_KEEP, ""),
)


def _quotation(opens: str, closes: str) -> str:
    """Matches a quotation. An unclosed one runs to the next, to its paragraph's end, or for ten sentences."""
    inside = f"{opens}{closes}{PARAGRAPH}{ITEM}"
    return f"{opens}(?:[^{inside}]*{closes}|[^{inside}{_STOP}]*(?:{_STOP}[^{inside}{_STOP}]*){{0,9}})"


_UNBROKEN = any_of(
    [
        f"[^{_BREAKS}{OPEN}{OPEN_SINGLE}{ASIDE}{FENCE}(]+",
        _quotation(OPEN, CLOSE),
        _quotation(OPEN_SINGLE, CLOSE_SINGLE),
        f"{ASIDE}[^{PARAGRAPH}]*",
        f"\\([^(){_BREAKS}]*(?:{_STOP}[^(){_BREAKS}]*){{0,2}}\\)",
        f"{FENCE}[^{FENCE}]*{FENCE}",
        f"[({FENCE}]",
    ]
)

# From notes on where sentences may end, to a line for each sentence or quotation.
# The text must end in a break, or the first takes exponential time to fail.
LINES: Table = (
    Rewrite(f"({PARAGRAPH} ?)([^{_BREAKS} ])", rf"\1{OPENS}\2"),
    Rewrite(f"({ITEM} ?)([^{_BREAKS} ])", rf"\1{LISTED}\2"),
    Rewrite(f"({_UNBROKEN}*)[{_BREAKS}][{_BREAKS} ]*", "\\1\n"),
    Rewrite(" \n", "\n"),
)

_PLAIN = f"[^{QUOTE_NOTES}]*"
# A line is one sentence, or a short quotation with its speaker, if all three of these match all of it.
IS_WHOLE = (
    f"[^{_BREAKS}]{{1,{LONGEST}}}|[^{PARAGRAPH}{ITEM}]{{1,{_LONGEST_QUOTATION}}}",
    f"[^{ASIDE}{FENCE}{INELIGIBLE}]*",
    f'{_PLAIN}|(?:{_PLAIN}[0-9]"{CLOSE})*{_PLAIN}'  # inches
    f"(?:(?:{OPEN}[^{OPEN}{CLOSE}]*{CLOSE}|{OPEN_SINGLE}[^{OPEN_SINGLE}{CLOSE_SINGLE}]*{CLOSE_SINGLE}){_PLAIN})*",
)
# Any other is cut into pieces.
PIECES: Table = (
    Rewrite(f"[{_BREAKS}]", "\n"),
    Rewrite("([^\n]{250,300}) |([^\n]{400})", "\\1\\2\n"),
)
PLAIN_TEXT: Table = (
    Rewrite(f"[{NOTES}]", ""),
    Rewrite(DOT, "."),
    ONE_SPACE,
)
# In a transcript or a glossary, each sentence of a block is told with the label that opens it.
LABEL = f"({SPEAKER}).+"
LEAST_LABELS = 3  # and half of the blocks must have one

_CJK = "\u2e80-\ud7ff"
ENDS_WITH_STOP = f".*(?:[.!?{_OTHER_STOPS}]|{DOT})(?:{_CLOSERS}|(?: [^ a-z0-9]+| -rrb-)+)"
NO_SENTENCE = any_of(
    [
        f"[^ {_CJK}]*(?: [^ {_CJK}]+)?(?: [^ A-Za-z{_CJK}]{{1,2}}){{0,4}}",  # a word or two
        f"[^A-Za-z\xc0-\u1fff{_CJK}]*",
        f"{OPEN}[^{CLOSE}]*{CLOSE}[ .]*",  # a quotation without its speaker
        f"{OPEN_SINGLE}[^{CLOSE_SINGLE}]*{CLOSE_SINGLE}[ .]*",
        r"[(\[][^()\[\]]*[)\]][ .]*",
        r"[^(]*\([^()]*",
        r".*\.\.|.*: \.",
        "(?:[^ A-Za-z]+ )*[A-Za-z]+(?: [^ A-Za-z]+)+",  # a date or a score
        "[A-Z][^ ]*(?: (?:[A-Z][^ ]*|of|and|the|for|to|in|on)){1,7} [A-Z][a-z]+\\.",  # a heading
        "[a-z ]{1,20} : [a-z0-9 .,]{1,25}",  # a label and its value
        "By(?: (?:[A-Z][^ ]*|and|for|in)){2,12}",
        "[0-9]{1,2}:[0-9]{2} (?i:[ap]m |[ecp][sd]t |gmt |bst )[^a-z]*(?:[a-z]+ [^a-z]*)?",
        any_of(
            [
                "[,;:)|©]|--",
                f"by {DOT}",
                "(?i:(?:last |first )?(?:published|updated|posted)(?: at| on)? ?(?::|[0-9]+:))",
                "(?i:photo|photograph|image|picture|pictured|caption|credit|source|video|watch|read|read more"
                "|related|see also|editor ?['’]s note) ?:",
                f"(?:Figure|Fig{DOT}|Table) [0-9]+(?::|\\.)[^0-9]",
                "(?i:scroll down|click here|all rights reserved|copyright (?:©|\\(c\\)|[0-9]))",
                ".*(?:contributed to this (?:report|story|article))",
                r".*\( ?(?:[Ff]ile|[Ss]tock) (?:photo|picture|image)",
                r".*\| [^|]*\| |.*\.\.\.\.\.\.|.*\) \{|.* == ",
            ]
        )
        + ".*",
    ]
)


def read_sentences(text: str, style: str, tokenized: bool) -> list[Sentence]:
    r"""Splits an article into its sentences, in order, in time that is linear in its length.

    Args:
        text: the article, raw or already split into tokens.
        style: the tokenizer that the model was trained with, a key of `STYLES`.
        tokenized: whether the text is already split, in which case every token is kept as it is.

    Example:
        >>> [(s.text, s.eligible) for s in read_sentences("News\n\nDr. Lee has left.", "ptb", False)]
        [('News', False), ('Dr. Lee has left.', True)]
    """
    pieces, eligible, starts = [], [], []
    short, own, closed, ends, no_sentence = (
        compiled(pattern).fullmatch for pattern in (*IS_WHOLE, ENDS_WITH_STOP, NO_SENTENCE)
    )
    for line in rewrite(_mark_tokenized(text) if tokenized else _mark_raw(text), LINES).split("\n"):
        start = line[0] if line.startswith((OPENS, LISTED)) else ""
        line, start = line[len(start) :], HEADING if line.startswith(OPENS + ASIDE + HEADING) else start
        # Most lines have no note, and are spared three patterns.
        is_whole = (0 < len(line) <= LONGEST and line.isprintable()) or (
            short(line) and own(line) and closed(line)
        )
        pieces.append(line if is_whole or start == HEADING else rewrite(line, PIECES))
        more = pieces[-1].count("\n")
        eligible += [bool(is_whole and ends(line) and not no_sentence(line)), *[False] * more]
        starts += [start, *[""] * more]
    texts = [piece.strip(" ") for piece in rewrite("\n".join(pieces), PLAIN_TEXT).split("\n")]
    texts = texts if tokenized else _with_labels(texts, eligible, starts)
    sentences = map(Sentence, texts, tokens_of_each(texts, style, tokenized), eligible, starts)
    return [sentence for sentence in sentences if sentence.tokens]


def _with_labels(texts: list[str], eligible: list[bool], starts: list[str]) -> list[str]:
    """Repeats a turn's speaker, or a definition's term, before its later sentences."""
    found = [compiled(LABEL).fullmatch(text) for text, start in zip(texts, starts, strict=True) if start]
    labels = ["", *(match[1] if match else "" for match in found)]
    if sum(map(bool, labels)) < max(LEAST_LABELS, len(found) / 2):
        return texts
    rows = zip(texts, eligible, starts, accumulate(map(bool, starts)), strict=True)
    return [labels[block] * (fit and not start) + text for text, fit, start, block in rows]


def tokens_of_each(texts: Sequence[str], style: str, tokenized: bool) -> list[list[str]]:
    """Tokenizes all the texts in one pass, which is several times faster than one for each."""
    if not tokenized:
        texts = spell(split_pieces(f" {SEPARATOR} ".join(texts), style), style).split(SEPARATOR)[: len(texts)]
    return [split_tokens(text) for text in texts]


def _mark_raw(text: str) -> str:
    marked = rewrite(unwrap(text), RAW_STOPS)
    return rewrite(marked, CASED if compiled(HAS_CAPITALS).search(marked) else UNCASED)


def _mark_tokenized(text: str) -> str:
    return rewrite(f"{PARAGRAPH} {rewrite(text, _TOKENIZED_LAYOUT)} {PARAGRAPH}", _TOKENIZED_STOPS)
