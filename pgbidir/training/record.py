"""What a command starts from: for the run folder, and for workers to compare."""

import json
import platform
import zlib
from dataclasses import asdict
from importlib.metadata import version
from typing import Any

from pgbidir import __version__
from pgbidir.checkpoint.experiment import Experiment
from pgbidir.checkpoint.tf1 import METADATA
from pgbidir.config import Config, ModelConfig, ScheduleConfig, TrainConfig
from pgbidir.files import write_text, writing_to
from pgbidir.runtime import import_tensorflow
from pgbidir.training.preparation import Job


def record(job: Job, experiment: Experiment, devices: str) -> None:
    """Leaves in the folder what it takes to repeat this command."""
    if not (metadata := experiment.latest.folder / METADATA).exists() or not job.resumed_from:
        write_text(metadata, job.vocab.as_metadata())
    versions = {
        "pgbidir": __version__,
        "python": platform.python_version(),
        "tensorflow": import_tensorflow().__version__,  # its distribution goes by several names
    }
    command = {
        "from_step": job.progress.step,
        "flags": job.config.values(Config),
        "versions": versions | {package: version(package) for package in ("keras", "numpy")},
        "devices": devices,
        "data": _data(job),
    }
    path = experiment.folder / "commands.jsonl"
    with writing_to(path):
        earlier = path.read_text(encoding="utf-8", errors="replace") if path.exists() else ""
    # Not appended, since a full disk would leave half a line.
    write_text(path, earlier + json.dumps(command) + "\n")


def shared_facts(job: Job) -> dict[str, Any]:
    """What every worker must have alike. Paths are not among it."""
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
