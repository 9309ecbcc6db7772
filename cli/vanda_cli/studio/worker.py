"""Runs the workbench in a process of its own: a compiled kernel cannot be interrupted, but a process can be ended."""

from __future__ import annotations

import contextlib
import gc
import multiprocessing
import os
import signal
import threading
import time
from multiprocessing.connection import Connection
from pathlib import Path
from typing import Any

import click

from vanda_cli.console import plain_messages
from vanda_cli.studio.messages import Launch, Refusal

SECONDS = 30.0
"""How long one answer may take, beyond the time to load the model again."""


def _work(connection: Connection, launch: Launch, folder: Path) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is for the server, which then ends this process.
    threading.Thread(target=_end_with_server, daemon=True).start()
    os.environ["VANDA_REGIONS"] = str(folder / "regions")  # Nothing of an upload outlasts the server.
    from vanda_cli.studio.workbench import Workbench

    with contextlib.suppress(click.exceptions.Exit, EOFError):
        with plain_messages():
            workbench = Workbench(launch, folder)
        gc.freeze()
        connection.send(workbench.load_seconds)
        while True:
            connection.send(workbench.answer(*connection.recv()))


def _end_with_server() -> None:
    server = multiprocessing.parent_process()
    assert server
    server.join()
    os._exit(1)


class Worker:
    """Answers one request at a time. `folder` is for the page's uploads."""

    def __init__(self, launch: Launch, folder: Path, seconds: float = SECONDS) -> None:
        self._arguments, self._seconds, self._lock = (launch, folder), seconds, threading.Lock()
        self._is_closed = False
        self._start()

    def _start(self) -> None:
        context = multiprocessing.get_context("spawn")
        self._connection, theirs = context.Pipe()
        self._process = context.Process(target=_work, args=(theirs, *self._arguments), daemon=True)
        with theirs:
            self._process.start()
        try:
            self._patience = self._seconds + 2 * self._connection.recv()
        except EOFError:
            self._end()
            raise Refusal("The model could not be loaded; the terminal says why.") from None

    def ask(self, action: str, request: Any) -> str:
        """Return the JSON that a method of the workbench answers, or raise a `Refusal`."""
        with self._lock:
            if self._is_closed:
                raise Refusal("Studio is stopping.")
            if not self._process.is_alive():
                self._start()
            started = time.monotonic()
            try:
                self._connection.send((action, request))
                answer: str | Refusal | None = (
                    self._connection.recv() if self._connection.poll(self._patience) else None
                )
            except (EOFError, OSError):
                self._end()
                raise Refusal("The decoder stopped, perhaps for lack of memory.") from None
            if answer is None:
                self._end()
                seconds = time.monotonic() - started
                raise Refusal(f"Stopped after {seconds:.0f} seconds. Try a shorter sentence or more pruning.")
        if isinstance(answer, Refusal):
            raise answer
        return answer

    def _end(self) -> None:
        """The next request starts another process."""
        self._process.kill()
        self._process.join()

    def close(self) -> None:
        """End the process for good, even in the middle of an answer."""
        self._is_closed = True
        self._end()
