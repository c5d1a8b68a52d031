"""The systems of --mode=compare: checkpoints, decode folders, Lead-3 and the greedy oracle."""

import re
from collections.abc import Callable, Sequence
from pathlib import Path

from pgbidir.checkpoint.experiment import load_checkpoint
from pgbidir.checkpoint.settings import config_for_search
from pgbidir.config import Flags, parse_settings
from pgbidir.data.labels import oracle
from pgbidir.errors import UserError
from pgbidir.evaluation.alignment import Article, align
from pgbidir.evaluation.decode_folder import is_decode_folder
from pgbidir.inference.decoding import decoded
from pgbidir.inference.summarizer import Summarizer
from pgbidir.inference.tally import Tally
from pgbidir.text.documents import LEAD3, as_lines, lead3, warn_of_other_tokens
from pgbidir.text.passages import check_tags
from pgbidir.text.readers import Record
from pgbidir.text.sentences import split_sentences

_SYSTEM = re.compile(r"(.*?)((?::\w+=[^:]*)*)", re.DOTALL)


def _oracle(article: Article) -> str:
    """Returns up to three sentences, chosen greedily for their ROUGE against the first reference."""
    sentences = split_sentences(article.tokens)
    reference = next(iter(article.references), "").split()
    return as_lines(sentences[number] for number in oracle(sentences, reference))


_BASELINES: dict[str, Callable[[Article], str]] = {LEAD3: lambda one: lead3(one.tokens), "oracle": _oracle}


def summaries_by_system(
    systems: str, flags: Flags, records: Sequence[Record], articles: Sequence[Article], style: str
) -> dict[str, list[str]]:
    """`systems` is as typed: `A,B:search=beam:beam_size=8,lead3`. All are checked before any decodes."""
    names = [name.strip() for name in systems.split(",") if name.strip()]
    if repeated := [name for name in names if names.count(name) > 1]:
        raise UserError(
            f"--systems names {repeated[0]} twice: drop one, or give it other flags, as in A:search=beam"
        )
    ready = {name: _system(name, flags, records, articles, style) for name in names}
    return {name: run() for name, run in ready.items()}


def _system(
    name: str, flags: Flags, records: Sequence[Record], articles: Sequence[Article], style: str
) -> Callable[[], list[str]]:
    match = _SYSTEM.fullmatch(name)
    assert match
    path, own = Path(match[1]).expanduser(), dict(item.split("=", 1) for item in match[2].split(":")[1:])
    if match[1] in _BASELINES or is_decode_folder(path):
        if own:
            raise UserError(f"{name}: only a checkpoint takes flags: give just {match[1]}")
        summaries = (
            list(map(_BASELINES[name], articles)) if name in _BASELINES else align(name, path, articles)
        )
        return lambda: summaries
    flags = flags.replace(**parse_settings(own))
    checkpoint = load_checkpoint(path, flags["vocab_path"])
    config = config_for_search(checkpoint, flags)
    check_tags(records, config)
    warn_of_other_tokens(name, config.tokenizer, style)
    return lambda: list(decoded(Summarizer(checkpoint, config), records, Tally(checkpoint.vocab, config)))
