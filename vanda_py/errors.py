"""The library's exceptions, warnings and log."""

from __future__ import annotations

import logging
import os
import warnings

_EXCERPT_WIDTH = 120

progress = logging.getLogger("vanda_py")
"""Long jobs report their steps here, at the level INFO."""


class VandaError(Exception):
    """The root of every error that the library raises on purpose."""


class GrammarError(VandaError):
    """A grammar is ill-formed, or does not support what was asked of it."""


class LimitError(VandaError):
    """An input is past one of the limits in `vanda_py.core.limits`."""


class NoDerivationError(VandaError):
    """The forest is empty."""


class CycleError(VandaError):
    """A cycle improves the score each time round, so no derivation is best."""


class FormatError(VandaError):
    """A file cannot be read. The message names the file and, where known, the line and column."""

    def __init__(
        self,
        reason: str,
        path: str | os.PathLike[str],
        line: int | None = None,
        column: int | None = None,
        text: str | None = None,
    ) -> None:
        super().__init__(reason, path, line, column, text)
        self.reason, self.path, self.line, self.column, self.text = reason, path, line, column, text

    def __str__(self) -> str:
        place = ":".join(str(part) for part in (self.path, self.line, self.column) if part is not None)
        message = f"{place}: {self.reason}"
        if self.text:
            skipped = max(0, (self.column or 0) - _EXCERPT_WIDTH + 20)
            message += "\n    " + self.text[skipped : skipped + _EXCERPT_WIDTH].replace("\t", " ")
            if self.column:
                message += "\n    " + " " * (self.column - 1 - skipped) + "^"
        return message


class VandaWarning(UserWarning):
    """Input was accepted, but perhaps not as its author meant it."""


def warn(message: str) -> None:
    """Issue a `VandaWarning`."""
    warnings.warn(message, VandaWarning, stacklevel=3)


def abridged(names: list[str], most: int = 20) -> str:
    """List names in a message without flooding it."""
    rest = f" and {len(names) - most:,} more" if len(names) > most else ""
    return ", ".join(names[:most]) + rest
