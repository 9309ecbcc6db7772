"""Minimum Bayes risk by expected n-gram counts (DeNero, Chiang and Knight 2009), in time linear in the list."""

from __future__ import annotations

import numpy as np

from vanda_py.core.derivation import Derivation, steps_of
from vanda_py.core.forest import Forest
from vanda_py.core.vocabulary import Vocabulary
from vanda_py.search.kbest import k_best
from vanda_py.search.ngram_overlap import count_ngrams, ngram_totals


def minimum_risk(forest: Forest, k: int = 100, *, scale: float = 1.0, on: str | None = None) -> list[Derivation]:
    """Return the `k` best distinct outputs, ordered by their BLEU against what the model expects.

    An output's probability is proportional to `exp(scale * score)` of its best derivation.
    """
    on = on or forest.grammar.other_than(forest.source)
    return rank_by_risk(list(k_best(forest, k, unique=True, on=on)), on, scale)


def rank_by_risk(derivations: list[Derivation], on: str, scale: float = 1.0) -> list[Derivation]:
    """Order derivations of one forest as `minimum_risk` does."""
    if not derivations:
        return []
    scores = scale * np.array([derivation.score for derivation in derivations])
    probabilities = np.exp(scores - scores.max())
    probabilities /= probabilities.sum()
    outputs = derivations[0].origin.words(steps_of(derivations), on, Vocabulary())
    matches = []
    for rows, numbers, counts in count_ngrams(outputs):
        expected = np.bincount(numbers, probabilities[rows] * counts)
        matches.append(np.bincount(rows, np.minimum(counts, expected[numbers]), outputs.size))
    precisions = np.log((np.column_stack(matches) + 0.1) / (ngram_totals(outputs.lengths) + 0.1))
    brevity = np.minimum(0, 1 - probabilities @ outputs.lengths / np.maximum(outputs.lengths, 0.1))
    return [derivations[index] for index in np.argsort(-precisions.mean(axis=1) - brevity, kind="stable")]
