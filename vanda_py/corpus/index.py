"""All the rules of a corpus in eight bytes each: where one occurs, and how often it and its sides do.

Rules are sorted by the key of their source side, a 64-bit hash. An entry holds a few bits of that key, and a match
is confirmed by spelling the side from the corpus. A bitmap of the keys of proper prefixes ends fruitless searches.
"""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from vanda_py.corpus.occurrences import (
    EMPTY_KEY,
    OCCURRENCE,
    AlignedCorpus,
    Spelling,
    extend_key,
    key_of,
    spell_source,
)
from vanda_py.corpus.rule_features import COUNTS
from vanda_py.errors import LimitError
from vanda_py.runtime.arrays import NONE, Array, copy_records, offsets_of, record
from vanda_py.runtime.grouping import group
from vanda_py.runtime.jit import inline, kernel
from vanda_py.runtime.machine import int64

_COUNTS = record(**dict.fromkeys(COUNTS, np.int32))
_ENTRIES_A_BUCKET, _SIDES_A_BYTE, _MOST_KEY_BITS = 8, 2, 12


class Index(NamedTuple):
    """From its lowest bit, an entry has `key_bits` of the key, whether it is its side's first, and a number.

    That number is `(pair * len(shapes) + shape) * len(counts) + row of counts`.
    """

    entries: Array
    buckets: Array
    """Where the entries start whose keys fall into each of some equal ranges."""
    prefixes: Array
    shapes: Array
    """The distinct occurrences, whatever their pair."""
    counts: Array
    key_bits: int


def build_index(corpus: AlignedCorpus, batches: Sequence[Array]) -> Index:
    """Index counted rules, which are in the order of their source sides' keys."""

    def column(name: str) -> Array:
        return np.concatenate([batch[name] for batch in batches])

    occurrences, keys = column("occurrence"), column("source")
    pairs, occurrences["pair"] = occurrences["pair"].astype(np.int64), 0
    shape_numbers, shapes = _distinct([occurrences[name] for name in OCCURRENCE.names or ()], OCCURRENCE)
    count_numbers, counts = _distinct([column(name) for name in COUNTS], _COUNTS)
    key_bits = min(_MOST_KEY_BITS, 62 - (len(corpus.source_offsets) * len(shapes) * len(counts)).bit_length())
    if key_bits < 0:
        raise LimitError("the corpus has too many rules for one index; keep fewer (--max-rules)")
    is_first = np.append(True, keys[1:] != keys[:-1])[: len(keys)]
    entries = ((pairs * len(shapes) + shape_numbers) * len(counts) + count_numbers) << 1 | is_first
    entries = entries << key_bits | keys.view(np.int64) & (1 << key_bits) - 1
    bucket_count = 1 + len(keys) // _ENTRIES_A_BUCKET
    sizes = np.bincount(((keys >> np.uint64(32)).view(np.int64) * bucket_count) >> 32, minlength=bucket_count)
    prefixes = np.zeros(1 + is_first.sum() // _SIDES_A_BYTE, np.uint8)
    index = Index(entries, offsets_of(sizes).astype(np.int32), prefixes, shapes, counts, key_bits)
    _mark_all_prefixes(index, corpus, np.empty(1, OCCURRENCE), Spelling.allocate())
    return index


def _distinct(columns: Sequence[Array], dtype: np.dtype[Any]) -> tuple[Array, Array]:
    """Number the distinct rows of some columns. Return the number of each row, and those rows as records."""
    codes = np.zeros(len(columns[0]), np.int64)
    for column in columns:
        size = int(column.max(initial=0)) + 1
        if int(codes.max(initial=0)) * size >= 1 << 62:
            codes = group(codes, 1 << 16)[0].astype(np.int64)
        codes = codes * size + column
    numbers, firsts = group(codes, 1 << 16)
    rows = np.zeros(len(firsts), dtype)
    for name, column in zip(dtype.names or (), columns, strict=True):
        rows[name] = column[firsts]
    return numbers, copy_records(rows)


@inline
def _scaled(key: Any, size: int) -> int:
    """Map keys evenly, and in their order, to the numbers below `size`."""
    return int64(key >> np.uint64(32)) * size >> 32  # type: ignore[no-any-return]


@inline
def mark(bitmap: Array, key: Any) -> None:
    """Note a key in a bitmap."""
    bitmap[_scaled(key, len(bitmap))] |= 1 << (int64(key >> np.uint64(29)) & 7)


@inline
def is_marked(bitmap: Array, key: Any) -> bool:
    """Say whether a key may have been noted."""
    return bool(bitmap[_scaled(key, len(bitmap))] >> (int64(key >> np.uint64(29)) & 7) & 1)


@inline
def mark_prefixes(bitmap: Array, symbols: Array, length: int) -> None:
    """Note the keys of a side's first symbol, of its first two, and so on up to `length`."""
    key = EMPTY_KEY
    for position in range(length):
        key = extend_key(key, int64(symbols[position]))
        mark(bitmap, key)


@inline
def is_first(index: Index, entry: int) -> bool:
    """Say whether an entry is the first of its source side."""
    return bool(index.entries[entry] >> index.key_bits & 1)


@inline
def unpack(index: Index, entry: int, occurrences: Array, place: int) -> Any:
    """Write an entry's occurrence to a place, and return its counts."""
    rest, row = divmod(index.entries[entry] >> (index.key_bits + 1), len(index.counts))
    pair, shape = divmod(rest, len(index.shapes))
    occurrences[place] = index.shapes[shape]
    occurrences[place].pair = pair
    return index.counts[row]


@kernel
def write_occurrence(index: Index, entry: int, occurrences: Array) -> None:
    """Write an entry's occurrence to the first place."""
    unpack(index, entry, occurrences, int64(0))


@inline
def next_candidate(index: Index, key: Any, after: int) -> int:
    """Return the next entry that starts a side which may have this key, or NONE."""
    bucket, mask = _scaled(key, len(index.buckets) - 1), (2 << index.key_bits) - 1
    wanted = int64(key) & mask | 1 << index.key_bits
    for entry in range(max(after + 1, index.buckets[bucket]), index.buckets[bucket + 1]):
        if index.entries[entry] & mask == wanted:
            return entry
    return NONE


@inline
def _key_at(index: Index, corpus: AlignedCorpus, entry: int, occurrences: Array, spelling: Spelling) -> Any:
    unpack(index, entry, occurrences, int64(0))
    return key_of(spelling.source, spell_source(corpus, occurrences[0], spelling))


@inline
def find_side(index: Index, corpus: AlignedCorpus, key: Any, occurrences: Array, spelling: Spelling) -> tuple[int, int]:
    """Return the range of the entries whose source side has a key."""
    first = next_candidate(index, key, int64(NONE))
    while first != NONE and _key_at(index, corpus, first, occurrences, spelling) != key:
        first = next_candidate(index, key, first)
    stop = first + (first != NONE)
    while first != NONE and stop < len(index.entries) and not is_first(index, stop):
        stop += 1
    return first, stop


@kernel
def list_sides(index: Index, corpus: AlignedCorpus, occurrences: Array, spelling: Spelling, keys: Array) -> int:
    """Write the key of each source side, and return their number."""
    count = 0
    for entry in range(len(index.entries)):
        if is_first(index, entry):
            keys[count] = _key_at(index, corpus, entry, occurrences, spelling)
            count += 1
    return count


@kernel
def _mark_all_prefixes(index: Index, corpus: AlignedCorpus, occurrences: Array, spelling: Spelling) -> None:
    for entry in range(len(index.entries)):
        if is_first(index, entry):
            unpack(index, entry, occurrences, int64(0))
            mark_prefixes(index.prefixes, spelling.source, spell_source(corpus, occurrences[0], spelling) - 1)
