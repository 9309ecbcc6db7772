"""Features that reward the n-grams of an output, of up to three words, for standing in some text."""

from __future__ import annotations

import copy
import zlib
from typing import Any, NamedTuple, Self

import numpy as np

from vanda_py.features.protocol import CompiledFeature
from vanda_py.runtime.arrays import NONE, Array, Ragged, record
from vanda_py.runtime.growing import GrowingArray, GrowingTable
from vanda_py.runtime.hashing import find_slot
from vanda_py.runtime.jit import inline, kernel
from vanda_py.runtime.machine import int64

_GAIN = record(key=np.int64, gain=np.float32, line=np.int32, later=np.int32, newest=np.int32)
_NEVER = (1 << 31) - 1
_HALF_LIFE = 20.0  # After so many further lines, an n-gram's gain is halved.

# A state holds four words, so each is known by a few bits there. The key of a single word is its whole code.
_BITS = 15
_WORD = (1 << _BITS) - 1
_SEVERAL = 1 << 3 * _BITS


def code_of(word: str) -> int:
    """Return a positive number for a word. It is a hash, so that words may be learned after the search has met them."""
    return zlib.crc32(word.encode(errors="replace")) >> 1 or 1


class _Tables(NamedTuple):
    slots: Array
    entries: Array
    """One for each occurrence. A slot has an n-gram's first, which knows the `newest`. Each knows the one `later`."""
    last_line: int
    has_trigrams: bool


class Gains:
    """What each n-gram adds. `tables` stay true while more lines are added."""

    def __init__(self) -> None:
        self._entries, self._table = GrowingArray(np.empty(0, _GAIN)), GrowingTable()
        self.tables = _Tables(self._table.slots, self._entries.array, -1, False)

    def add(self, lines: Ragged, gains: Array) -> None:
        """Add lines of codes. `gains[n - 1, i]` is for the n-gram that ends at word i; there are at most 3 rows."""
        short = lines.values % _WORD + 1
        pairs = np.roll(short, 1) << _BITS | short
        keys = np.stack([lines.values, _SEVERAL | pairs, _SEVERAL | np.roll(short, 2) << 2 * _BITS | pairs])
        orders, ends = np.nonzero(lines.positions >= np.arange(len(gains))[:, None])
        entries = np.empty(len(ends), _GAIN)
        entries["key"], entries["gain"] = keys[orders, ends], gains[orders, ends]
        entries["line"] = self.tables.last_line + 1 + lines.owners[ends]
        self._entries.append(entries)
        first = self._table.reserve(len(self._entries.array), len(self.tables.entries))
        tables = _Tables(self._table.slots, self._entries.array, self.tables.last_line + lines.size, len(gains) > 2)
        _insert(tables.slots, tables.entries, first, len(self.tables.entries))
        self.tables = tables


@inline
def _has_key(entry: int, wanted: tuple[Array, int]) -> bool:
    entries, key = wanted
    return bool(entry < len(entries) and entries[entry].key == key)


@kernel
def _insert(slots: Array, entries: Array, first: int, first_new: int) -> None:
    for entry in range(first, len(entries)):
        slot = find_slot(slots, entries[entry].key, _has_key, (entries, entries[entry].key))
        if slots[slot] == NONE:
            slots[slot] = entry
        if entry >= first_new:
            oldest = entries[slots[slot]]
            entries[entry].later = _NEVER
            if slots[slot] != entry:
                entries[oldest.newest].later = entry
            oldest.newest = entry


@inline
def _gain(slots: Array, entries: Array, last_line: int, key: int) -> float:
    entry = slots[find_slot(slots, key, _has_key, (entries, key))]
    if not 0 <= entry < len(entries):
        return 0.0
    if entries[entry].newest < len(entries):
        entry = entries[entry].newest
    while entries[entry].later < len(entries):  # Lines have been added since the feature was bound.
        entry = entries[entry].later
    return entries[entry].gain * 0.5 ** ((last_line - entries[entry].line) / _HALF_LIFE)  # type: ignore[no-any-return]


class NgramGain(CompiledFeature):
    """The sum of the gains of an output's n-grams. A state has the first two words and the last two, or 0 for none."""

    binarizable, swing = True, 0.0

    def with_gains(self, gains: Gains) -> Self:
        """Return the feature for one input."""
        bound, (slots, entries, *facts) = copy.copy(self), gains.tables
        bound.tables = slots, entries, np.array(facts, np.int64)
        return bound

    def encode(self, word: str) -> int:
        return code_of(word)

    @staticmethod
    def step(tables: Any, site: Any, image: Array, children: Array) -> tuple[int, float]:
        slots, entries, facts = tables
        now, has_trigrams = facts[0], facts[1]
        first, second, before, last, total = 0, 0, 0, 0, 0.0
        for symbol in image:
            if symbol < 0:
                part = children[~symbol]
            else:
                part = (int64(symbol) % _WORD + 1) * (1 << 3 * _BITS | 1)
                total += _gain(slots, entries, now, int64(symbol))
            if not part:
                continue
            one, two = part >> 3 * _BITS, part >> 2 * _BITS & _WORD
            pair = last << _BITS | one
            if last:
                total += _gain(slots, entries, now, _SEVERAL | pair)
            if has_trigrams and before:
                total += _gain(slots, entries, now, _SEVERAL | before << 2 * _BITS | pair)
            if last and two:
                total += _gain(slots, entries, now, _SEVERAL | pair << _BITS | two)
            first, second = first or one, second or (one if first else two)
            before, last = part >> _BITS & _WORD if two else last, part & _WORD
        inner = (second << _BITS | before) * has_trigrams
        return first << 3 * _BITS | inner << _BITS | last, total
