"""The occurrences of rules in learned pairs, chained by source side from the newest to the oldest."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from vanda_py.corpus.index import mark_prefixes
from vanda_py.corpus.occurrences import (
    FINGERPRINT,
    OCCURRENCE,
    AlignedCorpus,
    Spelling,
    fingerprint,
    occurrences_in,
    spell_source,
)
from vanda_py.runtime.arrays import NONE, Array, record
from vanda_py.runtime.growing import GrowingArray, GrowingTable
from vanda_py.runtime.hashing import find_slot
from vanda_py.runtime.jit import inline, kernel

_LINK = record(source=np.uint64, rule=np.uint64, earlier=np.int64)
_BITMAP_BYTES = 1 << 22


class Chains(NamedTuple):
    """What kernels see of the learned rules."""

    corpus: AlignedCorpus
    occurrences: Array
    links: Array
    """For each occurrence, the keys of its side and rule, and the occurrence of the same side before it."""
    slots: Array
    """A hash table of the newest occurrence of each side."""


class LearnedRules:
    """Grows by some pairs at a time. The caller keeps threads apart."""

    def __init__(self) -> None:
        self._corpus = [GrowingArray(array) for array in AlignedCorpus.empty()]
        self._occurrences, self._links = GrowingArray(np.empty(0, OCCURRENCE)), GrowingArray(np.empty(0, _LINK))
        self._table = GrowingTable()
        self.bitmap = np.zeros(1, np.uint8)
        """Of the sides and their prefixes. It may be read at any time."""
        self.chains = self._chains()

    def _chains(self) -> Chains:
        corpus = AlignedCorpus(*(each.array for each in self._corpus))
        return Chains(corpus, self._occurrences.array, self._links.array, self._table.slots)

    def add(self, pairs: AlignedCorpus) -> None:
        """Add the rules of some pairs."""
        known_pairs, known = len(self.chains.corpus.source_offsets) - 1, len(self.chains.links)
        occurrences = occurrences_in(pairs, np.arange(len(pairs.source_offsets) - 1))
        prints, links = np.empty(len(occurrences), FINGERPRINT), np.empty(len(occurrences), _LINK)
        fingerprint(pairs, occurrences, Spelling.allocate(), prints)
        links["source"], links["rule"] = prints["source"], prints["rule"]
        occurrences["pair"] += known_pairs
        _append_pairs(self._corpus, pairs)
        self._occurrences.append(occurrences)
        self._links.append(links)
        first = self._table.reserve(len(self._links.array), known)
        bitmap = self.bitmap if known else np.zeros(_BITMAP_BYTES, np.uint8)
        self.chains = self._chains()
        _chain(self.chains, first, bitmap, Spelling.allocate())
        self.bitmap = bitmap


def _append_pairs(corpus: Sequence[GrowingArray], pairs: AlignedCorpus) -> None:
    for first in range(0, len(corpus), 2):
        offsets, values = corpus[first : first + 2]
        offsets.append(pairs[first][1:] + len(values.array))
        values.append(pairs[first + 1])


@inline
def _has_side(occurrence: int, wanted: tuple[Array, Any]) -> bool:
    links, key = wanted
    return bool(links[occurrence].source == key)


@inline
def _slot_of(chains: Chains, key: Any) -> int:
    return find_slot(chains.slots, np.int64(key), _has_side, (chains.links, key))  # type: ignore[arg-type]


@inline
def newest_occurrence(chains: Chains, key: Any) -> int:
    """Return the newest occurrence of a source side, or NONE."""
    return np.int64(chains.slots[_slot_of(chains, key)] if len(chains.links) else NONE)  # type: ignore[return-value]


@kernel
def _chain(chains: Chains, first: int, bitmap: Array, spelling: Spelling) -> None:
    for occurrence in range(first, len(chains.links)):
        slot = _slot_of(chains, chains.links[occurrence].source)
        chains.links[occurrence].earlier, chains.slots[slot] = chains.slots[slot], occurrence
        mark_prefixes(bitmap, spelling.source, spell_source(chains.corpus, chains.occurrences[occurrence], spelling))
