"""The standard streams: messages, progress and failure."""

from __future__ import annotations

import contextlib
import errno
import io
import logging
import os
import sys
import warnings
from collections.abc import Callable, Iterator
from typing import Any

import click


def report(kind: str, message: object) -> None:
    """Print one message."""
    print(f"vanda-py: {kind}: {message}", file=sys.stderr, flush=True)


def _reason(error: Exception) -> str:
    if isinstance(error, OSError) and error.errno == errno.EBADF:
        return "standard input or output is closed"
    if isinstance(error, OSError) and error.strerror:
        return f"{error.filename}: {error.strerror}" if error.filename else error.strerror
    return "out of memory" if isinstance(error, MemoryError) else str(error)


def _prepare_streams() -> None:
    """Write UTF-8 whatever the locale, and fill the place of a closed stream, which the next file would take."""
    # Input and output are opened the wrong way round, so that using them fails as it should.
    for name, flags, mode in (("stdin", os.O_WRONLY, "r"), ("stdout", os.O_RDONLY, "w"), ("stderr", os.O_WRONLY, "w")):
        if getattr(sys, name) is None:
            setattr(sys, name, os.fdopen(os.open(os.devnull, flags), mode, encoding="utf-8"))
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8", errors="surrogateescape")


class Program(click.Group):
    """A group of commands that end with a message, and no traceback, when a standard stream is closed or full."""

    def main(self, *arguments: Any, **options: Any) -> Any:
        _prepare_streams()
        try:
            return super().main(*arguments, **options)
        except OSError as error:
            report("error", _reason(error))
            sys.exit(1)
        finally:
            try:
                sys.stdout.flush()
            except OSError:
                # Python would try once more at exit, and complain.
                os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())

    def invoke(self, context: click.Context) -> Any:
        result = super().invoke(context)
        sys.stdout.flush()
        return result


class _Notes(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        print(f"vanda-py: {record.getMessage()}", file=sys.stderr, flush=True)


@contextlib.contextmanager
def plain_messages() -> Iterator[None]:
    """Show the library's notes, warnings and errors as plain lines, with no traceback."""
    import vanda_py as vp

    logger, notes = logging.getLogger("vanda_py"), _Notes()
    logger.setLevel(logging.INFO)
    logger.addHandler(notes)
    try:
        with warnings.catch_warnings(action="always", category=vp.VandaWarning):
            warnings.showwarning = lambda message, *_, **__: report("warning", message)
            yield
    except BrokenPipeError:
        raise  # click ends quietly when the reader of the output has gone.
    except (vp.VandaError, OSError, MemoryError) as error:
        report("error", _reason(error))
        raise click.exceptions.Exit(1) from None
    finally:
        logger.removeHandler(notes)


@contextlib.contextmanager
def progress(text: str, show: bool = True) -> Iterator[Callable[[str], None]]:
    """Show what is going on, on a terminal only. Yields a function that changes the text."""
    if not (show and sys.stderr.isatty()):
        yield lambda _: None
        return
    from rich.console import Console
    from rich.live import Live
    from rich.spinner import Spinner

    spinner = Spinner("dots", text)
    with Live(spinner, console=Console(stderr=True), transient=True, redirect_stdout=False):
        yield lambda changed: spinner.update(text=changed)
