"""A model is a grammar and a list of parts: features, rescorers, text steps and rule sources."""

from __future__ import annotations

import inspect
from collections.abc import Mapping
from pathlib import Path
from typing import Any, ClassVar, Self

from vanda_py.core.registry import Registry
from vanda_py.errors import VandaError


class Part:
    """Something that a model directory can hold.

    A part of your own needs an entry point in the group `vanda_py.parts`, whose name is the part's kind.
    """

    one_way: ClassVar[bool] = True
    """Whether the part is wrong for any other direction of translation than its model's."""

    def __init_subclass__(cls, kind: str | None = None) -> None:
        if kind and cls.__module__.startswith("vanda_py."):
            PARTS.built_in[kind] = cls

    def to_data(self) -> Mapping[str, Any]:
        """Return what `from_data` needs, as JSON values, NumPy arrays and other parts.

        The default is the attributes that are named like the arguments of the constructor.
        """
        names = list(inspect.signature(type(self)).parameters)
        if missing := [name for name in names if not hasattr(self, name)]:
            raise VandaError(f"{type(self).__name__} keeps no attribute {missing[0]!r}, so it needs its own to_data")
        return {name: getattr(self, name) for name in names}

    @classmethod
    def from_data(cls, data: Mapping[str, Any]) -> Self:
        """Return the part that gave this data. Tuples come back as lists, and arrays are mapped from the file."""
        return cls(**data)

    def open_files(self, directory: Path) -> None:
        """Take note of the directory that the model was loaded from, if the part keeps files of its own there."""

    def save_files(self, directory: Path) -> None:
        """Write such files, which people may edit, into a directory to which the model is being saved."""


PARTS: Registry[Part] = Registry("vanda_py.parts")
