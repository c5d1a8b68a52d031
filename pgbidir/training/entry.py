"""`pgbidir.train`."""

import logging
import tempfile
import time
from collections.abc import Mapping
from contextlib import ExitStack
from pathlib import Path
from typing import Any

from pgbidir.checkpoint.experiment import Experiment
from pgbidir.config import Config, Flags
from pgbidir.errors import UserError
from pgbidir.files import remove_partials
from pgbidir.runtime import import_tensorflow
from pgbidir.text.readers import find_files
from pgbidir.training.preparation import NO_DATA, Job, Origin, prepare
from pgbidir.training.record import record, shared_facts
from pgbidir.training.team import Team, join_team

log = logging.getLogger(__name__)


def train(config: Config | Flags | Mapping[str, Any]) -> dict[str, Any]:
    """Trains, or resumes, the experiment in `log_root/exp_name`, and returns what `--json` would print.

    A mapping acts as typed flags, `preset` among them. So do the settings that a `Config` was
    created with. Of several workers, all but the chief return {}.
    """
    began = time.monotonic()
    flags = Flags(config, mode="train")
    experiment, team = _experiment(flags), join_team()
    with team.in_contact(), ExitStack() as held:
        job, origin = _prepare(flags, experiment, team, held)
        import_tensorflow()
        from pgbidir.training.distribution import find_replicas
        from pgbidir.training.loop import Trainer
        from pgbidir.training.step import first_step

        replicas = find_replicas(team)
        job = job.split_among(replicas.count)
        step = first_step(origin, job, replicas, team)
        del origin  # as large as the weights and the optimizer's state together
        with team.together():
            if team.is_chief:
                _tidy(job, experiment)
                record(job, experiment, str(replicas))
        parameters, words = step.model.count_params(), job.config.vocab_size
        log.info(f"Training {parameters:,} parameters, with {words:,} words, on {replicas}")
        return Trainer(job, step, experiment, team, began).run()


def _experiment(flags: Flags) -> Experiment:
    """Looks for the data before a folder is made for it."""
    if flags["data_path"] not in ("", "-"):
        find_files(flags["data_path"])
    experiment = Experiment.named(flags["log_root"], flags["exp_name"])
    if not flags["data_path"] and not experiment.latest.newest():
        raise UserError(NO_DATA)
    return experiment


def _prepare(flags: Flags, experiment: Experiment, team: Team, held: ExitStack) -> tuple[Job, Origin]:
    """The chief goes first, so that the others find the folder locked and the corpus cached."""
    with team.together():
        if team.is_chief:
            held.enter_context(experiment.locked())
            job, origin = prepare(flags, experiment)
    with team.together():
        if not team.is_chief:
            scratch = held.enter_context(tempfile.TemporaryDirectory(prefix="pgbidir-"))
            job, origin = prepare(flags, experiment, Path(scratch))
    team.require_same(shared_facts(job))
    return job, origin


def _tidy(job: Job, experiment: Experiment) -> None:
    if job.resumed_from:
        experiment.latest.set_aside_after(job.resumed_from)
    if job.validation:  # otherwise that folder is --mode=eval's to write
        remove_partials(experiment.best.folder)
