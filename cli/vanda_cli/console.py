"""Messages, progress and failure on standard error."""

from __future__ import annotations

import contextlib
import logging
import sys
import warnings
from collections.abc import Callable, Iterator

import click


def report(kind: str, message: object) -> None:
    """Print one message."""
    print(f"vanda-py: {kind}: {message}", file=sys.stderr, flush=True)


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
        report("error", "out of memory" if isinstance(error, MemoryError) else error)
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
