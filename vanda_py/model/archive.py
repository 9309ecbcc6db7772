"""One memory-mapped file of arrays: their bytes, a JSON tree that refers to them, and the tree's length."""

from __future__ import annotations

import json
import os
import zlib
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import DTypeLike

from vanda_py.errors import FormatError
from vanda_py.runtime.arrays import Array, Ragged

_ALIGNMENT = 64
_CHUNK = 1 << 20


def write_archive(tree: Any, path: Path) -> None:
    """Write a tree of JSON values and one-dimensional arrays, which become `[offset, length]`."""
    with path.open("wb") as file:

        def store(array: Array) -> tuple[int, int]:
            offset = file.tell() + file.write(bytes(-file.tell() % _ALIGNMENT))
            file.write(np.ascontiguousarray(array).view(np.uint8).data)
            return offset, len(array)

        text = json.dumps(tree, default=store).encode()
        file.write(text + len(text).to_bytes(8, "little"))
        file.flush()
        os.fsync(file.fileno())


def checksum(path: Path) -> str:
    """Return a file's CRC-32. Reading it in pieces keeps it out of this process's memory."""
    crc = 0
    with path.open("rb", buffering=0) as file:
        while chunk := file.read(_CHUNK):
            crc = zlib.crc32(chunk, crc)
    return f"{crc:08x}"


class Archive:
    """An archive opened for reading."""

    def __init__(self, path: Path, size: int, crc: str) -> None:
        if path.stat().st_size != size:
            raise FormatError(f"the file has {path.stat().st_size:,} bytes, but should have {size:,}", path)
        if checksum(path) != crc:
            raise FormatError("the file is damaged: its checksum is wrong", path)
        # Copy-on-write pages are shared like read-only ones, and need no second set of kernels.
        self._bytes = np.asarray(np.memmap(path, np.uint8, "c"))
        length = int.from_bytes(self._bytes[-8:].tobytes(), "little")
        try:
            self.tree = json.loads(self._bytes[-8 - length : -8].tobytes())
        except (ValueError, RecursionError):
            raise FormatError("the file does not end in a list of its arrays", path) from None

    def array(self, reference: tuple[int, int], dtype: DTypeLike = np.int32) -> Array:
        """Return the array to which a part of the tree refers."""
        offset, length = reference
        return np.frombuffer(self._bytes, dtype, length, offset)

    def ragged(self, references: tuple[Any, Any], dtype: DTypeLike = np.int32) -> Ragged:
        """Return stored rows."""
        return Ragged(self.array(references[0], np.int64), self.array(references[1], dtype))
