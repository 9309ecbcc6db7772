"""How often each pair of words is linked in a corpus. Rules' lexical weights and the stored aligner rest on it."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from vanda_py.corpus.occurrences import AlignedCorpus
from vanda_py.runtime.arrays import Array, Ragged, offsets_of
from vanda_py.runtime.jit import inline
from vanda_py.runtime.machine import int64

SOURCE_SIDE, TARGET_SIDE = range(2)


class Lexicon(NamedTuple):
    """An unlinked word counts as linked to the empty word (Koehn, Och and Marcu 2003)."""

    offsets: Array
    """With `targets` and `counts`, the sorted words that each source word is linked to, and how often."""
    targets: Array
    counts: Array
    totals: Array
    """For each side and word, all its links. The last column stands for every word that came later."""
    unlinked: Array
    """For each side and word, its links to the empty word."""
    all_unlinked: Array

    @staticmethod
    def of(corpus: AlignedCorpus) -> Lexicon:
        """Count the links."""
        pairs = Ragged(corpus.link_offsets, corpus.links).owners
        sides = (corpus.sources, corpus.source_offsets, "source"), (corpus.targets, corpus.target_offsets, "target")
        size = int(max(corpus.sources.max(initial=0), corpus.targets.max(initial=0))) + 2
        linked, unlinked = [], np.empty((2, size), np.int32)
        for side, (words, offsets, name) in enumerate(sides):
            positions = offsets[pairs] + corpus.links[name]
            linked.append(words[positions])
            unlinked[side] = np.bincount(np.delete(words, positions), minlength=size)
        totals = unlinked + np.array([np.bincount(words, minlength=size) for words in linked], np.int32)
        keys, counts = np.unique(linked[0].astype(np.int64) << 32 | linked[1], return_counts=True)
        offsets = offsets_of(np.bincount(keys >> 32, minlength=size))
        return Lexicon(offsets, keys.astype(np.int32), counts.astype(np.int32), totals, unlinked, unlinked.sum(axis=1))


@inline
def column_of(lexicon: Lexicon, word: int) -> int:
    """Return where a word's counts stand."""
    return min(int64(word), lexicon.totals.shape[1] - 1)  # type: ignore[no-any-return]


@inline
def link_count(lexicon: Lexicon, source: int, target: int) -> int:
    """Return how often two words are linked."""
    low = lexicon.offsets[column_of(lexicon, source)]
    size = lexicon.offsets[column_of(lexicon, source) + 1] - low
    while size > 1:
        low += size // 2 * (lexicon.targets[low + size // 2] <= target)
        size -= size // 2
    return int64(lexicon.counts[low] if size and lexicon.targets[low] == target else 0)  # type: ignore[no-any-return]
