"""Makes arrays that are seldom read small: differences for rising numbers, a dictionary for the rest, and zlib."""

from __future__ import annotations

import zlib
from typing import Any

import numpy as np

from vanda_py.runtime.arrays import Array


def pack(values: Array) -> dict[str, Any]:
    """Return a one-dimensional array as JSON values and smaller arrays."""
    if values.dtype.kind == "i" and len(values) and np.abs(steps := np.diff(values)).max(initial=0) < 1 << 7:
        return {"first": values[:1].copy(), "steps": _compressed(steps.astype(np.int8))}
    codes = np.zeros(len(values), np.int64)
    for column in [values[name] for name in values.dtype.names] if values.dtype.names else [values]:
        bits = np.ascontiguousarray(column).view(f"u{column.dtype.itemsize}")
        distinct, numbers = np.unique(bits, return_inverse=True)
        codes = codes * len(distinct) + numbers
    _, firsts, numbers = np.unique(codes, return_index=True, return_inverse=True)
    return {"distinct": values.take(firsts), "numbers": _compressed(numbers.astype(np.min_scalar_type(len(firsts))))}


def unpack(packed: Array | dict[str, Any]) -> Array:
    """Undo `pack`. An array that was never packed comes back as it is."""
    if not isinstance(packed, dict):
        return packed
    if "steps" in packed:
        return np.append(packed["first"], _expanded(*packed["steps"])).cumsum(dtype=packed["first"].dtype)
    return packed["distinct"].take(_expanded(*packed["numbers"]))  # type: ignore[no-any-return]


def _compressed(numbers: Array) -> tuple[Array, str]:
    """The high bytes of all numbers stand together, where they compress well."""
    planes = numbers.view(np.uint8).reshape(-1, numbers.itemsize).T
    return np.frombuffer(zlib.compress(planes.tobytes(), 1), np.uint8), numbers.dtype.str


def _expanded(compressed: Array, dtype: str) -> Array:
    planes = np.frombuffer(zlib.decompress(compressed.data), np.uint8).reshape(np.dtype(dtype).itemsize, -1)
    return np.ascontiguousarray(planes.T).view(dtype).ravel()
