"""Finds classes by name, so that a file can say what it holds without naming code to run."""

from __future__ import annotations

import sys
from collections.abc import Iterable
from typing import Any, Generic, TypeVar

Kind = TypeVar("Kind")


class Registry(Generic[Kind]):
    """The built-in classes of one sort, and those that installed packages offer in a group of entry points."""

    def __init__(self, group: str, built_in: Iterable[tuple[str, type[Kind]]] = ()) -> None:
        self.group, self.built_in = group, dict(built_in)

    def _entry_points(self) -> Any:
        from importlib.metadata import entry_points

        return entry_points(group=self.group)

    def names(self) -> list[str]:
        """Return all the names, the built-in ones first."""
        return list(dict.fromkeys([*self.built_in, *sorted(self._entry_points().names)]))

    def find(self, name: str) -> type[Kind] | None:
        """Return the class of that name, importing it if need be."""
        if name in self.built_in:
            return self.built_in[name]
        return next((point.load() for point in self._entry_points().select(name=name)), None)

    def name_of(self, kind: type) -> str | None:
        """Return the name under which another process would find exactly this class."""
        for name, built_in in self.built_in.items():
            if built_in is kind:
                return name
        # The class is loaded, so its module is; the other entry points need not be imported.
        loaded = (point.name for point in self._entry_points() if point.module in sys.modules)
        return next((name for name in loaded if self.find(name) is kind), None)
