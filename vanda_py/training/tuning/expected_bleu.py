"""Finds the weights under which k-best lists have the highest expected BLEU (Smith and Eisner 2006).

The objective is smooth and the search has no randomness, so equal lists give equal weights.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from vanda_py.runtime.arrays import Array
from vanda_py.runtime.jit import kernel
from vanda_py.search.ngram_overlap import BLEU_ORDER

_PENALTY = 0.2  # Divided by the number of sentences.
_STEPS = 40
_BREVITY = 2.0  # BLEU itself hardly minds a short output, because precision gains what the brevity penalty takes.
_HISTORY = 10


class Lists(NamedTuple):
    """The hypotheses of all sentences."""

    sentences: Array
    """Where each sentence's hypotheses start."""
    offsets: Array
    names: Array
    values: Array
    """With `offsets` and `names`, each hypothesis' features."""
    statistics: Array


def log_bleu(totals: Array) -> tuple[float, Array]:
    """Return ln BLEU for summed statistics, and its gradient. The brevity penalty is steeper, with a round corner."""
    matches, counts = totals[:BLEU_ORDER] + 0.01, totals[BLEU_ORDER:-1] + 0.01
    shortfall, sharpness = totals[-1] / counts[0] - 1, 300
    slope = _BREVITY * (0.5 + 0.5 * np.tanh(sharpness * shortfall / 2))
    gradient = np.concatenate([1 / matches / BLEU_ORDER, -1 / counts / BLEU_ORDER, [-slope / counts[0]]])
    gradient[BLEU_ORDER] += slope * totals[-1] / counts[0] ** 2
    brevity = _BREVITY * np.logaddexp(0, sharpness * shortfall) / sharpness
    return np.log(matches / counts).mean() - brevity, gradient


def optimize(
    lists: Lists,
    start: Array,
    prior: Array,
    fixed: Sequence[int] = (),
    rescored: Sequence[int] = (),
    stiffness: float = 0.0,
) -> Array:
    """Return better weights than `start`. A penalty on the distance from `prior` keeps rare features modest.

    The weights at the positions `fixed` stay as they are. The search that makes the lists does not see the
    features at `rescored`, so the other weights must also rank well without them. The lists say little
    about weights far from those that made them, so `stiffness` holds the result near `start`.
    """
    probabilities = np.empty(len(lists.statistics))
    expected = np.empty((len(lists.sentences) - 1, lists.statistics.shape[1]))
    penalty = _PENALTY / len(expected)
    masks = np.ones((1 + bool(rescored), len(start)))
    masks[1:, list(rescored)] = 0

    def loss(weights: Array) -> tuple[float, Array]:
        away, step = weights - prior, weights - start
        total = (penalty * (away * away).sum() + stiffness * (step * step).sum()) / 2
        gradient = penalty * away + stiffness * step
        for mask in masks:
            _expect(lists, weights * mask, probabilities, expected)
            value, by_statistic = log_bleu(expected.sum(axis=0))
            own = np.zeros(len(weights))
            _differentiate(lists, probabilities, expected, by_statistic, own)
            total, gradient = total - value, gradient - own * mask
        gradient[list(fixed)] = 0
        return total, gradient

    return _minimize(loss, start)


def _minimize(loss: Callable[[Array], tuple[float, Array]], point: Array) -> Array:
    """L-BFGS with backtracking."""
    value, gradient = loss(point)
    history: list[tuple[Array, Array]] = []
    for _ in range(_STEPS):
        direction, shares = -gradient, []
        for step, change in reversed(history):
            shares.append((step * direction).sum() / (step * change).sum())
            direction = direction - shares[-1] * change
        step, change = history[-1] if history else (gradient, gradient * (np.abs(gradient).max(initial=0) * 5))
        direction = direction * (step * change).sum() / max((change * change).sum(), 1e-300)
        for (step, change), share in zip(history, reversed(shares), strict=True):
            direction = direction + (share - (change * direction).sum() / (step * change).sum()) * step
        for _ in range(20):
            new_value, new_gradient = loss(point + direction)
            if new_value < value + 1e-4 * (gradient * direction).sum():
                break
            direction = direction / 3
        else:
            break
        if (direction * (new_gradient - gradient)).sum() > 0:
            history = [*history[1 - _HISTORY :], (direction, new_gradient - gradient)]
        point, value, gradient = point + direction, new_value, new_gradient
    return point


@kernel
def _expect(lists: Lists, weights: Array, probabilities: Array, expected: Array) -> None:
    for sentence in range(len(expected)):
        hypotheses, best, total = range(lists.sentences[sentence], lists.sentences[sentence + 1]), -np.inf, 0.0
        for hypothesis in hypotheses:
            score = 0.0
            for entry in range(lists.offsets[hypothesis], lists.offsets[hypothesis + 1]):
                score += weights[lists.names[entry]] * lists.values[entry]
            probabilities[hypothesis], best = score, max(best, score)
        for hypothesis in hypotheses:
            probabilities[hypothesis] = np.exp(probabilities[hypothesis] - best)
            total += probabilities[hypothesis]
        for column in range(expected.shape[1]):
            expected[sentence, column] = 0.0
        for hypothesis in hypotheses:
            probabilities[hypothesis] /= total
            for column in range(expected.shape[1] if probabilities[hypothesis] > 1e-9 else 0):
                expected[sentence, column] += probabilities[hypothesis] * lists.statistics[hypothesis, column]


@kernel
def _differentiate(lists: Lists, probabilities: Array, expected: Array, by_statistic: Array, gradient: Array) -> None:
    for sentence in range(len(expected)):
        for hypothesis in range(lists.sentences[sentence], lists.sentences[sentence + 1]):
            if probabilities[hypothesis] > 1e-9:
                advantage = 0.0
                for column in range(len(by_statistic)):
                    advantage += by_statistic[column] * (
                        lists.statistics[hypothesis, column] - expected[sentence, column]
                    )
                for entry in range(lists.offsets[hypothesis], lists.offsets[hypothesis + 1]):
                    gradient[lists.names[entry]] += probabilities[hypothesis] * advantage * lists.values[entry]
