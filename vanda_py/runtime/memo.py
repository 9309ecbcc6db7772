"""Results that are computed once, for all threads."""

from __future__ import annotations

from collections.abc import Callable, Hashable
from threading import RLock
from typing import Any, TypeVar

Value = TypeVar("Value")


class Memo:
    """Values by key. A copy, such as another process gets, starts empty."""

    def __init__(self) -> None:
        self._values: dict[Hashable, Any] = {}
        self._lock = RLock()

    def get(self, key: Hashable, compute: Callable[[], Value]) -> Value:
        """Return the value for a key, computing it if this is the first call."""
        if key not in self._values:
            with self._lock:
                if key not in self._values:
                    self._values[key] = compute()
        value: Value = self._values[key]
        return value

    def __reduce__(self) -> tuple[type[Memo], tuple[()]]:
        return Memo, ()
