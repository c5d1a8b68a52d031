"""Marks, with a parser, the words by which sentences lean on others. tools/train_pointers.py learns from it.

    python tools/label_pointers.py 'genres/*-train.jsonl.gz' --tokens=3000 > pointers.jsonl

It needs the tagger extra. Each line is a document: its sentences' tokens, and for each token a weight from 0
to 1 for each of `pgbidir.selecting.pointers.KINDS`.
"""

import argparse
import json
import random
import re
from itertools import accumulate, islice

import spacy
from spacy.tokens import Doc, Span, Token

from pgbidir.config import ReadConfig
from pgbidir.documents import read_corpus
from pgbidir.text.prose import read_sentences
from pgbidir.text.tokenizer import cased_tokens

STYLE = "split_hyphens"


def listed(words: str) -> set[str]:
    return set(words.split())


# "This paper" and "this week" point at the text itself, or at the day when it was written.
SELF = listed(
    "paper work study article report document rfc pep proposal post essay guide review thesis book story "
    "week month year morning afternoon evening weekend summer winter spring autumn fall season century "
    "monday tuesday wednesday thursday friday saturday sunday meeting country world day"
)
PARTS = listed("figure fig. fig table section sec. equation eq. appendix chapter listing")
CONNECTIVES = listed(
    "however instead therefore thus hence moreover furthermore additionally nevertheless nonetheless "
    "consequently conversely likewise similarly meanwhile otherwise alternatively accordingly subsequently"
)
OPENERS = listed(
    "but and yet so or then also still besides finally lastly second secondly third thirdly next later "
    "afterwards specifically rather indeed unfortunately contrarily plus again nor neither worse"
)
PHRASES = (
    "for example", "for instance", "in addition ,", "in contrast ,", "by contrast", "in particular ,",
    "as a result ,", "in other words", "on the other hand", "in turn ,", "at the same time ,",
    "in response ,", "more specifically", "even so", "in comparison ,", "that is ,",
    "since then", "at the time ,",
)  # fmt: skip
# What everybody knows needs no introduction, and nor do these.
UNIQUE = listed(
    "world time year day week month night morning end way future past public government police internet sun "
    "moon earth country state city people rest moment weekend air ground sea door floor room user literature"
)
PEOPLE = listed("man woman boy girl pair couple suspect victim teenager youngster duo trio")
AGED = re.compile(r"the \d+ - year - old")
NOUNS = ("NOUN", "PROPN")


def previous(word: Token, sentence: Span) -> float:
    """How surely this word means something in the sentence before."""
    text, before = word.lower_, sentence[: word.i - sentence.start]
    after = " ".join(one.lower_ for one in sentence[word.i - sentence.start :][:6])
    start = next((one.i + 1 for one in before[:5] if one.text == ":"), sentence.start)  # past a speaker
    before = sentence.doc[start : max(word.i, start)]
    nouns, is_first = [one for one in before if one.pos_ in NOUNS], not any(one.is_alpha for one in before)
    said = {one.lower_ for one in before}
    if text in (singular := listed("he him his she her")):
        is_person = (one.pos_ == "PROPN" or one.dep_.startswith("nsubj") for one in nouns)
        return float(not (said & singular or any(is_person)))
    if text in (plural := listed("they them their")):
        is_plural = (one.tag_.endswith("S") or one.dep_ in ("conj", "nsubj") for one in nouns)
        return float(not (said & plural or any(is_plural)))
    if text in ("it", "its"):
        clauses = {child.dep_ for child in word.head.children}
        is_empty = clauses & {"ccomp", "xcomp"} and (clauses & {"acomp", "attr", "auxpass"})
        is_empty = is_empty or word.head.lemma_ in ("seem", "appear", "turn") or word.dep_ == "expl"
        return float(not (nouns or "it" in said or (text == "it" and is_empty)))
    if text in ("this", "these", "that", "those") and word.tag_ == "DT":
        noun = word.head if word.dep_ == "det" else None
        if noun is None and word.n_rights:  # "those who", "that of"
            return 0.0
        if noun is not None and (noun.lemma_ in {one.lemma_ for one in nouns} or noun.lower_ in PARTS):
            return 0.0
        if noun is not None and text == "this" and noun.lower_ in SELF:
            return 0.0
        has_clause = any(one.dep_.startswith("nsubj") and one.pos_ in NOUNS for one in before)
        return 0.4 if has_clause and len(before) > 12 else 1.0
    if text == "the" and not nouns and (word.head.lower_ in PEOPLE or AGED.match(after)):
        return float(not {child.dep_ for child in word.head.children} & {"prep", "relcl", "acl", "appos"})
    if text == "such":
        return float(not after.startswith(("such as", "such that")) and len(nouns) < 3)
    if after.startswith(("the latter", "the former ,", "the same", "the other", "the two", "the second")):
        return 0.7 * (len(nouns) < 1) + 0.3 * after.startswith("the latter")
    if text in ("another", "other", "others", "both", "similar", "further") and not nouns:
        return 0.7 * (word.dep_ != "preconj" and word.head.dep_ != "conj")
    if text in CONNECTIVES and not after.startswith("instead of"):
        return float(not nouns or (word.head.dep_ == "ROOT" and not said & {"and", ";", "but"}))
    if is_first and text in OPENERS and word.dep_ not in ("amod", "compound"):
        return float(not after.startswith(("so far", "rather than", "later this")))
    if not nouns and after.startswith(PHRASES):
        return 1.0
    if text in ("also", "then", "too", "again") and word.head.dep_ == "ROOT" and word.dep_ == "advmod":
        return 0.5 * ("only" not in said and "if" not in said)
    return float(text == "since" and word.dep_ == "advmod")


def mention(word: Token, sentence: Span, first: dict[str, Token]) -> float:
    """How surely this word needs the earlier sentence that introduced it."""
    doc, source = word.doc, first.setdefault(word.lower_, word)
    is_repeat = any(one.lower_ == word.lower_ for one in doc[sentence.start : word.i])
    if source.i >= sentence.start or is_repeat or not word.is_alpha or not source.i:
        return 0.0
    left, source_left = doc[word.i - 1], doc[source.i - 1]
    right = doc[min(word.i + 1, len(doc) - 1)]
    if source_left.text == "(" and doc[source.i + 1].text == ")" and left.text != "(":  # an abbreviation
        return 1.0
    if word.pos_ == "PROPN":  # a surname alone
        had_more = source_left.pos_ == "PROPN" and source.dep_ != "compound"
        is_alone = left.pos_ != "PROPN" or left.lower_.rstrip(".") in ("mr", "mrs", "ms", "dr")
        is_person = left.lower_ != "the" and word.ent_type_ in ("PERSON", "ORG", "")
        return float(had_more and is_alone and is_person and right.pos_ != "PROPN" and right.text != ":")
    parts = {child.dep_: child for child in word.children}
    is_definite = word.pos_ == "NOUN" and "det" in parts and parts["det"].lower_ == "the"
    is_specified = parts.keys() & {"prep", "relcl", "acl", "appos", "poss", "nmod"}
    if not is_definite or is_specified or word.lower_ in UNIQUE:
        return 0.0
    is_subject = word.dep_.startswith("nsubj") and word.i - sentence.start < 6
    return (0.9 if is_subject else 0.5) * (0.6 if parts.keys() & {"compound", "amod"} else 1.0)


def outside(word: Token, sentence: Span) -> float:
    """How surely this word points at what no summary has: a figure, a list, another part of the page."""
    right = sentence.doc[word.i + 1 : word.i + 2].text.lower()
    left = sentence.doc[max(word.i - 1, 0)].lower_
    if word.lower_ in PARTS:
        return float(right[:1].isdigit() or left in ("this", "next", "previous", "following"))
    if word.lower_ in ("above", "below"):
        return float(not word.n_rights and not right[:1].isdigit())
    is_list = f"{left} {word.lower_}" in ("as follows", "the following") and right not in SELF
    return float(is_list and not any(one.text == ":" for one in sentence.doc[word.i : sentence.end - 3]))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("data_path")
    parser.add_argument("--tokenized", action="store_true")
    parser.add_argument("--tokens", type=int, default=3000, help="to read of each document")
    parser.add_argument("--share", type=float, default=1.0, help="of the documents to take")
    options, nlp, draw = parser.parse_args(), spacy.load("en_core_web_sm"), random.Random(0).random
    for record in read_corpus(options.data_path, ReadConfig(tokenized=options.tokenized)):
        if draw() >= options.share:
            continue
        read = read_sentences(record.article, STYLE, record.tokenized)
        count = sum(total <= options.tokens for total in accumulate(len(one.tokens) for one in read))
        tokens = [one.tokens for one in islice(read, count)]
        # The parser is much the better for capitals.
        cased = [cased_tokens(one.text, STYLE, 10_000) for one in islice(read, count)]
        cased = [
            ours if len(ours) == len(plain) else plain for ours, plain in zip(cased, tokens, strict=True)
        ]
        words = [word for sentence in cased for word in sentence]
        doc = nlp(Doc(nlp.vocab, words, sent_starts=[not i for one in cased for i in range(len(one))]))
        first: dict[str, Token] = {}
        labels = [
            [previous(word, sentence), mention(word, sentence, first), outside(word, sentence)]
            for end, own in zip(accumulate(map(len, tokens)), tokens, strict=True)
            for sentence in [doc[end - len(own) : end]]
            for word in sentence
        ]
        if labels:
            print(json.dumps({"sentences": tokens, "labels": labels}))


if __name__ == "__main__":
    main()
