"""`pgbidir.train`."""

import json
import logging
import platform
import time
from collections.abc import Mapping
from importlib.metadata import version
from typing import Any

from pgbidir import __version__
from pgbidir.checkpoint.experiment import Experiment
from pgbidir.checkpoint.tf1 import METADATA
from pgbidir.config import Config, with_preset
from pgbidir.files import write_text, writing_to
from pgbidir.runtime import import_tensorflow
from pgbidir.text.readers import find_files
from pgbidir.training.preparation import Job, prepare

log = logging.getLogger(__name__)


def train(config: Config | Mapping[str, Any]) -> dict[str, Any]:
    """Trains, or resumes, the experiment in `log_root/exp_name`, and returns what `--json` would print.

    A mapping acts as typed flags, `preset` among them. A `Config` gives every setting, but where it leaves
    the architecture at its defaults, a checkpoint's is used.
    """
    began = time.monotonic()
    typed = config.as_typed() if isinstance(config, Config) else config
    given = with_preset(typed)
    if given.get("data_path", "-") != "-":
        find_files(given["data_path"])  # before a folder is made for it
    experiment = Experiment.named(given.get("log_root", ""), given.get("exp_name", ""))
    with experiment.locked():
        job = prepare(typed, experiment)
        tf = import_tensorflow()
        from pgbidir.training.loop import Trainer

        log.info("Device: %s", "GPU" if tf.config.list_logical_devices("GPU") else "CPU")
        trainer = Trainer(job, experiment, began)
        if job.resumed:
            experiment.latest.set_aside_after(job.resumed.path)
        _record(job, experiment, tf.__version__)
        return trainer.run()


def _record(job: Job, experiment: Experiment, tensorflow: str) -> None:
    """Leaves in the folder what it takes to repeat this command."""
    if not (metadata := experiment.latest.folder / METADATA).exists() or not job.resumed:
        write_text(metadata, job.vocab.as_metadata())
    datasets = {"training": job.training, "validation": job.validation}
    record = {
        "from_step": job.progress.step,
        "flags": job.config.values(Config),
        "versions": {"pgbidir": __version__, "python": platform.python_version(), "tensorflow": tensorflow}
        | {package: version(package) for package in ("keras", "numpy")},
        "data": {
            name: {"examples": len(dataset), "fingerprint": dataset.corpus.fingerprint}
            for name, dataset in datasets.items()
            if dataset
        },
    }
    path = experiment.folder / "commands.jsonl"
    with writing_to(path), path.open("a", encoding="utf-8") as file:
        file.write(json.dumps(record) + "\n")
