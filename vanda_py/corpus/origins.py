"""Finds the corpus lines that a rule came from."""

from __future__ import annotations

import functools
from collections.abc import Iterator

import numpy as np

from vanda_py.corpus.occurrences import FINGERPRINT, AlignedCorpus, Spelling, fingerprint, occurrences_in, spell
from vanda_py.runtime.arrays import Array
from vanda_py.runtime.jit import kernel

_PAIRS_AT_ONCE = 16


def pairs_with_rule(corpus: AlignedCorpus, home: AlignedCorpus, occurrence: Array) -> Iterator[int]:
    """Yield the pairs of a corpus that have the rule of the one occurrence, which is in the corpus `home`."""
    spelling, wanted = Spelling.allocate(), _rule_keys(home, occurrence)[0]
    source_length, target_length, _ = _spell_first(home, occurrence, spelling)
    sides = (
        (corpus.source_offsets, corpus.sources, spelling.source[:source_length]),
        (corpus.target_offsets, corpus.targets, spelling.target[:target_length]),
    )
    having = (
        offsets.searchsorted(np.flatnonzero(words == word), "right") - 1
        for offsets, words, symbols in sides
        for word in symbols[symbols >= 0]
    )
    candidates = functools.reduce(np.intersect1d, having)
    for first in range(0, len(candidates), _PAIRS_AT_ONCE):
        found = occurrences_in(corpus, candidates[first : first + _PAIRS_AT_ONCE])
        yield from np.unique(found["pair"][_rule_keys(corpus, found) == wanted]).tolist()


@kernel
def _spell_first(corpus: AlignedCorpus, occurrences: Array, spelling: Spelling) -> tuple[int, int, int]:
    return spell(corpus, occurrences[0], spelling)


def _rule_keys(corpus: AlignedCorpus, occurrences: Array) -> Array:
    prints = np.empty(len(occurrences), FINGERPRINT)
    fingerprint(corpus, occurrences, Spelling.allocate(), prints)
    return prints["rule"]
