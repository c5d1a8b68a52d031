"""`pgbidir.train`: it prepares a job, records the command in the run folder, and starts the loop."""

import hashlib
import json
import logging
import platform
import tempfile
import time
import zlib
from collections.abc import Iterable, Mapping, Sequence
from contextlib import ExitStack
from dataclasses import asdict
from importlib.metadata import version
from pathlib import Path
from typing import Any

from pgbidir import __version__
from pgbidir.checkpoint.experiment import BEFORE_COVERAGE, Experiment
from pgbidir.checkpoint.tf1 import METADATA
from pgbidir.config import Config, Flags, ModelConfig, ScheduleConfig, TrainConfig
from pgbidir.data.corpus import cache_files
from pgbidir.documents import find_files
from pgbidir.errors import UserError
from pgbidir.files import remove_partials, write_text, writing_to
from pgbidir.jobs.outputs import guard
from pgbidir.runtime import import_tensorflow, using_tf32
from pgbidir.training.cluster import Cluster, join_cluster
from pgbidir.training.linear_selector import has_linear_selector, tune_share
from pgbidir.training.preparation import NO_DATA, InitialWeights, Job, prepare

log = logging.getLogger(__name__)

_COMMANDS = "commands.jsonl"

Pairs = Iterable[Sequence[str] | Mapping[str, Any]]


def train(
    config: Config | Flags | Mapping[str, Any], pairs: Pairs | None = None, val_pairs: Pairs | None = None
) -> dict[str, Any]:
    """Trains, or resumes, the experiment in `log_root/exp_name`, and returns what `--json` would print.

    Args:
        config: A `Config`, or a mapping of flags with `preset` among them.
        pairs: In place of `data_path`: (article, summary) texts, or rows such as `{"article": ..., "summary":
            ...}`, whose fields are found as in a JSON Lines file. They are saved in the experiment's folder.
        val_pairs: The same in place of `val_path`.

    Of several workers, all but the chief return {}.

    Example:
        pgbidir.train({"preset": "small", "log_root": "runs/first"}, pairs=zip(articles, summaries))
    """
    began = time.monotonic()
    flags = Flags(config, mode="train")
    for argument, flag, given in (("pairs", "data_path", pairs), ("val_pairs", "val_path", val_pairs)):
        if given is not None:
            if flags[flag]:
                raise UserError(f"{argument} and {flag} both name the data: give only one")
            folder = Experiment.named(flags["log_root"], flags["exp_name"]).folder
            flags = flags.replace(**{flag: save_pairs(folder, argument, given)})
    experiment, cluster = _experiment(flags), join_cluster()
    _guard_inputs(flags, experiment)
    with cluster.in_contact(), ExitStack() as held:
        job, initial = _prepare(flags, experiment, cluster, held)
        held.enter_context(using_tf32(job.config.precision == "tf32"))
        from pgbidir.training.distribution import find_replicas
        from pgbidir.training.loop import Trainer
        from pgbidir.training.step import first_step
        from pgbidir.training.tuning import tune_for_rouge

        replicas = find_replicas(cluster)
        job = job.split_among(replicas.count, cluster.size, cluster.rank)
        step = first_step(initial, job, replicas, cluster)
        del initial  # as large as the weights and the optimizer's state together
        with cluster.together():
            if cluster.is_chief:
                _tidy(job, experiment)
                _record(job, experiment, str(replicas))
        parameters, words = step.model.count_params(), job.config.vocab_size
        log.info(f"Training {parameters:,} parameters, with {words:,} words, on {replicas}")
        result = Trainer(job, step, experiment, cluster, began).run()
        if result and not result["stopped_by"].startswith("SIG"):
            if step.model.search_weights():
                result |= tune_for_rouge(step.model, job, experiment)
            if job.validation and has_linear_selector(job.config):
                result["linear_share"] = tune_share(experiment, job.validation)
        return result


def save_pairs(folder: Path, argument: str, pairs: Pairs) -> str:
    """Writes pairs into `folder`, under a name that follows from their text, and returns the path."""
    lines = []
    for index, pair in enumerate(pairs):
        if not isinstance(pair, Mapping):
            texts = list(pair) if isinstance(pair, Iterable) and not isinstance(pair, str) else []
            if len(texts) != 2 or not all(isinstance(text, str) for text in texts):
                raise UserError(
                    f"{argument}[{index}]: is not two texts: give each pair as (article, summary), or as a "
                    "dict with those keys"
                )
            pair = {"article": texts[0], "summary": texts[1]}
        lines.append(json.dumps(dict(pair), default=_as_json) + "\n")
    if not lines:
        raise UserError(f"{argument}: is empty: give at least one (article, summary)")
    text = "".join(lines)
    path = folder.absolute() / "pairs" / f"{hashlib.sha256(text.encode()).hexdigest()[:16]}.jsonl"
    if not path.exists():  # a new date would make the cache of its tokens stale
        write_text(path, text, durable=True)
    return str(path)


def _as_json(value: Any) -> Any:
    """Turns a NumPy value into Python's. Any other object, such as a date or a picture, is of no use here."""
    return value.tolist() if hasattr(value, "tolist") else None


def _experiment(flags: Flags) -> Experiment:
    """Returns the experiment that the flags name, once it is known that there is data for it."""
    if flags["data_path"] not in ("", "-"):
        find_files(flags["data_path"])
    experiment = Experiment.named(flags["log_root"], flags["exp_name"])
    if not flags["data_path"] and not experiment.latest.newest():
        raise UserError(NO_DATA)
    return experiment


def _guard_inputs(flags: Flags, experiment: Experiment) -> None:
    """Refuses an input that lies where the run is about to write."""
    folder, named = experiment.folder, flags.typed | {"overwrite": True}
    written = [folder / _COMMANDS, folder / BEFORE_COVERAGE, *experiment.best.paths()]
    written += [file for name in ("train", "val") for file in cache_files(folder / "cache" / name)]
    if experiment.latest.newest():
        named["init_from"] = ""  # a run that resumes does not read it
    else:
        written.append(experiment.latest.folder / METADATA)
    guard(written, named, "exp_name")


def _prepare(
    flags: Flags, experiment: Experiment, cluster: Cluster, held: ExitStack
) -> tuple[Job, InitialWeights]:
    """Prepares the chief first, so that the others find the folder locked and the corpus cached."""
    with cluster.together():
        if cluster.is_chief:
            held.enter_context(experiment.locked())
            job, initial = prepare(flags, experiment)
    with cluster.together():
        if not cluster.is_chief:
            scratch = held.enter_context(tempfile.TemporaryDirectory(prefix="pgbidir-"))
            job, initial = prepare(flags, experiment, Path(scratch))
    cluster.require_same(_shared_facts(job))
    return job, initial


def _tidy(job: Job, experiment: Experiment) -> None:
    if job.resumed_from:
        experiment.latest.set_aside_after(job.resumed_from)
    if job.validation:  # otherwise that folder is --mode=eval's to write
        remove_partials(experiment.best.folder)


def _record(job: Job, experiment: Experiment, devices: str) -> None:
    """Leaves in the folder what it takes to repeat this command."""
    if not (metadata := experiment.latest.folder / METADATA).exists() or not job.resumed_from:
        write_text(metadata, job.vocab.as_metadata())
    versions = {"pgbidir": __version__, "python": platform.python_version()}
    versions["tensorflow"] = import_tensorflow().__version__  # its distribution goes by several names
    command = {
        "from_step": job.progress.step,
        "flags": job.config.values(Config),
        "versions": versions | {package: version(package) for package in ("keras", "numpy")},
        "devices": devices,
        "data": _data(job),
    }
    path = experiment.folder / _COMMANDS
    with writing_to(path):
        earlier = path.read_text(encoding="utf-8", errors="replace") if path.exists() else ""
    # Not appended, since a full disk would leave half a line.
    write_text(path, earlier + json.dumps(command) + "\n")


def _shared_facts(job: Job) -> dict[str, Any]:
    """Returns what every worker must have alike. Paths are not among it."""
    flags = job.config.values(ModelConfig, TrainConfig, ScheduleConfig)
    return {
        "the checkpoint to resume": job.resumed_from and job.resumed_from.name,
        **{f"--{name}": value for name, value in flags.items()},
        "the data": _data(job),
        "the vocabulary's checksum": zlib.crc32(json.dumps(job.vocab.words).encode()),
        "the progress": asdict(job.progress),
    }


def _data(job: Job) -> dict[str, Any]:
    return {
        name: {"examples": len(dataset), "fingerprint": dataset.corpus.fingerprint}
        for name, dataset in {"training": job.training, "validation": job.validation}.items()
        if dataset
    }
