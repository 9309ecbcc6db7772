"""Features that reward the words of an output, and its pairs of neighbours, for standing in some text."""

from __future__ import annotations

import copy
import zlib
from typing import Any, NamedTuple, Self

import numpy as np

from vanda_py.features.protocol import CompiledFeature
from vanda_py.runtime.arrays import NONE, Array, record
from vanda_py.runtime.growing import GrowingArray, GrowingTable
from vanda_py.runtime.hashing import find_slot
from vanda_py.runtime.jit import inline, kernel
from vanda_py.runtime.machine import int64

_GAIN = record(key=np.int64, gain=np.float64)
_LAST = (1 << 32) - 1


def code_of(word: str) -> int:
    """Return a positive number for a word. It is a hash, so that words may be learned after the search has met them."""
    return zlib.crc32(word.encode(errors="replace")) >> 1 or 1


class _Tables(NamedTuple):
    slots: Array
    entries: Array
    """Keyed by `earlier word << 32 | word`, with 0 for no earlier word."""


class Gains:
    """What each n-gram adds. It keeps its first gain, so `tables` stay true while more are added."""

    def __init__(self) -> None:
        self._entries, self._table = GrowingArray(np.empty(0, _GAIN)), GrowingTable()
        self.tables = _Tables(self._table.slots, self._entries.array)

    def add(self, earlier: Array, words: Array, gains: Array) -> None:
        """Add n-grams by the codes of their words."""
        entries = np.empty(len(words), _GAIN)
        entries["key"], entries["gain"] = earlier.astype(np.int64) << 32 | words, gains
        self._entries.append(entries)
        first = self._table.reserve(len(self._entries.array), len(self.tables.entries))
        _insert(tables := _Tables(self._table.slots, self._entries.array), first)
        self.tables = tables


@inline
def _has_key(entry: int, wanted: tuple[Array, int]) -> bool:
    entries, key = wanted
    return bool(entry < len(entries) and entries[entry].key == key)


@kernel
def _insert(tables: _Tables, first: int) -> None:
    for entry in range(first, len(tables.entries)):
        key = tables.entries[entry].key
        slot = find_slot(tables.slots, key, _has_key, (tables.entries, key))
        if tables.slots[slot] == NONE:
            tables.slots[slot] = entry


@inline
def _gain(slots: Array, entries: Array, key: int) -> float:
    entry = slots[find_slot(slots, key, _has_key, (entries, key))]
    return entries[entry].gain if 0 <= entry < len(entries) else 0.0  # type: ignore[no-any-return]


class NgramGain(CompiledFeature):
    """The sum of the gains of an output's n-grams. A state is `first word << 32 | last word`."""

    binarizable, swing = True, 0.0

    def with_gains(self, gains: Gains) -> Self:
        """Return the feature for one input."""
        bound = copy.copy(self)
        bound.tables = tuple(gains.tables)
        return bound

    def encode(self, word: str) -> int:
        return code_of(word)

    @staticmethod
    def step(tables: Any, site: Any, image: Array, children: Array) -> tuple[int, float]:
        slots, entries = tables
        first, last, total = 0, 0, 0.0
        for symbol in image:
            part = children[~symbol] if symbol < 0 else int64(symbol) << 32 | symbol
            if symbol > 0:
                total += _gain(slots, entries, int64(symbol))
            if part and last:
                total += _gain(slots, entries, last << 32 | part >> 32)
            if part:
                first, last = first or part >> 32, part & _LAST
        return first << 32 | last, total
