"""TOPIARY (Zajic, Dorr and Schwartz 2004): topic words, and the first sentence cut down by Hedge Trimmer.

The paper's parser and topic finder are not public, so its rules are restated for spaCy's dependency parse,
and the topics are the nouns and names with the highest TF-IDF.
"""

import math
import re
from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import TYPE_CHECKING, NamedTuple

from pgbidir.data import tagger
from pgbidir.data.texts import first_bytes
from pgbidir.documents import Record
from pgbidir.metrics import rouge
from pgbidir.text import english
from pgbidir.text.prose import read_sentences

if TYPE_CHECKING:
    from spacy.language import Language
    from spacy.tokens import Doc, Span, Token

_CHARACTERS, _SENTENCES = 20_000, 10  # of an article's start, in which the topics are sought

_AGENCY = r"(?:\((?:Reuters|AP|AFP|UPI|CNN|Xinhua|Bloomberg)\)|[a-z] \d\d? \(\w+\))"
_DATELINE = re.compile(
    rf"^(?:.{{0,150}}?{_AGENCY} ?-(?= )|(?:.{{0,150}}?{_AGENCY}|[A-Z][A-Z .,]{{5,30}}) ?(?:--|[–—]))"
)
_BRACKETED = re.compile(r" ?(?:\([^()]*\)|\[[^][]*\]|-l[rs]b- .*? -r[rs]b-)", re.IGNORECASE)
# What spaCy would cut to pieces: "<unk>", "u.n.", and Gigaword's "##.#" for a number.
_ONE_WORD = re.compile(r"<\w+>|\b(?:[a-z]\.){2,}|(?<![\w#])\w*#(?:[.,-]?[\w#])*")
_QUOTATION_MARKS = ('"', "“", "”")
_SUBJECTS = ("nsubj", "nsubjpass", "csubj", "expl")
_ADJUNCTS = ("prep", "agent", "advcl", "advmod", "npadvmod", "acl", "relcl", "appos", "dep")
_NAMES = ("PERSON", "ORG", "GPE", "LOC", "FAC", "EVENT", "PRODUCT")
_TIMES = ("DATE", "TIME")
_DANGLING = ("ADP", "AUX", "CCONJ", "DET", "PART", "PUNCT", "SCONJ")
# Without one of these the rest would say something else.
_QUALIFIERS = frozenset(
    f"{english.NEGATIONS} {english.HEDGES} n't n’t former ex fake longer so too rather instead".split()
)
_DOUBTS = re.compile(r"(?:alleg|claim|contend|den[iy]|fear|suspect|believ|speculat)\w*")
_AMOUNTS = ("few", "little", "lot", "couple", "dozen", "third", "quarter", "fifth", "hundred", "million")
_COMPANY_ENDINGS = ("inc", "corp", "ltd", "plc", "llc")
_CUT_SHORT = "…"


class Cut(NamedTuple):
    """Words that can go together."""

    words: set[int]  # their places in the sentence
    anchor: int  # the word that they make no sense without


class Topiary:
    """Writes a headline of at most `max_bytes` for a record.

    Args:
        pipeline: The name of a spaCy pipeline with a parser.
        common_words: The words of news, commonest first. The log of a word's rank stands in for its inverse
            document frequency, so that a headline does not depend on which other articles are summarized.
    """

    def __init__(self, pipeline: str, common_words: Sequence[str], max_bytes: int) -> None:
        self._pipeline, self._max_bytes = tagger.load_parser(pipeline), max_bytes
        self._ranks = {word: rank for rank, word in enumerate(common_words, start=1)}

    def __call__(self, record: Record) -> str:
        found = read_sentences(record.article.lstrip()[:_CHARACTERS], "whitespace", record.tokenized)
        # What comes before the first real sentence is a title or a byline.
        start = next((number for number, sentence in enumerate(found) if sentence.eligible), 0)
        texts = [without_brackets(one.text) or one.text for one in found[start:][:_SENTENCES]]
        if not texts:
            return ""
        sentence = parse(self._pipeline, texts[0])
        verb = main_verb(sentence)
        parts = [sentence[verb.left_edge.i : verb.right_edge.i + 1]]  # who reported it is no topic
        parts += [self._pipeline(" ".join(texts[1:]), disable=["parser"])[:]] if texts[1:] else []
        return with_topics(trim(sentence, self._max_bytes), topics(parts, self._ranks), self._max_bytes)


def parse(pipeline: "Language", text: str) -> "Doc":
    """Parses a text as one sentence."""
    sentence = _merged(pipeline.make_doc(re.sub("``|''", '"', text)), _ONE_WORD)
    for token in sentence[1:]:
        token.is_sent_start = False
    # "state-of-the-art" is one word, with no phrase or article to drop. The parser knows it only in pieces.
    return _merged(pipeline(sentence), re.compile(r"\w+(?:-\w+)+"))


def _merged(sentence: "Doc", word: re.Pattern[str]) -> "Doc":
    spans = (sentence.char_span(*found.span()) for found in word.finditer(sentence.text))
    with sentence.retokenize() as retokenizer:
        for span in filter(None, spans):
            retokenizer.merge(span)
    return sentence


def without_brackets(text: str) -> str:
    """Drops a dateline, and whatever stands in brackets, such as a company's ticker."""
    return " ".join(_BRACKETED.sub("", _DATELINE.sub("", text)).split())


def trim(sentence: "Doc", max_bytes: int) -> str:
    """Hedge Trimmer: takes the main clause without its empty words, and cuts phrases until it fits.

    If no rule makes it fit, its end gives way to "…", since the rest may not hold by itself.
    """
    verb = main_verb(sentence)
    kept = clause_of(verb) - low_content(sentence)

    def fits(words: set[int], ending: str = "") -> bool:
        return _size(_joined(sentence, words) + ending) <= max_bytes

    made = []
    for words, anchor in (cut for rule in RULES for cut in rule(verb)):
        if fits(kept):
            break
        made.append(Cut(words & kept, anchor))
        kept -= words
    # A late, large cut can leave room for earlier ones.
    for words, anchor in reversed(made):
        if anchor in kept and fits(kept | words):
            kept |= words
    if not fits(kept):
        kept = _start_that_fits(verb, kept, lambda words: fits(words, _CUT_SHORT))
        return _joined(sentence, kept) + _CUT_SHORT if kept else first_bytes(sentence.text, max_bytes)
    return _joined(sentence, kept) or first_bytes(sentence.text, max_bytes)


def main_verb(sentence: "Doc") -> "Token":
    """Returns the verb of the leftmost lowest clause with a subject: "rose" in "Prices rose, he said"."""
    verb = next(token for token in sentence if token.head == token)
    while True:
        first = next((one for one in verb.lefts if one.dep_ in _SUBJECTS or _is_clause(one, "ccomp")), verb)
        # "He stole it, police allege" does not say that he did.
        if first == verb or first.dep_ in _SUBJECTS or _DOUBTS.fullmatch(verb.lower_):
            return verb
        verb = first


def clause_of(verb: "Token") -> set[int]:
    """Returns a verb's own clause, without those that are joined to it, and without its source."""
    others = [one for one in verb.children if _is_clause(one, "conj") or _is_clause(one, "parataxis")]
    others += [one for one in verb.children if one.lower_ == "according"]
    return _phrase(verb).difference(*map(_with_conjunction, others))


def low_content(sentence: "Doc") -> set[int]:
    """Returns the articles, time expressions, forms of "have" and "be", and the "that" before a clause."""
    words = set()
    for token in sentence:
        opens_clause = (token.lower_, token.dep_, token.head.dep_) == ("that", "mark", "ccomp")
        is_spare = opens_clause and token.head.head.pos_ == "VERB"  # unlike that of "so high that"
        if is_spare or _is_article(token) or _is_have_or_be(token):
            words.add(token.i)
        elif token.ent_type_ in _TIMES and token.dep_ in ("npadvmod", "advmod"):
            words |= _phrase(token) if _is_only_time(token) else set()
        elif token.dep_ == "pobj" and token.head.lower_ in ("on", "in", "at") and _is_only_time(token):
            words |= set() if _bounds_a_record(token.head) else _phrase(token.head)
    return words


def leading_adjuncts(verb: "Token") -> Iterator[Cut]:
    """What stands before the subject: "*After long talks,* the strike ended"."""
    subject = next((one.i for one in verb.lefts if one.dep_ in _SUBJECTS), 0)
    for token in verb.lefts:
        if token.i < subject and (token.dep_ == "cc" or _is_adjunct(token)):
            yield Cut(_phrase(token), verb.i)


def asides(verb: "Token") -> Iterator[Cut]:
    """What a comma or a dash sets off, and what describes a name before it: "*carmaker* Ford"."""
    for token in _from_the_right(verb):
        sentence, start, end = token.doc, token.left_edge.i, token.right_edge.i + 1
        is_set_off = token.i > token.head.i and sentence[start - 1].text in (",", "--", "—")
        # The parser often takes an apposition for a second object.
        is_second = token.dep_ == "dobj" and any(
            one.dep_ == "dobj" and one.i < token.i for one in token.head.rights
        )
        if _is_named_after(token):
            comma = {one.i for one in sentence[end : end + 1] if is_set_off and one.text == ","}
            yield Cut(set(range(token.head.left_edge.i, start)) | comma, token.i)
        elif is_set_off and (is_second or token.dep_ in ("appos", "relcl")):
            yield Cut(_phrase(token), start - 2)  # after any other word it would describe that one
        elif is_set_off and _is_adjunct(token):
            yield Cut(_phrase(token), token.head.i)
        elif any(one.pos_ == "NOUN" and not one.ent_type_ for one in _before_name(token)):
            yield Cut({one.i for one in _before_name(token)}, token.i)


def later_conjuncts(verb: "Token") -> Iterator[Cut]:
    """The second of two that "and" joins, unless they are a name or follow "between"."""
    for token in _from_the_right(verb):
        first = token.head
        is_name = token.ent_iob_ == "I" and all(
            one.ent_iob_ == "I" for one in token.doc[first.i + 1 : token.i]
        )
        if token.dep_ == "conj" and not is_name and first.head.lower_ != "between":
            yield Cut(_with_conjunction(token), first.i)


def trailing_phrases(verb: "Token") -> Iterator[Cut]:
    """Phrases and clauses that follow the word that they qualify, from the last and deepest."""
    for token in _from_the_right(verb):
        if _can_trail_off(token) and token.lower_ != "of":
            yield Cut(_phrase(token), token.head.i)


# The paper has none of the next three rules, and cuts the end off instead.


def long_names(verb: "Token") -> Iterator[Cut]:
    """A company's "Inc", and the titles before a person's name."""
    for token in _from_the_right(verb):
        if token.lower_.rstrip(".") in _COMPANY_ENDINGS and token.ent_iob_ == "I":
            yield Cut({token.i}, token.i - 1)
        elif token.ent_type_ == "PERSON" and _before_name(token):
            yield Cut({one.i for one in _before_name(token)}, token.i)


def modifiers(verb: "Token") -> Iterator[Cut]:
    """Adjectives and adverbs before their word."""
    for token in _from_the_right(verb):
        is_plain = token.ent_type_ in ("", *_TIMES) and token.tag_ not in ("WRB", "JJR", "JJS", "RBR", "RBS")
        is_needed = _qualifies(token) or _is_negated(token) or token.doc[token.i - 1].lower_ == "chief"
        if token.i < token.head.i and token.dep_ in ("amod", "advmod") and is_plain and not is_needed:
            yield Cut(_phrase(token), token.head.i)


def of_phrases(verb: "Token") -> Iterator[Cut]:
    """The "of" phrase of a subject or an object. Others go only with their noun: "in the wake of"."""
    for token in _from_the_right(verb):
        noun = token.head
        if token.lower_ == "of" and _can_trail_off(token) and noun.dep_ != "pobj" and not noun.ent_type_:
            yield Cut(_phrase(token), noun.i)


RULES = (leading_adjuncts, asides, later_conjuncts, trailing_phrases, long_names, modifiers, of_phrases)


def topics(parts: Sequence["Span"], ranks: Mapping[str, int]) -> list[str]:
    """Returns the names and nouns of an article's parts, from the highest TF-IDF down.

    A noun that occurs once, and not in the first part, is no topic.
    """
    counts = Counter(stem for part in parts for stem in _stems(part.text))
    terms = []
    for part in parts:
        names = (name for name in part.ents if name.label_ in _NAMES)
        terms += [re.sub(r"(?i)^the | ?['’]s?$", "", name.text) for name in names]
        nouns = (one.text for one in part if one.pos_ == "NOUN" and not one.ent_type_)
        terms += [noun for noun in nouns if part is parts[0] or any(counts[s] > 1 for s in _stems(noun))]

    def weight(term: str) -> float:
        rarity = max(math.log(ranks.get(word, len(ranks) + 1)) for word in term.lower().split())
        return rarity * max(counts[stem] for stem in _stems(term))

    words = (term for term in terms if re.fullmatch(r"[A-Z]{2}|[^\W\d][\w .&'’-]{2,}", term) and _stems(term))
    return sorted(dict.fromkeys(words), key=weight, reverse=True)


def with_topics(headline: str, terms: Sequence[str], max_bytes: int) -> str:
    """Puts the terms that a headline lacks before it, in the bytes that are left.

    They stand in brackets, since "Apple: prices fall" would mean that Apple says so.
    """
    chosen: list[str] = []
    text = headline
    for term in terms:
        longer = f"[{', '.join([*chosen, term])}] {headline}"
        if _size(longer) <= max_bytes and set(_stems(text)).isdisjoint(_stems(term)):
            chosen, text = [*chosen, term], longer
    return text


def _phrase(token: "Token") -> set[int]:
    return {one.i for one in token.subtree}


def _with_conjunction(token: "Token") -> set[int]:
    """Returns a phrase with its own "and", which comes after any earlier conjunct."""
    earlier = [one for one in token.head.children if one.i < token.i and token.dep_ == "conj"]
    start = max((one.i for one in earlier if one.dep_ == "conj"), default=-1)
    return _phrase(token) | {one.i for one in earlier if one.dep_ in ("cc", "preconj") and one.i > start}


def _is_named_after(token: "Token") -> bool:
    """Tells whether this is the name of what the noun just before it describes: "his brother *Tom*"."""
    is_next = all(one.is_punct for one in token.doc[token.head.i + 1 : token.left_edge.i])
    return token.dep_ == "appos" and token.ent_type_ in _NAMES and token.head.pos_ == "NOUN" and is_next


def _before_name(token: "Token") -> Sequence["Token"]:
    """Returns the title or description before the name that this word heads: "*former mayor* Ann Lee"."""
    name = next((one for one in token.doc.ents if one.label_ in _NAMES and one.root == token), None)
    words = list(token.doc[token.left_edge.i : name.start]) if name and token.dep_ != "compound" else []
    return words if words and words[-1].dep_ in ("compound", "nmod") else []


def _from_the_right(verb: "Token") -> list["Token"]:
    """Orders a clause's words by where their phrases start, so that each comes before those it lies in."""
    words = (token for token in verb.subtree if token != verb)
    return sorted(words, key=lambda token: (-token.left_edge.i, token.right_edge.i))


def _is_clause(token: "Token", relation: str) -> bool:
    return token.dep_ == relation and any(child.dep_ in _SUBJECTS for child in token.children)


def _is_article(token: "Token") -> bool:
    is_rate = token.head.dep_ == "npadvmod" and token.lower_ != "the"  # "$5 a share"
    is_amount = token.lower_ == "a" and any(
        one.lower_ in _AMOUNTS and (one == token.head or one.lower_ in ("few", "little") or one.like_num)
        for one in token.doc[token.i + 1 : token.i + 2]
    )
    is_needed = is_rate or is_amount
    return token.lower_ in ("a", "an", "the") and token.tag_ == "DT" and not is_needed


def _is_have_or_be(token: "Token") -> bool:
    """Leaves a "have" that means to own, and those that a headline needs: "will be", "isn't", "it is"."""
    is_auxiliary = token.dep_ in ("aux", "auxpass")
    siblings = list((token.head if is_auxiliary else token).children)
    if any(one.tag_ in ("MD", "TO", "EX") or one.lower_ in ("n't", "n’t") for one in siblings):
        return False
    if token.lower_ in ("has", "have", "had"):
        return is_auxiliary
    if not is_auxiliary and any(one.dep_ in ("attr", "ccomp", "xcomp") for one in siblings):
        return False  # two nouns in a row would read as one
    after_pronoun = any(one.dep_ in _SUBJECTS and one.pos_ == "PRON" for one in siblings)
    return token.lower_ in ("am", "is", "are", "was", "were", "been") and not after_pronoun


def _is_only_time(token: "Token") -> bool:
    return token.ent_type_ in _TIMES and all(
        one.ent_type_ in _TIMES or one.pos_ in ("DET", "ADJ", "ADV", "PUNCT") for one in token.subtree
    )


def _qualifies(token: "Token") -> bool:
    return token.lower_ in _QUALIFIERS or any(child.lower_ in _QUALIFIERS for child in token.lefts)


def _is_adjunct(token: "Token") -> bool:
    is_condition = any(child.lower_ in ("if", "unless", "until") for child in token.lefts)
    return token.dep_ in _ADJUNCTS and not (
        is_condition or (token.dep_ in ("advmod", "prep") and _qualifies(token))
    )


def _can_trail_off(token: "Token") -> bool:
    is_needed = _completes(token) or _is_named_after(token) or _is_negated(token) or _bounds_a_record(token)
    return token.i > token.head.i and _is_adjunct(token) and not is_needed


def _is_negated(token: "Token") -> bool:
    """Tells whether a "not" or "no" covers a word: "will not meet *in Rome*" leaves other places open."""
    return any(
        (one.dep_ == "neg" or one.lower_ == "no") and one.i < token.i
        for above in token.ancestors
        for one in above.children
    )


def _bounds_a_record(token: "Token") -> bool:
    """Tells whether a phrase says how far a superlative holds: "first loss *in ten years*"."""
    is_period = token.lower_ == "since" or (
        token.lower_ == "in" and any(one.ent_type_ in _TIMES for one in token.rights)
    )
    # The parser often hangs a period on the verb.
    before = token.doc[token.head.left_edge.i : token.i] if is_period else [token.head, *token.head.lefts]
    return any(one.tag_ in ("JJS", "RBS") or one.ent_type_ == "ORDINAL" for one in before)


def _completes(token: "Token") -> bool:
    """Tells whether a phrase is one that its word needs: "calls *for talks*", "Bank *of England*"."""
    head = token.head
    if token.ent_iob_ == "I":
        return True
    comes_first = all(one.dep_ in ("prt", "advmod", "neg") for one in head.rights if one.i < token.i)
    is_loose = token.dep_ == "advcl" and head.pos_ != "AUX"
    return comes_first and head.pos_ in ("VERB", "AUX", "ADJ", "ADP", "ADV") and not is_loose


def _start_that_fits(verb: "Token", words: set[int], fits: Callable[[set[int]], bool]) -> set[int]:
    """Drops words from the end, and then those that would dangle there."""
    start = [verb.doc[place] for place in sorted(words)]
    while start and not fits({token.i for token in start}):
        start.pop()
    ends = (one for one in start if one.pos_ not in _DANGLING or one.dep_ == "prt")
    whole = (one for one in ends if one.head.i <= one.i or verb in (one, one.head))
    last = max((token.i for token in whole), default=len(verb.doc))
    return {token.i for token in start if token.i <= last}


def _joined(sentence: "Doc", words: set[int]) -> str:
    """Writes these words with the sentence's own spacing. A comma stays only between the words it parted."""
    tokens = [one for one in sentence if one.text not in _QUOTATION_MARKS and not _is_article(one)]
    source, text, end = sentence.text, "", 0
    for before, token, after in zip([None, *tokens], tokens, [*tokens[1:], None], strict=False):
        if token.i not in words:
            continue
        parts = token.tag_ in (",", ":", ".") and token.is_punct
        if parts and not all(one and one.i in words and one.tag_ != "." for one in (before, after)):
            continue
        text += " " * (" " in source[end : token.idx]) + token.text
        end = token.idx + len(token)
    return text.strip()


def _stems(text: str) -> list[str]:
    return [stem for line in rouge.tokenize(text) for stem in line]


def _size(text: str) -> int:
    return len(text.encode())
