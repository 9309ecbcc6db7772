"""A progress bar for each stage of training, on a terminal."""

from __future__ import annotations

import contextlib
import logging
import sys
from collections.abc import Iterator
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from rich.progress import Progress


class _Bars(logging.Handler):
    """A stage opens with a note that ends in three dots. Its bar pulses until it says how far it has come."""

    def __init__(self, bars: Progress) -> None:
        super().__init__()
        self._bars = bars

    def emit(self, record: logging.LogRecord) -> None:
        bars, message = self._bars, record.getMessage()
        if hasattr(record, "done"):
            for task in bars.tasks:
                bars.update(task.id, total=1, completed=max(task.completed, min(record.done, 0.99)))
        elif message.endswith(" ...") or ": done in " in message:
            for task in bars.tasks:
                bars.remove_task(task.id)
            if message.endswith(" ..."):
                bars.add_task(message.removesuffix(" ..."), total=None)


@contextlib.contextmanager
def stage_bars() -> Iterator[None]:
    """Show under the notes how far the present stage is, and the time that it has left."""
    if not sys.stderr.isatty():
        yield
        return
    from rich import progress
    from rich.console import Console

    columns = progress.TextColumn("{task.description}"), progress.BarColumn(), progress.TaskProgressColumn()
    times = progress.TimeElapsedColumn(), progress.TextColumn("left"), progress.TimeRemainingColumn()
    options = {"transient": True, "redirect_stdout": False, "speed_estimate_period": 600}
    with progress.Progress(*columns, *times, console=Console(stderr=True), **options) as bars:  # type: ignore[arg-type]
        logger, fractions, handler = logging.getLogger("vanda_py"), logging.getLogger("vanda_py.progress"), _Bars(bars)
        fractions.setLevel(logging.DEBUG)
        fractions.propagate = False
        for each in (logger, fractions):
            each.addHandler(handler)
        try:
            yield
        finally:
            fractions.setLevel(logging.NOTSET)
            for each in (logger, fractions):
                each.removeHandler(handler)
