"""How far a long stage has come. The logger `vanda_py.progress` gets records with the attribute `done`, from 0 to 1."""

from __future__ import annotations

import contextlib
import logging
from collections.abc import Iterable, Iterator, Sized
from contextvars import ContextVar
from typing import TypeVar

Item = TypeVar("Item")

_logger = logging.getLogger("vanda_py.progress")
_range = ContextVar("range", default=(0.0, 1.0))


@contextlib.contextmanager
def share(start: float, stop: float) -> Iterator[None]:
    """Say that the work inside is that part of the work around it."""
    low, high = outer = _range.get()
    _range.set(inner := (low + start * (high - low), low + stop * (high - low)))
    try:
        yield
    finally:
        _range.set(outer)
    _logger.debug("%.0f%%", 100 * inner[1], extra={"done": inner[1]})


def tracked(items: Iterable[Item], total: int | None = None) -> Iterator[Item]:
    """Yield items that each stand for an equal part of the work. Those without a length need a `total`."""
    count = total or (len(items) if isinstance(items, Sized) else 1)
    for number, item in enumerate(items):
        with share(number / count, (number + 1) / count):
            yield item
