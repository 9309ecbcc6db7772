"""N-gram statistics of many candidate outputs at once, for tuning and for minimum Bayes risk."""

from __future__ import annotations

import numpy as np

from vanda_py.runtime.arrays import Array, Ragged

BLEU_ORDER = 4


def count_ngrams(rows: Ragged) -> list[tuple[Array, Array, Array]]:
    """For each length up to BLEU's, return the (row, n-gram number, count) of each n-gram that a row has."""
    owners = rows.owners
    left = rows.offsets[1:][owners] - np.arange(len(owners))
    words = numbers = np.unique(rows.values, return_inverse=True)[1]
    starts, tables = np.arange(len(owners)), []
    for length in range(1, BLEU_ORDER + 1):
        if length > 1:
            fits = left[starts] >= length
            starts = starts[fits]
            numbers = np.unique(numbers[fits] << 32 | words[starts + length - 1], return_inverse=True)[1]
        keys, counts = np.unique(owners[starts].astype(np.int64) << 32 | numbers, return_counts=True)
        tables.append((keys >> 32, keys & 0xFFFFFFFF, counts))
    return tables


def ngram_totals(lengths: Array) -> Array:
    """Return how many n-grams of each length rows of these lengths have."""
    return np.maximum(lengths[:, None] - np.arange(BLEU_ORDER), 0)


def bleu_statistics(candidates: Ragged, references: Ragged) -> Array:
    """Return for each candidate its clipped matches, its n-gram totals and the closest reference's length."""
    size, matches = candidates.size, []
    for rows, numbers, counts in count_ngrams(Ragged.stack([candidates, references])):
        allowed, own = np.zeros(len(numbers), np.int64), rows < size
        np.maximum.at(allowed, numbers[~own], counts[~own])
        matches.append(np.bincount(rows[own], np.minimum(counts, allowed[numbers])[own], size))
    lengths = np.sort(references.lengths)
    closest = lengths[np.abs(candidates.lengths[:, None] - lengths).argmin(axis=1)]
    return np.column_stack([*matches, ngram_totals(candidates.lengths), closest])
