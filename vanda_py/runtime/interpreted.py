"""Lets kernels run as plain Python under `NUMBA_DISABLE_JIT=1`, so that a debugger can step through them.

They then need two things that compiled code has: the fields of a record are its attributes, and a number
that is read from an array has 64 bits.
"""

from __future__ import annotations

import ctypes
import functools
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np

from vanda_py.runtime.arrays import Array

PROTOTYPE = ctypes.CFUNCTYPE(ctypes.c_double, ctypes.c_int64, ctypes.c_int64)
"""That of the functions which kernels call by address."""


class _Record:
    def __init__(self, fields: np.void) -> None:
        vars(self)["fields"] = fields

    def __getattr__(self, name: str) -> Any:
        return _lent(self.fields[name])

    def __setattr__(self, name: str, value: Any) -> None:
        self.fields[name] = value

    def __repr__(self) -> str:
        return repr(dict(zip(self.fields.dtype.names, self.fields.tolist(), strict=True)))


class _Array(np.ndarray[Any, Any]):
    def __getitem__(self, index: Any) -> Any:
        return _lent(super().__getitem__(index))

    def __setitem__(self, index: Any, value: Any) -> None:
        super().__setitem__(index, value.fields if isinstance(value, _Record) else value)

    def __iter__(self) -> Iterator[Any]:
        return map(self.__getitem__, range(len(self)))


def _lent(value: Any) -> Any:
    """Return a value as a kernel sees it."""
    match value:
        case np.ndarray():
            return value.view(_Array)
        case np.void():
            return _Record(value)
        case np.integer() if value.itemsize < 8:
            return np.int64(value)
        case np.floating():
            return np.float64(value)
        case tuple():
            return getattr(value, "_make", tuple)(map(_lent, value))
    return value


def interpreted(function: Callable[..., Any]) -> Callable[..., Any]:
    """Return a kernel that Python runs. As in machine code, arithmetic overflows in silence."""

    @functools.wraps(function)
    def run(*arguments: Any) -> Any:
        with np.errstate(all="ignore"):
            return function(*map(_lent, arguments))

    return run


class Callback:
    """A Python function with an address."""

    def __init__(self, function: Callable[[int, int], float]) -> None:
        self._pointer = PROTOTYPE(function)
        self.address = ctypes.cast(self._pointer, ctypes.c_void_p).value


def array_at(template: Array, address: int, length: int) -> Any:
    """Return the array at an address, with the element type of `template`."""
    memory = (ctypes.c_char * (int(length) * template.itemsize)).from_address(int(address))
    return _lent(np.frombuffer(memoryview(memory), template.dtype))
