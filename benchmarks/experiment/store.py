"""Work that is done once. So a command can be stopped and run again, and several can share a folder."""

import json
from collections.abc import Callable, Iterable
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

import filelock

from pgbidir.errors import UserError
from pgbidir.files import make_folder, write_text


class Job(NamedTuple):
    name: str
    work: Callable[[], Any]  # gives what JSON can hold


class Store:
    def __init__(self, folder: Path) -> None:
        make_folder(folder)
        self.folder = folder

    def require_same(self, settings: dict[str, Any]) -> None:
        """Refuses to add to work that was begun with other settings."""
        first = self.result(Job("settings", lambda: settings))
        if changed := sorted(name for name in first | settings if first.get(name) != settings.get(name)):
            raise UserError(
                f"{self.folder.parent}: was begun with another --{changed[0]}: use a new --output"
            )

    def start(self, jobs: Iterable[Job]) -> None:
        """Does those that no other command is doing."""
        for job in jobs:
            with suppress(filelock.Timeout):
                self.result(job, timeout=0)

    def results(self, jobs: Iterable[Job]) -> list[Any]:
        jobs = list(jobs)
        self.start(jobs)
        return list(map(self.result, jobs))

    def result(self, job: Job, timeout: float = -1) -> Any:
        path = self.folder / f"{job.name}.json"
        with filelock.FileLock(self.folder / f"{job.name}.lock", timeout=timeout):
            if not path.exists():
                write_text(path, json.dumps(job.work()))
        return json.loads(path.read_bytes())
