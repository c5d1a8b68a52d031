"""Progress on stderr: a bar on a terminal, and a line now and then in a log file."""

import logging
import sys
import time
from typing import Any

log = logging.getLogger(__name__)

_SECONDS_BETWEEN_LINES = 30


class ProgressBar:
    def __init__(self, title: str, unit: str, done: int = 0, deadline: float | None = None) -> None:
        """`deadline`, by `time.monotonic`, is when the work ends even if it is not finished."""
        self._title, self._unit, self._deadline = title, unit, deadline
        self._first: tuple[float, int] | None = None  # the pace is taken from here, after compilation
        self._next_line = 0.0
        self._done = done
        self._drawn = sys.stderr.isatty() and log.isEnabledFor(logging.INFO)
        self._bar: Any = None  # made when there is something to show, so a refusal stands alone

    def show(self, done: int, total: int | None, note: str = "") -> None:
        from tqdm import tqdm  # here and below, since summarize must start quickly

        now = time.monotonic()
        self._first = self._first or (now, done)
        parts = [f"{self._title}: {self._unit} {done:,}" + (f"/{total:,}" if total else ""), note]
        left = [self._deadline - now] if self._deadline else []
        if done > self._first[1]:
            pace = (now - self._first[0]) / (done - self._first[1])
            parts.append(f"{pace:.3g} s/{self._unit}")
            left += [pace * (total - done)] if total else []
        parts += [f"{tqdm.format_interval(max(0, min(left)))} left"] if left else []
        line = ", ".join(filter(None, parts))
        if self._drawn:
            self._draw(done, total, line)
        elif now >= self._next_line or done == total:
            log.info("%s", line)
            self._next_line = now + _SECONDS_BETWEEN_LINES

    def close(self) -> None:
        if self._bar is not None:
            self._bar.close()

    def _draw(self, done: int, total: int | None, line: str) -> None:
        from tqdm import tqdm

        if self._bar is None:
            self._bar = tqdm(desc=line, initial=self._done, bar_format="{desc}", dynamic_ncols=True)
        self._bar.total, self._bar.desc = total, line
        self._bar.bar_format = "{percentage:3.0f}%|{bar:10}| {desc}" if total else "{desc}"
        self._bar.update(done - self._bar.n)


class LogHandler(logging.Handler):
    """Writes each message above the bar, not through it."""

    def emit(self, record: logging.LogRecord) -> None:
        from tqdm import tqdm

        prefix = "warning: " if record.levelno >= logging.WARNING else ""
        tqdm.write(prefix + record.getMessage(), file=sys.stderr)
