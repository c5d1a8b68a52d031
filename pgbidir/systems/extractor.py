"""Takes records through `selecting`, and gives each result the details that a `Summary` has."""

import logging
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import cached_property, partial
from itertools import chain, groupby, islice
from typing import NamedTuple

import numpy as np

from pgbidir.config import Config
from pgbidir.documents import Record, in_batches
from pgbidir.documents.records import BadRecord, names_of, skip_or_refuse
from pgbidir.errors import UserError
from pgbidir.generating.generator import Forced, Generator
from pgbidir.generating.networks import Networks
from pgbidir.selecting import arrays, article, pointers, scoring
from pgbidir.selecting.article import Sentences
from pgbidir.selecting.choosing import Choice, Chooser, Length, Units
from pgbidir.selecting.expecting import Expectation
from pgbidir.selecting.features import QUERY
from pgbidir.selecting.needs import Judge
from pgbidir.selecting.network import SelectorScores
from pgbidir.selecting.reading import as_arrays, tokens_by_row, units_of
from pgbidir.summary import SourceSentence, Summary
from pgbidir.systems.lengths import asked_length
from pgbidir.text.prose import Sentence, read_sentences
from pgbidir.text.tokenizer import tokenize

log = logging.getLogger(__name__)

MAX_SOURCE = (
    2 * scoring.ARTICLE
)  # tokens; the arrays of a longer text's summary refer to its chosen sentences

Terms = Mapping[str, np.ndarray]  # what a selecting model makes of each sentence, by name


class Article(NamedTuple):
    """One record, or several that get one summary together, as far as it has been read."""

    records: Sequence[Record]
    read: Sentences
    length: Length
    ids: np.ndarray | None = (
        None  # [S]; None if there is nothing to choose: it is its own summary, or has none
    )

    @property
    def place(self) -> str:
        return self.records[0].place or "the article" if len(self.records) == 1 else "the documents"


class Advice(NamedTuple):
    """What a selector can tell a writer about the records of one summary."""

    record: Record  # the first, which says if it was skipped
    best: Callable[[int], str]  # gives the best sentences within so many words
    expected: Callable[[str], float]  # gives a summary's expected ROUGE, or 0 if it cannot tell


class Extractor:
    """Makes summaries of articles' own sentences, with a selector if the model has one."""

    def __init__(self, networks: Networks, generator: Generator) -> None:
        self._networks, self._generator = networks, generator

    def extract(self, records: Iterable[Record], config: Config) -> Iterator[tuple[Record, Summary]]:
        """Gives each record's faithful summary, `decode_batch_size` at a time."""
        for articles in self._batches(records, config):
            scored = zip(articles, self._scores(articles, config), strict=True)
            yield from [(one.records[0], self._summary(one, scores, config)) for one, scores in scored]

    def rewrite(self, records: Iterable[Record], config: Config) -> Iterator[tuple[Record, Summary]]:
        """Has the decoder write freely about the selector's best sentences, about as many as it reads."""
        for articles in self._batches(records, config):
            sources = [
                self._summary(one._replace(length=Length(*scoring.to_rewrite(config))), scores, config)
                for one, scores in zip(articles, self._scores(articles, config), strict=True)
            ]
            passages = (
                replace(one.records[0], article=source.summary, tags={})
                for one, source in zip(articles, sources, strict=True)
                if one.ids is not None
            )
            written = self._generator.write(passages, scoring.reading_all(config))
            for one, source in zip(articles, sources, strict=True):
                read = tuple(sentence._replace(used="", used_tokens=()) for sentence in source.chosen)
                yield one.records[0], source if one.ids is None else replace(next(written)[1], sentences=read)

    def advise(self, records: Sequence[Record], config: Config) -> Advice:
        found = self._read(records, config)
        (scores,) = self._scores([found], config)
        expectation = Expectation(found.read.tokens.tolist(), scores) if scores else None

        def best(words: int) -> str:
            return self._summary(found._replace(length=Length(0, words)), scores, config).summary

        def expected(text: str) -> float:
            return expectation.of(tokenize(text, config.tokenizer)) if expectation else 0.0

        return Advice(found.records[0], best, expected)

    def force(self, summary: Summary, config: Config) -> Forced:
        """Runs a summary of the article's sentences through the decoder, or else marks each word's place."""
        if len(summary.tokens) > scoring.ARTICLE:
            raise UserError(
                f"a summary of {len(summary.tokens):,} tokens is too long to show word by word (the limit is "
                f"{scoring.ARTICLE:,}): ask for a shorter one, or leave out --details"
            )
        if self._networks.generates:
            source = Record(" ".join(summary.source), (), "", tokenized=True)
            return self._generator.force(source, summary.tokens, scoring.reading_all(config))
        steps = len(summary.tokens)
        attention = np.zeros((steps, len(summary.source)), np.float32)
        step = place = 0
        for sentence in _in_source(summary.sentences):
            for ours, theirs in sentence.kept.items():
                attention[step + ours, place + theirs] = 1
            step, place = step + len(sentence.used_tokens), place + len(sentence.tokens)
        return Forced(np.zeros(steps), attention, np.zeros(steps, np.float32), [[]] * steps)

    def _batches(self, records: Iterable[Record], config: Config) -> Iterator[list[Article]]:
        groups = [list(records)] if config.together else ([record] for record in records)
        articles = (self._read(group, config) for group in groups if group)
        return in_batches(articles, config.decode_batch_size, lambda one: one.records[0].article)

    def _read(self, records: Sequence[Record], config: Config) -> Article:
        records, documents = zip(*(_sentences(record, config) for record in records), strict=True)
        length = asked_length(records, config)
        query = config.query or records[0].query
        if query and not config.reads_structure:
            raise UserError(
                "a query needs a model with --structure: use the default, or one fine-tuned from it"
            )
        found = Article(records, as_arrays(documents, config.tokenizer, query), length)
        is_alone = len(records) == 1 and QUERY not in found.read.kinds[:1]  # a query may have no token
        if not any(documents) or (is_alone and _is_short(documents[0], length)):
            return found._replace(read=as_arrays(documents, config.tokenizer))
        read, is_prose = article.arranged(arrays, found.read, config.reads_structure)
        if not is_prose:
            log.warning(f"{found.place}: has few whole sentences, so its summary is made of lines or pieces")
        if read.kinds[0] == QUERY and not (read := article.about_the_query(arrays, read)).eligible.any():
            log.warning(
                f"{found.place}: nothing in it bears on the query {query!r}, so its summary is empty: "
                "ask in words that the text would use"
            )
            return found._replace(read=as_arrays([], config.tokenizer))
        return found._replace(read=read, ids=self._number(read.tokens))

    def _scores(self, articles: Sequence[Article], config: Config) -> Iterator[SelectorScores | None]:
        """Scores each article that has something to choose from."""
        if self._networks.selects:
            for one in articles:
                score = partial(scoring.by_selector, arrays, one.read, one.ids, config, self._networks.score)
                yield None if one.ids is None else score()
            return
        passages = [[] if one.ids is None else _passages(one, config) for one in articles]
        summaries = self._generator.write(chain.from_iterable(passages), scoring.reading_passages(config))
        for one, own in zip(articles, passages, strict=True):
            written = [token for _, summary in islice(summaries, len(own)) for token in summary.tokens]
            ids = np.split(
                self._number(np.append(one.read.tokens, arrays.texts(written))), [len(one.read.tokens)]
            )
            yield scoring.by_generator(arrays, one.read, *ids) if own else None

    def _summary(self, found: Article, scores: SelectorScores | None, config: Config) -> Summary:
        read, tokenized = found.read, found.records[0].tokenized
        forms = partial(units_of, read, style=config.tokenizer, tokenized=tokenized)
        if scores is None:
            whole = forms(np.arange(len(read.texts)), shortened=False)
            return (
                self._made_of(found, whole, whole.sentences, 0.0, {}, config)
                if len(read.texts)
                else Summary()
            )
        judge = Judge(arrays, read, found.ids, pointers.shipped(), self._pointer_ids)
        chooser = Chooser(arrays, read, found.ids, scoring.parts_of(arrays, read, config), scores, judge)
        forms = partial(forms, shortened=config.faithful == "shortened")
        choice = chooser.choose(found.length, config.opening_bonus, forms, self._number)
        terms = {"probability": scores.sentences, **scores.terms} if self._networks.selects else {}

        def ranked(choice: Choice, rank: int) -> Summary:
            score = float(choice.found.scores[rank])
            return self._made_of(found, choice.units, choice.taken(arrays, rank), score, terms, config)

        def alternatives() -> Summary:
            others = range(1, min(config.beam_size, len(choice.found.sets)))
            return Summary(alternatives=tuple(ranked(choice, rank) for rank in others))

        summary = ranked(choice, 0)
        if not found.length.holds(1, words := len(summary.summary.split())) and config.faithful != "free":
            log.warning(f"{found.place}: no sentence fits in {found.length.words} words, so it gets {words}")
        return summary._deferring(alternatives, "alternatives")

    def _made_of(
        self, found: Article, units: Units, taken: np.ndarray, score: float, terms: Terms, config: Config
    ) -> Summary:
        read, texts = found.read, units.texts[taken]
        tokens = tokens_by_row(units.tokens, units.of_tokens, taken.tolist())
        used = dict(
            zip(units.sentences[taken].tolist(), zip(texts, map(tuple, tokens), strict=True), strict=True)
        )
        body = read.tokens[read.is_body()[read.of_tokens]]
        chosen = chain.from_iterable(tokens_by_row(read.tokens, read.of_tokens, list(used)))
        plain = Summary(
            summary=" ".join(texts) if found.records[0].tokenized else "".join(article.joined(arrays, texts)),
            tokens=tuple(chain.from_iterable(tokens)),
            source=tuple(body if len(body) <= MAX_SOURCE else chosen),
            score=score,
            switched=config.pointer == "switch",
        )

        def described() -> Summary:
            return replace(plain, sentences=tuple(_described(found, used, terms)))

        summary = replace(plain)._deferring(described, "sentences")
        return summary._deferring(lambda: self.force(described(), config), "log_probs", "attention", "p_gen")

    def _number(self, tokens: np.ndarray) -> np.ndarray:
        return self._networks.vocab.numbered(tokens.tolist())

    @cached_property
    def _pointer_ids(self) -> np.ndarray:
        return pointers.own_ids(self._networks.vocab.words, pointers.shipped()["words"].tolist())


def _sentences(record: Record, config: Config) -> tuple[Record, list[Sentence]]:
    if len(record.article) <= article.MAX_CHARACTERS:
        return record, read_sentences(record.article, config.tokenizer, record.tokenized)
    problem = f"is over the limit of {article.MAX_CHARACTERS:,} characters: summarize it in parts"
    skip_or_refuse(bad := BadRecord(record.place or "the article", problem), config)
    return replace(record, problem=str(bad)), []


def _is_short(sentences: Sequence[Sentence], length: Length) -> bool:
    """Tells whether a text is its own summary."""
    texts = [one.text for one in sentences[: article.SHORT + 1]]
    return len("".join(texts).encode()) <= article.SHORT and length.holds(
        len(texts), len(" ".join(texts).split())
    )


def _passages(found: Article, config: Config) -> list[Record]:
    """Returns the stretches of an article that a generator is to write about."""
    numbers, passages = scoring.passages_of(arrays, found.read, config, any(found.length))
    texts = np.split(found.read.texts[numbers], np.flatnonzero(np.diff(passages)) + 1)
    record = found.records[0]
    joined = (" ".join(own) if record.tokenized else "".join(article.joined(arrays, own)) for own in texts)
    return [Record(text, (), record.place, record.tokenized) for text in joined]


def _described(
    found: Article, used: Mapping[int, tuple[str, tuple]], terms: Terms
) -> Iterator[SourceSentence]:
    """Describes the sentences of the body. `used` has the text and tokens that the summary took of some."""
    read, is_body = found.read, found.read.is_body().tolist()
    tokens = tokens_by_row(read.tokens, read.of_tokens, range(len(read.texts)))
    names = names_of(found.records)
    for document, numbers in groupby(range(len(read.texts)), read.documents.tolist().__getitem__):
        name, index, headings = names[document], 0, []
        for number in numbers:
            if not is_body[number]:
                headings.append(read.texts[number])
                continue
            own = {name: float(column[number]) for name, column in terms.items()}
            text, used_tokens = used.get(number, ("", ()))
            yield SourceSentence(
                index,
                read.texts[number],
                tuple(tokens[number]),
                own,
                text,
                used_tokens,
                tuple(headings),
                name,
            )
            index, headings = index + 1, []


def _in_source(sentences: Sequence[SourceSentence]) -> list[SourceSentence]:
    """Returns those that `Summary.source` is made of."""
    is_small = sum(len(one.tokens) for one in sentences) <= MAX_SOURCE
    return [one for one in sentences if is_small or one.used]
