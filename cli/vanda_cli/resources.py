"""The options for what a long command may use, and its end on Ctrl-C or SIGTERM."""

from __future__ import annotations

import atexit
import contextlib
import logging
import os
import re
import signal
import socket
import sys
import threading
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from vanda_cli.corpus_options import jobs_option

if TYPE_CHECKING:
    from vanda_py import Cluster

_GRACE_SECONDS = 0.8
_ENDING_SIGNALS = [getattr(signal, name) for name in ("SIGINT", "SIGTERM", "SIGHUP") if hasattr(signal, name)]


def _size(text: str) -> int:
    if not (match := re.fullmatch(r"([0-9]{1,9}(?:\.[0-9]+)?) ?([MGT])(?:I?B)?", text.strip().upper())):
        raise ValueError(f"{text!r} is not a size such as 4G or 1500M.")
    return int(float(match[1]) * 1024 ** (2 + "MGT".index(match[2])))


scheduler_option = click.option("--scheduler", metavar="ADDRESS", help="Run on this Dask cluster instead of threads.")
scratch_option = click.option(
    "--scratch",
    type=click.Path(exists=True, file_okay=False, writable=True),
    metavar="DIR",
    help="For temporary files. A cluster's workers must see it.",
)
_memory_option = click.option("--memory", type=_size, metavar="SIZE", help="Stay within this, as in 4G.")


def resource_options(command: Callable[..., None]) -> Callable[..., None]:
    """Give a command the arguments `jobs`, `scheduler`, `memory` and `scratch`."""
    return jobs_option(scheduler_option(_memory_option(scratch_option(command))))


def workers(
    jobs: int | None, scheduler: str | None, scratch: str | None = None
) -> contextlib.AbstractContextManager[int | Cluster | None]:
    """Return a context whose value the library takes as `jobs`."""
    import vanda_py as vp

    if scheduler is None:
        return contextlib.nullcontext(jobs)
    if jobs is not None:
        raise click.UsageError("--jobs and --scheduler exclude each other; the workers have their own threads.")
    # It would add tracebacks to our own message about a lost scheduler.
    logging.getLogger("distributed.client").disabled = True
    return vp.Cluster(scheduler, scratch or ".")


def with_absolute_paths(options: dict[str, Any]) -> dict[str, Any]:
    """Return the running command's options for a worker, whose working directory is another."""

    def absolute(value: Any) -> Any:
        return tuple(map(absolute, value)) if isinstance(value, tuple) else value and str(Path(value).absolute())

    paths = {each.name for each in click.get_current_context().command.params if isinstance(each.type, click.Path)}
    return {name: absolute(value) if name in paths else value for name, value in options.items()}


@contextlib.contextmanager
def _ending_on_interrupt() -> Iterator[None]:
    """Python raises KeyboardInterrupt only between calls, and one call to a kernel or the compiler can be long.

    So a thread hears of the signal too, and ends the process once the command has unwound or has had its time.
    """
    reader, writer = socket.socketpair()
    writer.setblocking(False)
    unwound = threading.Event()

    def watch() -> None:
        with reader:
            while (received := reader.recv(1)) and received[0] not in _ENDING_SIGNALS:
                pass
        if received:
            unwound.wait(_GRACE_SECONDS)
            atexit._run_exitfuncs()  # These remove the temporary folders that are left.
            with contextlib.suppress(OSError):
                print("\nAborted!", file=sys.stderr, flush=True)
            os._exit(1 if received[0] == signal.SIGINT else 128 + received[0])

    watcher = threading.Thread(target=watch, daemon=True)
    watcher.start()
    previous = signal.set_wakeup_fd(writer.fileno())
    # The others unwind the command as Ctrl-C does, unless they are ignored, as under nohup.
    fatal = [number for number in _ENDING_SIGNALS if signal.getsignal(number) == signal.SIG_DFL]
    for number in fatal:
        signal.signal(number, signal.default_int_handler)
    try:
        yield
    finally:
        signal.set_wakeup_fd(previous)
        with writer:
            writer.shutdown(socket.SHUT_WR)  # Closing alone would not wake the thread while a fork has a copy.
        unwound.set()
        watcher.join()
        for number in fatal:
            signal.signal(number, signal.SIG_DFL)


interruptible = _ending_on_interrupt()
"""Decorates a command that must end promptly, and leave no temporary files, on Ctrl-C or SIGTERM."""
