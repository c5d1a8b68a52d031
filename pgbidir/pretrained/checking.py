"""`--faithful=checked`: a written sentence stays if the text supports it, or else its own stands in."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import tee

from pgbidir.config import Config
from pgbidir.documents import Record
from pgbidir.pretrained.source import Line, Source, lines_of, stems
from pgbidir.pretrained.support import judged
from pgbidir.summary import CheckedSentence, Summary
from pgbidir.systems.lengths import asked_length, within
from pgbidir.systems.system import Pairs
from pgbidir.text.tokenizer import split_tokens

# The support that a sentence needs, chosen on the tuning third of the labelled sentences. It is over a half,
# which one with an unknown name or number never has.
ENOUGH = 0.8
_REPEATED = 0.8  # a written sentence adds nothing to a stand-in that has this share of its words


def checked(write: Callable[[Iterable[Record]], Pairs], records: Iterable[Record], config: Config) -> Pairs:
    """Gives what `write` gives, with each sentence checked, and within the asked length."""
    given, records = tee(records)
    for record, summary in write(records):
        group = list(given) if config.together else [next(given)]
        if not summary.summary:
            yield record, Summary()
            continue
        written = lines_of(replace(record, article=summary.summary))
        sentences = _without_repeats(list(_checked(written, Source(group))))
        texts, text = within([one.text for one in sentences], asked_length(group, config), record)
        kept = tuple(one for one in sentences if one.text in texts)
        yield record, Summary(text, tuple(split_tokens(text)), summary.score, cut=summary.cut, checked=kept)


def _checked(written: Sequence[Line], source: Source) -> Iterator[CheckedSentence]:
    for line, sentence in zip(written, judged(written, source), strict=True) if source.lines else ():
        if sentence.support < ENOUGH or is_broken_off(line, written):
            own = source.lines[source.nearest_eligible(line.readable)]
            sentence = judged([own], source)[0]._replace(rejected=line.text)
        yield sentence


def is_broken_off(line: Line, written: Sequence[Line]) -> bool:
    """Tells whether the search's limit ended a sentence. A lone one may be a headline, which has no stop."""
    return (
        line is written[-1]
        and len(written) > 1
        and not line.readable.rstrip("\"'’”)]").endswith((".", "!", "?"))
    )


def _without_repeats(sentences: Sequence[CheckedSentence]) -> list[CheckedSentence]:
    """A writer often makes two sentences of one, which then stands in for both."""
    stand_ins = [set(stems(one.text)) for one in sentences if one.rejected]
    kept: dict[str, CheckedSentence] = {}
    for sentence in sentences:
        words = set(stems(sentence.text))
        if sentence.rejected or not any(len(words & other) >= _REPEATED * len(words) for other in stand_ins):
            kept.setdefault(sentence.text, sentence)
    return list(kept.values())
