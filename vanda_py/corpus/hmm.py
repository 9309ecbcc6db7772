"""The E-step of two HMM alignment models that are trained to agree (Liang, Taskar and Klein 2006).

A state is the position of the last aligned word, so the empty word keeps it (Och and Ney 2003).
"""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from vanda_py.runtime.arrays import Array
from vanda_py.runtime.jit import inline, kernel

REACH = 10
"""Longer jumps share the weight of this one."""

UNIT = float(1 << 28)
"""Counts are integers in these parts of 1, so their sum does not depend on how threads share the work."""

ADDED_COUNT, ADDED_EMPTY = 1e-4, 0.01
"""What smoothing adds to the count of each pair of words, and of each word with the empty one."""

EMPTY = 0.15

WITH_JUMPS = -1.0
"""In place of a tension, this asks for the HMM."""


class Tables(NamedTuple):
    """Probabilities or counts. Row 0 generates the target from the source, and row 1 the reverse."""

    lexical: Array
    """For each pair of words that meet, both directions side by side."""
    empty: Array
    jumps: Array


class Work(NamedTuple):
    """The arrays for one sentence pair. Rows are generated words, and columns the positions that they choose."""

    posteriors: Array
    emissions: Array
    forward: Array
    moves: Array
    arrivals: Array
    """`moves`, transposed."""
    before: Array
    after: Array
    """The probabilities on the two sides of the move to each word, last word first."""
    vectors: Array

    @staticmethod
    def allocate(longest: int) -> Work:
        size = longest + 4
        return Work(np.zeros((2, size, size)), *np.zeros((6, size, size)), np.zeros((4, size)))  # type: ignore[call-arg]


def jump_weights(counts: Array) -> Array:
    """Smooth the counts of jumps. The outermost stand for several distances each."""
    weights: Array = (counts + 0.1) / np.where(np.abs(np.arange(-REACH, REACH + 1)) == REACH, 4, 1)
    return weights


@inline
def _near_diagonal(work: Work, direction: int, generated: int, given: int, tension: float) -> None:
    """Posteriors of a model without transitions that prefers the diagonal, the more the higher the tension."""
    for j in range(generated):
        total = prior_total = 0.0
        for i in range(given):
            distance = tension * abs((i + 0.5) / given - (j + 0.5) / generated)
            prior = 1 / (1 + distance + distance * distance / 2)
            work.posteriors[direction, j, i] = prior * work.emissions[j, i]
            total, prior_total = total + prior * work.emissions[j, i], prior_total + prior
        total += prior_total * EMPTY / (1 - EMPTY) * work.vectors[0, j]
        for i in range(given):
            work.posteriors[direction, j, i] /= total


@inline
def _add_product(totals: Array, factors: Array, matrix: Array, rows: int, columns: int) -> None:
    """Add a vector times a matrix, four columns at a time. Up to three columns more are read and written."""
    for block in range((columns + 3) >> 2):
        i = 4 * block
        a, b, c, d = totals[i], totals[i + 1], totals[i + 2], totals[i + 3]
        for row in range(rows):
            factor = factors[row]
            a, b = a + factor * matrix[row, i], b + factor * matrix[row, i + 1]
            c, d = c + factor * matrix[row, i + 2], d + factor * matrix[row, i + 3]
        totals[i], totals[i + 1], totals[i + 2], totals[i + 3] = a, b, c, d


@inline
def _forward_backward(
    work: Work, direction: int, generated: int, given: int, jumps: Array, counting: bool, counts: Array
) -> None:
    """State k + 1 is position k, and state 0 the start. Column `given` of `moves` is the jump to the end."""
    posteriors, emissions, forward, moves, arrivals, before, after, vectors = work
    unlinked, scales, backward, sums = vectors[0], vectors[1], vectors[2], vectors[3]
    for state in range(given + 1):
        total = 0.0
        for i in range(given + 1):
            moves[state, i] = jumps[direction, min(max(i + 1 - state, -REACH), REACH) + REACH]
            total += moves[state, i]
        for i in range(given + 1):
            moves[state, i] *= (1 - EMPTY) / total
            arrivals[i, state] = moves[state, i]
        forward[0, state] = 1.0 if state == 0 else 0.0
    for j in range(generated):
        for i in range(given + 3):
            sums[i] = 0.0
        _add_product(sums, forward[j], moves, given + 1, given)
        total = forward[j + 1, 0] = forward[j, 0] * EMPTY * unlinked[j]
        for i in range(given):
            posteriors[direction, j, i] = sums[i] * emissions[j, i]
            forward[j + 1, i + 1] = posteriors[direction, j, i] + forward[j, i + 1] * EMPTY * unlinked[j]
            total += forward[j + 1, i + 1]
        scales[j] = 1 / total
        for state in range(given + 1):
            forward[j + 1, state] *= scales[j]

    likelihood = 0.0
    for state in range(given + 1):
        likelihood += forward[generated, state] * moves[state, given]
    for state in range(given + 4):
        backward[state] = moves[state, given] / likelihood if state <= given else 0.0
    for step in range(generated):
        j = generated - 1 - step
        for i in range(given):
            posteriors[direction, j, i] *= scales[j] * backward[i + 1]
            after[step, i] = emissions[j, i] * scales[j] * backward[i + 1]
        for state in range(given + 1):
            backward[state], before[state, step] = EMPTY * unlinked[j] * scales[j] * backward[state], forward[j, state]
        _add_product(backward, after[step], arrivals, given, given + 1)
    for state in range(given + 1 if counting else 0):
        for i in range(given + 3):
            sums[i] = 0.0
        _add_product(sums, before[state], after, generated, given)
        sums[given] = forward[generated, state] / likelihood
        for i in range(given + 1):
            jump = min(max(i + 1 - state, -REACH), REACH) + REACH
            counts[direction, jump] += np.int64(UNIT * sums[i] * moves[state, i])


@kernel
def expect(
    sources: tuple[Array, Array],
    targets: tuple[Array, Array],
    cells: Array,
    model: Tables,
    tension: float,
    work: Work,
    counts: Tables,
    posteriors: Array,
) -> None:
    """Add the expected counts of some pairs. `cells` gives the word pair at each (source, target) position.

    If `posteriors` is not empty, it gets both directions' posterior for each cell, and nothing is counted.
    """
    counting, stop = not len(posteriors), 0
    for pair in range(len(sources[0]) - 1):
        source, target, cell = sources[0][pair], targets[0][pair], stop
        source_length, target_length = sources[0][pair + 1] - source, targets[0][pair + 1] - target
        stop += source_length * target_length
        for direction in range(2):
            words, start = (sources[1], source) if direction else (targets[1], target)
            generated, given = (source_length, target_length) if direction else (target_length, source_length)
            row, column = (target_length, 1) if direction else (1, target_length)
            for j in range(generated):
                work.vectors[0, j] = model.empty[direction, words[start + j]]
                for i in range(given):
                    work.emissions[j, i] = model.lexical[cells[cell + j * row + i * column], direction]
            if tension == WITH_JUMPS:
                _forward_backward(work, direction, generated, given, model.jumps, counting, counts.jumps)
            else:
                _near_diagonal(work, direction, generated, given, tension)

        if not counting:
            for i in range(source_length):
                for j in range(target_length):
                    index = cell + i * target_length + j
                    posteriors[index, 0], posteriors[index, 1] = work.posteriors[0, j, i], work.posteriors[1, i, j]
            continue
        for j in range(target_length):
            work.vectors[0, j] = 1.0
        for i in range(source_length):
            unlinked = 1.0
            for j in range(target_length):
                there, back = work.posteriors[0, j, i], work.posteriors[1, i, j]
                counts.lexical[cells[cell + i * target_length + j]] += np.int64(UNIT * there * back)
                unlinked, work.vectors[0, j] = unlinked - back, work.vectors[0, j] - there
            counts.empty[1, sources[1][source + i]] += np.int64(UNIT * max(unlinked, 0.0))
        for j in range(target_length):
            counts.empty[0, targets[1][target + j]] += np.int64(UNIT * max(work.vectors[0, j], 0.0))
