"""Arrays in temporary files, which other threads and processes can map into memory."""

from __future__ import annotations

import itertools
import tempfile
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from os import PathLike
from pathlib import Path
from typing import Any, Self

import numpy as np

from vanda_py.errors import FormatError
from vanda_py.runtime.arrays import Array

PREFIX = "vanda-py-"
"""How the name of every temporary folder begins."""


@dataclass(frozen=True)
class Stored:
    """A file of raw values."""

    path: Path
    dtype: np.dtype[Any]

    def append(self, arrays: Iterable[Array]) -> None:
        """Add values at the end."""
        try:
            with self.path.open("ab") as file:
                for array in arrays:
                    file.write(np.ascontiguousarray(array, self.dtype).reshape(-1).view(np.uint8).data)
        except OSError as error:
            raise _unwritable(self.path.parent.parent, error) from None

    def count(self) -> int:
        """Return the number of values."""
        return self.path.stat().st_size // self.dtype.itemsize

    def load(self) -> Array:
        """Map the values into memory. Changes to the array do not reach the file."""
        return np.asarray(np.memmap(self.path, self.dtype, "c")) if self.count() else np.empty(0, self.dtype)


def _unwritable(folder: str | PathLike[str], error: OSError) -> FormatError:
    return FormatError(f"temporary files cannot be written here: {error.strerror or error}", folder)


class Folder:
    """A temporary folder inside `parent`, or the system's. It is made on first use, and removed after `with`.

    Only the thread that made it writes there, so a task that runs twice or too late does no harm.
    """

    def __init__(self, parent: str | PathLike[str] | None) -> None:
        self._parent, self._numbers = Path(parent or tempfile.gettempdir()).resolve(), itertools.count()
        self._directory: tempfile.TemporaryDirectory[str] | None = None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        if self._directory:
            self._directory.cleanup()

    @cached_property
    def path(self) -> Path:
        """Where it is."""
        try:
            self._directory = tempfile.TemporaryDirectory(prefix=PREFIX, dir=self._parent, ignore_cleanup_errors=True)
        except OSError as error:
            raise _unwritable(self._parent, error) from None
        return Path(self._directory.name)

    def store(self, array: Array) -> Stored:
        """Write an array's values to a new file."""
        stored = Stored(self.path / str(next(self._numbers)), array.dtype)
        stored.append([array])
        return stored
