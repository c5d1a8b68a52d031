"""Shorter forms of a sentence that say nothing it does not, made by deletion alone.

Each kind of cut has a table that brackets what may go, and patterns that forbid the cut. None takes
a negation, a condition, a hedge or a speaker, or anything after a quotation has opened. The same patterns
serve raw and tokenized text, so a space is optional before each mark.
`export/graph_prose.py` does the same inside a graph.
"""

import functools
from typing import NamedTuple

from pgbidir.text import english
from pgbidir.text.layout import one_of
from pgbidir.text.prose import Sentence, tokens_of_each
from pgbidir.text.quotations import SPEECH_VERB
from pgbidir.text.rewrites import OPENER, Rewrite, Table, any_of, compiled, rewrite

FROM, _TO = "\x01", "\x02"  # what may go stands between these


class Form(NamedTuple):
    text: str
    tokens: list[str]


class Cut(NamedTuple):
    mark: Table  # works on a sentence between two line feeds
    unless: tuple[str, ...]  # one or more, none of which may be found in the marked sentence
    needs: str = FROM  # and this must be


def _mark(before: str, deleted: str, after: str) -> Rewrite:
    return Rewrite(f"({before})({deleted})({after})", f"\\1{FROM}\\2{_TO}\\3")


def _word(words: str) -> str:
    return f"\\b{one_of(words)}\\b"


_COMMA = " ?, "
_END = " ?\\.\n"
_LEFT, _RIGHT = r"(?:\(|-lrb-) ?", r" ?(?:\)|-rrb-)"
_WORD = "[^ \n,;:()–—]+"
_PHRASE = "(?:[^\n,;:()–—]|[0-9][,:][0-9])+"  # no mark but a hyphen, or one inside a number
_PAST = f"(?:[a-z]{{2,}}[a-df-z]ed|died|used|{'|'.join(english.PAST_TENSES.split())})"
_AUXILIARY = any_of(english.AUXILIARIES.split())
_VERB = f"(?:{_AUXILIARY}|{_PAST}|said|says|told)"
_NEGATION = f"(?:{_word(english.NEGATIONS)}|n['’]t)"

_GUARDED = " ".join(
    [english.NEGATIONS, english.CONDITIONS, english.HEDGES, english.RETRACTIONS, english.SPEECH_VERBS]
)
# A straight single mark is an apostrophe if it follows a letter, or starts a clitic among tokens.
_QUOTE = "(?:[\"“”„«»‘`]|[\n(]'| '(?:[^srvldm]|[a-z]{3}|s[^ ]|[rvl][^el]|[dm][^ ]))"
_IN_QUOTATION = f"{_QUOTE}[^\n]*{_TO}"
# Every cut that takes words of the writer's choosing is held to these.
_TAKES_TOO_MUCH = (_IN_QUOTATION, f"{FROM}[^{_TO}]*(?:{_word(_GUARDED)}|n['’]t| -- | [.] )")

_AGENCY = f"{_LEFT}{one_of('cnn reuters ap afp upi bloomberg cnnmoney')}{_RIGHT} ?"
_DASH = "(?:--|- -|[-–—]) ?"
_DATELINE = Cut(
    (
        _mark(
            "\n",
            any_of(
                [
                    f"(?:[^ \n(]+ ){{0,6}}{_AGENCY}{_DASH}",
                    f"(?:[A-Z][^ \n(]+ ){{0,4}}\\(CNN\\) ?(?:{_DASH})?",
                    r"(?:[a-z]+ (?:[a-z]+ )?(?:, [a-z]+ (?:[a-z]+ )?)?)?\( cnn \) ",
                ]
            ),
            "[^\n ,.-]",
        ),
    ),
    # The agency is the subject, or its letters stand for something else: a sentence goes on after them.
    (f"{FROM}(?i:the|a|an) ", f"{_TO}{_VERB} ", f"[A-Z][^{_TO}]*{_TO}[a-z]", _IN_QUOTATION),
)
# A paper's own contribution holds without the words that tie it to the problem before it.
_LEAD_IN = (
    "(?i:here|(?:more )?specifically|in particular|in this (?:paper|work|study)|to this end"
    "|to (?:address|overcome|solve|tackle|alleviate|remedy) (?:this|these)(?: [a-z]+)?)"
)
_PROPOSAL = "we (?:propose|present|introduce|develop|design) "
_CONTRIBUTION = f"(?:{_PROPOSAL}|we (?:describe|show|demonstrate|study|investigate) )"
# So does a proposal without its motive. A finding may not: "Based on this assumption, we show" limits it.
_MOTIVE = (
    "(?i:therefore|thus|hence|accordingly|consequently|instead|finally"
    "|to that end|for this (?:purpose|reason)"
    "|(?:(?:in order )?to [a-z]+|towards?|(?:motivated|inspired) by|(?:based|building) (?:on|upon))"
    " (?:this|these|those|such|the above)(?: [a-z]+){0,2})"
)
_CONNECTIVE = Cut(
    (
        _mark("\n", f"{_LEAD_IN}(?:{_COMMA}| )", _CONTRIBUTION),
        _mark("\n", f"{_MOTIVE}(?:{_COMMA}| )", _PROPOSAL),
        _mark(
            "\n",
            f"(?:{one_of(english.CONNECTIVES)}|(?i:in addition|in fact|in this (?:paper|work))){_COMMA}"
            "|(?:[Bb]ut|[Aa]nd) ",
            "[^\n,.]",
        ),
        _mark(f"\n{_WORD}(?: {_WORD}){{0,3}}", f"{_COMMA}(?:however|meanwhile) ?,", f" {_VERB} "),
    ),
    (
        # "But for the rain" is a condition, and what follows the others may be no whole sentence.
        f"{_TO}(?i:for|so|yet|then|also|not|only|or|nor|that ?,|because|with|to|by|what|how|why)\\b",
        f"\n{FROM}[^{_TO}]*{_TO}{_VERB} ",
        f"{FROM}(?i:but|and|yet){_COMMA}{_TO}[^,\n]{{1,25}},",
        f"(?:paper|work){_COMMA}{_TO}(?:[^w]|w[^e]|we[^ ])",  # it may be someone else's
        f"{_TO}[^\n]{{0,24}}\n",
        _IN_QUOTATION,
    ),
)

_SIDE = "(?:(?:far|top|bottom|second|front|back) )?(?:left|right|centre|center|above|below|inset)"
_PICTURED = f"pictured(?: {_SIDE})?(?: (?:with|in|on|at|here) [^\n(),]{{1,50}})?"
_AMOUNT = "[0-9][0-9.,]*(?: ?(?:million|billion|trillion|bn|m))?"
_UNIT = "(?:miles|feet|meters|metres|kilometers|kilometres|km|inches|mph|kph)"
_AUTHORS = "[A-Z][A-Za-z-]+(?: et al\\.?| (?:and|&) [A-Z][A-Za-z-]+),? (?:19|20)[0-9][0-9][a-z]?"
_BRACKETS = Cut(
    (
        _mark("[a-z]", f" {_LEFT}{_PICTURED}{_RIGHT}", "[ ,.]"),
        _mark("[A-Z][a-z]+ [A-Z][a-z]+", f" \\({_SIDE}\\)", "[ ,.]"),
        _mark("[A-Za-z.]", r" \( [A-Z0-9]{1,8}[a-z]?\.[A-Z]{1,2} \)", "[ ,.]"),  # a ticker
        # The same amount in another currency or unit.
        _mark(f"(?:[£€] ?{_AMOUNT}|illion (?:euros|pounds|yen))", f" {_LEFT}\\$ ?{_AMOUNT}{_RIGHT}", "[ ,.]"),
        _mark(f"[0-9] {_UNIT}", f" {_LEFT}{_AMOUNT} {_UNIT}{_RIGHT}", "[ ,.]"),
        _mark("[a-z]", f" \\({_AUTHORS}(?:; {_AUTHORS})*\\)", "[,.]"),
        _mark("[a-z][.,]", r"(?:\[[0-9]{1,3}\])+", "[ \n]"),
    ),
    (f"{_word(english.DANGLING + ' see like following using')}{FROM}", *_TAKES_TOO_MUCH),
)

# What stands between two commas goes only if they are the sentence's first, and its verb follows at once.
_SUBJECT = f"\n(?:{_WORD} ){{0,11}}{_WORD}"
_THEN_VERB = f" (?:(?:also|then|first|recently) )?{_VERB} "
_NOT_THE_VERB = (
    f"{_TO} (?:[a-z]+ )?{_PAST} (?:by|as) ",
    f"{_TO} (?:based|located|aged|named|called|dressed|armed|pictured|married|united|nicknamed|dubbed) ",
    f"{_TO}[^\n]*, (?:also |then |later |now )?{_VERB} ",
)
_OPENS_WITH_ADVERBIAL = f"\n(?:{one_of(english.ADVERBIALS)}|[A-Za-z]+(?:ly|ing|[a-df-z]ed))\\b"
_IS_RULE = f"{_word(english.RULE_WORDS)}|\\b(?:may|MAY) [A-Za-z]"  # and not the month
# Writers put a comma before a clause that does limit such a noun, as in "patients, who smoke, are at risk".
_IS_GENERAL = f"(?:\n[A-Za-z]+s| [a-z]+s|{_word('people those anyone children men women staff')}){FROM}"

_PLACE = "(?:of|from) (?:[A-Z][^ ,]*(?: [A-Z][^ ,]*){0,2}, ){0,1}[A-Z][^ ,]*(?: [A-Z][^ ,]*){0,2},"
_TOKENIZED_PLACE = "(?:of|from) (?:(?:[a-z-]+ ){1,3}, ){0,1}(?:[a-z-]+ ){1,3},"
_AGE = Cut(
    (
        _mark(
            _SUBJECT,
            f", (?:aged )?[1-9][0-9],(?: {_PLACE})?| , (?:aged )?[1-9][0-9] ,(?: {_TOKENIZED_PLACE})?"
            f"|{_COMMA}{_PICTURED} ?,",
            f"{_THEN_VERB}| {SPEECH_VERB} ",
        ),
    ),
    (*_NOT_THE_VERB[:2], f"[0-9]{FROM}", f"(?:\n| )[a-z]+{FROM}, [0-9]", _IS_RULE, *_TAKES_TOO_MUCH),
)
_INSERTION_LIMITS = (
    *_NOT_THE_VERB,
    _IS_RULE,
    _IS_GENERAL,
    f"{_TO} (?:[a-z]+ )?{SPEECH_VERB} ",  # it says who the speaker is
    *_TAKES_TOO_MUCH,
)
_RELATIVE = Cut(
    (_mark(_SUBJECT, f"{_COMMA}(?:[1-9][0-9]{_COMMA})?(?:who|whose|which) {_PHRASE},", _THEN_VERB),),
    (
        *_INSERTION_LIMITS,
        f" (?:{_VERB}|who|which|that) [^\n]*{FROM}",
        "\n(?i:if|unless|when|an?|no|one)\\b",
        f"\n[Tt]he [^\n]*{FROM} ?, [a-z]+ (?:is|has) [^\n]*{_TO} (?:is|will|has to) ",
    ),
)
_APPOSITION = Cut(
    (_mark(_SUBJECT, f"{_COMMA}(?:[1-9][0-9]{_COMMA})?(?:an?|the|one of) {_PHRASE},", _THEN_VERB),),
    (
        *_INSERTION_LIMITS,
        _OPENS_WITH_ADVERBIAL,
        "\n(?i:i|we|he|she|it|they|this is)\\b",
        f"\n(?i:the|this|that|an?) (?:[a-z]+ )?[a-z]+{FROM}",  # the apposition is what says what it is
        f"{FROM}[^{_TO}]*(?: {_VERB}\\b|[^s]s ?,{_TO})",  # a clause, as in "the minister hopes"
        f"{FROM}[^{_TO}]* (?:and|or) (?:the|an?|his|her) [^\n]*{_TO}",  # a list
        f"{_TO} [a-z]+ed (?:to|for|in|on|at|with|from|using) ",  # it may be a participle
        f" (?:{_VERB}|who|which|that|ago|later|earlier) ?\\b[^\n]*{FROM}",
        f"(?i:day|night|morning|evening|week|month|year|time|[0-9]){FROM}",
    ),
)

# An ending goes only after a whole main clause of some length.
_MAIN_CLAUSE = "\n(?:[^ \n]+ ){6,}?[^ \n,]*[^ \n,]"
_ENDING_LIMITS = (
    _IS_RULE,
    # The ending of a report of events adds to it. That of a general statement often limits it.
    f"(?: (?:is|are|will) |\n(?i:it|that|this) was )[^\n]*{FROM}",
    f"{_word(english.CONDITIONS + ' both either between')}[^\n]*{FROM}",
    f"(?:[;:(]|\\b(?:who|whose|which)\\b)[^\n]*{FROM}",
    f"{_OPENS_WITH_ADVERBIAL}[^\n,]*{FROM}",
    f"{_word(english.DANGLING)}{FROM}",
    f", (?:{_WORD} ){{0,3}}{_WORD}{FROM}",  # the end of a list, or of an insertion
)


def _ending(start: str, *unless: str) -> Cut:
    mark = _mark(_MAIN_CLAUSE, f"(?:{start}) {_PHRASE}?", _END)
    return Cut((mark,), (*_ENDING_LIMITS, *_TAKES_TOO_MUCH, *unless), needs=f" {_VERB} [^\n]*{FROM}")


_LAST_RELATIVE = _ending(
    f"{_COMMA}(?:who|where (?:he|she)|which (?:also |then )?(?:was|were|has|have|had|{_PAST}))",
    _IS_GENERAL,
    # Such a clause tends to be the news itself, as in "which has been mended" or "which was better".
    f"{FROM} ?, which (?:ha[a-z]+ (?:[a-z]+ )?(?:been|to) |(?:[^ ]+ ){{1,3}}[^ ]+{_TO})",
)
_LAST_PHRASE = _ending(
    f"{_COMMA}{any_of(english.PARTICIPLES.split())}",
    f"{_NEGATION}[^\n]*{FROM}",
    f"{FROM} ?, [a-z]+ (?:and|or|sure) ",
    f"(?:[$£€%]|percent|per cent)[^\n]*{FROM} ?, including",  # it says what the figure counts
    f"ing (?:{_WORD} ){{0,3}}?{_WORD}{FROM}|ing{FROM}",  # a list of such verbs
)

DELETE: Table = (
    Rewrite(f"\n{FROM}[^{_TO}]*[A-Z][^{_TO}]*{_TO}((?:a|[a-z][a-z]+)[ ,'’-])", f"{OPENER}\\1"),
    Rewrite(f"\\.{FROM}[^{_TO}]*{_TO}\\.\n", "."),  # an abbreviation's stop now ends the sentence
    Rewrite(f"{FROM}[^{_TO}]*{_TO}|\n", ""),
)

_FILLER = Cut(
    (_mark("[^ 0-9] ", "(?:(?:[Uu]m|[Uu]h|[Ee]rm|Mm|Hmm),? )+", "[A-Za-z]"),),  # "5 um" is a length
    (f"[^:] {FROM}[A-Z][a-z]+ ", _IN_QUOTATION),  # and "Um Qasr" a name
)

TIDY = (_DATELINE, _CONNECTIVE, _BRACKETS, _FILLER)
# Each form but the first makes its cuts in one before it: the index of that form, and the cuts.
RECIPES: tuple[tuple[int, tuple[Cut, ...]], ...] = (
    (0, TIDY),
    (1, (_AGE,)),
    (2, (_RELATIVE, _APPOSITION)),
    (2, (_LAST_RELATIVE, _LAST_PHRASE)),
    (3, (_LAST_RELATIVE, _LAST_PHRASE)),
)


def forms(sentence: Sentence, style: str, tokenized: bool) -> list[Form]:
    """Gives the whole sentence, and then up to five different safe shortenings of it.

    Args:
        sentence: an eligible one of `read_sentences`.
        style: the tokenizer that the model was trained with.
        tokenized: whether the article was already split into tokens.
    """
    texts = [sentence.text]
    for source, cuts in RECIPES:
        texts.append(functools.reduce(_apply, cuts, texts[source]))
    shorter = list(dict.fromkeys(texts))[1:]
    tokens = tokens_of_each(shorter, style, tokenized) if shorter else []
    return [Form(sentence.text, sentence.tokens), *map(Form, shorter, tokens)]


def _apply(text: str, cut: Cut) -> str:
    marked = rewrite(f"\n{text}\n", cut.mark)
    # The first test spares most sentences the others, and their compiling.
    if (
        FROM not in marked
        or not _found(cut.needs, marked)
        or any(_found(veto, marked) for veto in cut.unless)
    ):
        return text
    short = rewrite(marked, DELETE)
    return short[1].upper() + short[2:] if short.startswith(OPENER) else short


def _found(pattern: str, text: str) -> bool:
    return compiled(pattern).search(text) is not None
