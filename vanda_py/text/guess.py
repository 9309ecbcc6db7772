"""Answers a yes-or-no question about a sentence from its clues, by logistic regression."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence

import numpy as np

from vanda_py.runtime.arrays import Array, Ragged

Weights = Mapping[str, float]

_BIAS = ""
_LEAST_COUNT, _PENALTY, _LEAST_WEIGHT = 2, 1.0, 0.05
_SETTLED = 0.97  # With this share of one answer, clues would only add noise.


def guess(weights: Weights, clues: Iterable[str]) -> bool:
    """Return the likelier answer."""
    return weights[_BIAS] + sum(weights.get(clue, 0.0) for clue in clues) > 0


def always(answer: bool) -> Weights:
    """Return the weights that give one answer."""
    return {_BIAS: 1.0 if answer else -1.0}


def learn_weights(examples: Sequence[tuple[Sequence[str], bool]]) -> Weights:
    """Return the weights that fit some clues and their answers."""
    answers = np.array([answer for _, answer in examples], float)
    if max(answers.mean(), 1 - answers.mean()) >= _SETTLED:
        return always(bool(answers.mean() > 0.5))
    from scipy.optimize import minimize

    counts = Counter(clue for clues, _ in examples for clue in clues)
    numbers = {name: number for number, name in enumerate([_BIAS, *(c for c in counts if counts[c] >= _LEAST_COUNT)])}
    rows = Ragged.from_rows([[0, *(numbers[clue] for clue in clues if clue in numbers)] for clues, _ in examples])
    owners = rows.owners

    def loss(weights: Array) -> tuple[float, Array]:
        logits = np.bincount(owners, weights[rows.values])
        errors = 0.5 + 0.5 * np.tanh(logits / 2) - answers
        value = (np.logaddexp(0, logits) - answers * logits).sum() + _PENALTY * (weights * weights).sum() / 2
        return value, np.bincount(rows.values, errors[owners], len(weights)) + _PENALTY * weights

    fitted = minimize(loss, np.zeros(len(numbers)), jac=True, method="L-BFGS-B", options={"maxiter": 60}).x
    weights = zip(numbers, fitted.round(2).tolist(), strict=True)
    return {name: weight for name, weight in weights if abs(weight) >= _LEAST_WEIGHT or name == _BIAS}
