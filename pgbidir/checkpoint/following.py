"""Following a run: its checkpoints, as another process saves them."""

import logging
import time
from collections.abc import Iterator

from pgbidir.checkpoint.contents import Checkpoint
from pgbidir.checkpoint.experiment import Experiment
from pgbidir.errors import UserError

log = logging.getLogger(__name__)

_POLL_SECONDS = 0.5
_HEAD_START_SECONDS = 3  # for a trainer that was started in the same breath


def follow(experiment: Experiment, vocab_path: str, idle_minutes: float) -> Iterator[Checkpoint]:
    """The latest checkpoint, again whenever it changes, until nothing has trained here for `idle_minutes`."""
    seen, give_up_at, announced = None, time.monotonic() + _HEAD_START_SECONDS, False
    while True:
        # Asked first: a trainer that is gone by now has saved its last checkpoint by now.
        training = experiment.is_training()
        newest = experiment.latest.newest()
        if newest != seen and (checkpoint := experiment.latest.load(vocab_path)):
            log.info("Using %s, the latest", checkpoint.path)
            yield checkpoint
            seen, training, announced = newest, True, False
        elif not training and time.monotonic() >= give_up_at:
            break
        else:
            if not announced and (seen or training):
                log.info("Waiting for a new checkpoint, until %g minutes after training ends", idle_minutes)
                announced = True
            time.sleep(_POLL_SECONDS)
        if training:
            give_up_at = time.monotonic() + 60 * idle_minutes
    if not seen:
        raise UserError(
            f"{experiment.folder}: holds no checkpoint, and nothing is training there: check the path"
        )
