"""One memory-mapped file: the bytes of arrays, a JSON tree that refers to them, and the tree's length.

NumPy's and safetensors' readers copy each array into memory, so neither serves here.
"""

from __future__ import annotations

import json
import os
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np

from vanda_py.core.vocabulary import Vocabulary
from vanda_py.errors import FormatError
from vanda_py.runtime.arrays import Array

_ALIGNMENT = 64
_MANY = 1000

# The keys of objects that stand for something else. No reader of ours lets a NUL into text.
_ARRAY, _STRINGS, _NUMBERED, _MAPPING, _TREE = "\0array", "\0strings", "\0numbered", "\0mapping", "\0tree"


def write_archive(tree: Any, file: BinaryIO) -> None:
    """Write a tree of JSON values and arrays. Anything else is a `TypeError`."""
    written: dict[int, tuple[Array, Any]] = {}

    def store(value: Any) -> Any:
        if isinstance(value, np.generic):
            return value.item()
        if not isinstance(value, np.ndarray) or value.dtype.hasobject:
            raise TypeError(f"a {type(value).__name__} is neither a JSON value nor an array of numbers")
        if id(value) not in written:
            offset = file.tell() + file.write(bytes(-file.tell() % _ALIGNMENT))
            file.write(np.ascontiguousarray(value).reshape(-1).view(np.uint8).data)
            written[id(value)] = value, {_ARRAY: [offset, value.shape, _described(value.dtype)]}
        return written[id(value)][1]

    strings: Vocabulary[str] = Vocabulary()
    tree = with_numbers(tree, strings)
    text = json.dumps({"": {_STRINGS: strings.names}, _TREE: tree}, default=store, separators=(",", ":")).encode()
    file.write(text + len(text).to_bytes(8, "little"))
    file.flush()
    os.fsync(file.fileno())


def with_numbers(tree: Any, strings: Vocabulary[str]) -> Any:
    """Number the strings of long lists. Most parts know the same words, which are then read and kept once."""
    if isinstance(tree, dict):
        if len(tree) > _MANY and all(isinstance(key, str) for key in tree):
            return {_MAPPING: with_numbers([[*tree], [*tree.values()]], strings)}
        return {key: with_numbers(value, strings) for key, value in tree.items()}
    if not isinstance(tree, list | tuple):
        return tree
    if len(tree) > _MANY and all(isinstance(value, str) for value in tree):
        return {_NUMBERED: np.fromiter(map(strings.add, tree), np.int32)}
    return [with_numbers(value, strings) for value in tree]


def _described(dtype: np.dtype[Any]) -> Any:
    """Return what `np.dtype` makes the same type from."""
    if dtype.fields is None:
        return dtype.str
    return {
        "names": list(dtype.fields),
        "formats": [_described(field[0]) for field in dtype.fields.values()],
        "offsets": [field[1] for field in dtype.fields.values()],
        "itemsize": dtype.itemsize,
        "aligned": dtype.isalignedstruct,
    }


def read_archive(path: Path) -> tuple[Any, Array]:
    """Return the tree with its arrays in place, and all the bytes."""
    # Copy-on-write pages are shared like read-only ones, and need no second set of kernels.
    content = np.asarray(np.memmap(path, np.uint8, "c"))
    strings = np.empty(0, object)

    def resolve(fields: dict[str, Any]) -> Any:
        nonlocal strings
        if _ARRAY in fields:
            offset, shape, dtype = fields[_ARRAY]
            return np.frombuffer(content, np.dtype(dtype), int(np.prod(shape)), offset).reshape(shape)
        if _NUMBERED in fields:
            return strings[fields[_NUMBERED]].tolist()
        if _MAPPING in fields:
            return dict(zip(*fields[_MAPPING], strict=True))
        if _STRINGS in fields:
            strings = np.array(fields[_STRINGS], object)
        return fields.get(_TREE, fields)

    length = int.from_bytes(content[-8:].tobytes(), "little")
    try:
        return json.loads(content[-8 - length : -8].tobytes(), object_hook=resolve), content
    except (ValueError, TypeError, IndexError, RecursionError):
        raise FormatError("the file does not end in a list of its arrays", path) from None
