"""--mode=decode --single_pass: a data set's summaries and ROUGE, in the 2017 code's folder layout."""

import json
import re
import time
import zlib
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from pathlib import Path
from statistics import fmean
from typing import Any, NamedTuple

from pgbidir.config import Config, SearchConfig
from pgbidir.data.texts import as_lines, fingerprint
from pgbidir.documents import Record
from pgbidir.errors import UserError
from pgbidir.evaluation import decode_folder
from pgbidir.evaluation.inputs import as_scored, scored_references
from pgbidir.evaluation.scoring import Scores
from pgbidir.files import locked, write_text, writing_to
from pgbidir.summary import Summary
from pgbidir.systems.system import System
from pgbidir.terminal import ProgressBar
from pgbidir.text.sentences import split_at_full_stops

_LOCK_FILE = ".lock"
# Every other setting of the search gives a suffix, unless it is at its default.
_NO_SUFFIX = {"max_enc_steps", "beam_size", "min_dec_steps", "max_dec_steps", "search"}  # the name has them
_NO_SUFFIX |= {"tokenizer", "relax_min_dec_steps", "decode_batch_size", "gamma", "novel_words", "query"}


def folder_name(system: System, limit: int, max_bytes: int = 0) -> str:
    """Returns the 2017 code's name, followed by the settings that it lacked."""
    config = system.config
    file = Path(config.data_path).name
    splits = (
        split for text in (file, config.data_path) for split in ("train", "val", "test") if split in text
    )
    data = next(splits, re.sub(r"\W+", "", file.split(".")[0]) or "data")
    name = (
        f"decode_{data}_{config.max_enc_steps}maxenc_{config.beam_size}beam_"
        f"{config.min_dec_steps}mindec_{config.max_dec_steps}maxdec_{system.label}"
    )
    suffixes = [config.search] if config.search != "beam" else []
    defaults = Config().values(SearchConfig)
    usual = {setting: defaults[setting] for setting in defaults if setting not in _NO_SUFFIX}
    usual |= {setting: getattr(system.defaults, setting) for setting in ("gamma", "attend_first")}
    for setting in usual:
        if (value := getattr(config, setting)) != usual[setting]:
            suffixes.append(setting.replace("_", "") + ("" if value is True else f"-{Path(str(value)).name}"))
    suffixes += [f"first{limit}"] if limit else []
    suffixes += [f"maxbytes-{max_bytes}"] if max_bytes else []
    return "_".join([name, *suffixes])


class Claim(NamedTuple):
    """A decoding's right to a folder, which ends if another decoding overwrites it."""

    folder: Path
    settings: bytes  # as the folder's file has them

    def write_summary(self, index: int, text: str, references: Sequence[str]) -> None:
        with self._held():
            decode_folder.write_summary(self.folder, index, text, references)

    def write_results(self, scores: Scores) -> None:
        with self._held():
            decode_folder.write_results(self.folder, scores)

    @contextmanager
    def _held(self) -> Iterator[None]:
        path = self.folder / decode_folder.SETTINGS_FILE
        with writing_to(self.folder), locked(self.folder / _LOCK_FILE):
            if not path.is_file() or path.read_bytes() != self.settings:
                raise UserError(f"{self.folder}: another decoding has taken it over: name another --output")
            yield


def claim(folder: Path, system: System, records: Sequence[Record], overwrite: bool) -> Claim:
    """Makes `folder` this decoding's. One that the same decoding left unfinished is continued."""
    settings, path = _settings(system, records), folder / decode_folder.SETTINGS_FILE
    # Shards that start together take turns, so that none clears away what another has begun.
    with writing_to(folder), locked(folder / _LOCK_FILE):
        decode_folder.clear_partials(folder)
        same = path.is_file() and _has_settings(path, settings)
        if same and decode_folder.is_unfinished(folder):
            return Claim(folder, path.read_bytes())
        earlier = decode_folder.files_in(folder)
        if earlier and not overwrite:
            held = "these results already" if same else "the results of other settings, weights or data"
            raise UserError(f"{folder}: holds {held}: name another folder with --output, or add --overwrite")
        write_text(path, "")  # first, so that what is left after a kill cannot pass for unfinished work
        for file in set(earlier) - {path}:
            decode_folder.retire(file)
        write_text(path, json.dumps(settings, indent=1))
        return Claim(folder, path.read_bytes())


def _has_settings(path: Path, settings: dict[str, Any]) -> bool:
    """A setting that is newer than the file had its default, so that an older release's work is continued."""
    defaults = Config().values(SearchConfig)
    try:
        return defaults | json.loads(path.read_bytes()) == defaults | settings
    except (ValueError, TypeError):
        return False


def _settings(system: System, records: Sequence[Record]) -> dict[str, Any]:
    """Returns all that the summaries depend on."""
    config = system.config
    settings = config.values(SearchConfig) | {"attend_first": config.attend_first}
    del settings["decode_batch_size"]
    if config.tag_kinds:
        tags = repr([record.tags for record in records]).encode()
        settings |= {"tagger": config.tagger, "tags": f"{zlib.crc32(tags):08x}"}
    if not all(record.tokenized for record in records):
        settings["form"] = "text"  # so that no folder of an older release's tokens is continued in text
    return settings | {"weights": system.fingerprint(), "data": fingerprint(records)}


def decode_into(
    claimed: Claim,
    system: System,
    records: Sequence[Record],
    indices: Sequence[int],
    keep_lines: bool = False,
) -> dict[str, Any]:
    """Writes these articles' files, and returns what only the decoder knows of them."""
    system.start()
    config, p_gens, began = system.config, list[float](), time.monotonic()
    found = decoded(system, [records[index] for index in indices], config, keep_lines)
    for index, (text, summary) in zip(indices, found, strict=True):
        claimed.write_summary(index, text, scored_references(records[index]))
        if config.faithful == "free" and not summary.chosen:
            p_gens += summary.p_gen.tolist()
    seconds = time.monotonic() - began
    return {"p_gen": fmean(p_gens) if p_gens else None, "seconds_per_article": seconds / len(indices)}


def decoded(
    system: System, records: Sequence[Record], config: Config, keep_lines: bool = False
) -> Iterator[tuple[str, Summary]]:
    """Yields each summary with its text as it is scored: a sentence a line, unless `keep_lines`."""
    search = system.search(config)
    with closing(ProgressBar(search or Path(system.name).stem, "article")) as bar:
        for done, (record, summary) in enumerate(system.summarize(records, config), start=1):
            if search and record.tokenized and "." in summary.tokens and not (summary.chosen or keep_lines):
                text = as_lines(split_at_full_stops(summary.tokens))  # the 2017 code's files, byte for byte
            else:
                text = as_scored(summary.summary, keep_lines)
            yield text, summary
            if done % config.decode_batch_size == 0 or done == len(records):
                bar.show(done, len(records))
