"""The rounds of tuning: steps that k-best lists propose, and that decoding must confirm.

The outputs of one list hardly differ in length, so weights that look good on the lists can halve or treble
the length of real outputs. Each proposal is therefore decoded, its length is set right, and a proposal that
still loses gives way to a shorter step.
"""

from __future__ import annotations

import math
from collections.abc import Callable, Iterable, Sequence
from typing import NamedTuple

import numpy as np

from vanda_py.core.weights import weight_of
from vanda_py.errors import CycleError, progress
from vanda_py.runtime.arrays import Array
from vanda_py.runtime.progress import share
from vanda_py.search.ngram_overlap import BLEU_ORDER
from vanda_py.training.tuning.expected_bleu import log_bleu, optimize
from vanda_py.training.tuning.pool import Hypotheses, Pool

Weights = dict[str, float]
Decode = Callable[[Weights, int], Iterable[Hypotheses]]
"""Gives at most so many outputs for each sentence."""

_FIRST_STIFFNESS, _STIFFER, _SOFTER = 1e-3, 6.0, 3.0
_PROPOSALS = 3  # In one round.
_LENGTH_TRIALS, _LENGTH_TOLERANCE = 4, 0.0125
_NOISE, _LEAST_GAIN = 0.005, 0.003  # Shares of BLEU: what a step may lose, and what a round must gain.
_STALLED_ROUNDS = 2


class Trial(NamedTuple):
    """Weights, and the summed BLEU statistics of the best outputs under them."""

    weights: Weights
    totals: Array
    k: int
    """How many outputs of each sentence the pool has got."""

    @property
    def merit(self) -> float:
        """What tuning raises: ln BLEU, less a penalty for long outputs as for short ones."""
        return log_bleu(self.totals)[0] - max(0.0, math.log(self.length_ratio) - _LENGTH_TOLERANCE)

    @property
    def length_ratio(self) -> float:
        """The length of the outputs over that of the references."""
        return float(max(1, self.totals[BLEU_ORDER]) / self.totals[-1])

    @property
    def bleu(self) -> float:
        """BLEU in the grammar's words."""
        from sacrebleu.metrics.bleu import BLEU

        counts = self.totals.round().astype(int).tolist()
        matches, ngrams = counts[:BLEU_ORDER], counts[BLEU_ORDER:-1]
        return BLEU.compute_bleu(matches, ngrams, ngrams[0], counts[-1], "exp").score


class Ascent:
    """One run of tuning. `word_penalty` is the name of the feature that counts words, and its value for one."""

    def __init__(
        self,
        decode: Decode,
        pool: Pool,
        word_penalty: tuple[str, float] | None,
        fixed: Sequence[str],
        rescored: Sequence[str],
    ) -> None:
        self._decode, self._pool, self._word_penalty = decode, pool, word_penalty
        self._fixed, self._rescored = ([pool.names.ids[name] for name in names] for names in (fixed, rescored))
        self._stiffness = _FIRST_STIFFNESS
        self._length_slope: float | None = None
        """How fast the logarithm of the length grows with the score of a word."""

    def run(self, start: Weights, rounds: int, k: int) -> Weights:
        """Return the best weights of at most so many rounds."""
        best = current = self._try(start)
        _report(0, best)
        if rounds:
            best = current = self._with_right_length(current)
        stalled = 0
        for number in range(1, rounds + 1):
            with share((number - 1) / rounds, number / rounds):
                if current.k < k:
                    current = self._try(current.weights, k)
                current = self._step(current, start, k if number < rounds else 1)
            _report(number, current)
            stalled = stalled + 1 if current.merit < best.merit + _LEAST_GAIN else 0
            best = current if current.merit >= best.merit else best
            if stalled == _STALLED_ROUNDS:
                break
        return best.weights

    def _try(self, weights: Weights, k: int = 1) -> Trial:
        """Decode, and keep the outputs for later proposals."""
        totals = np.zeros(2 * BLEU_ORDER + 1)
        for sentence, hypotheses in enumerate(self._decode(weights, k)):
            self._pool.add(sentence, hypotheses)
            totals += hypotheses.statistics[0]
        return Trial(weights, totals, k)

    def _vector(self, weights: Weights) -> Array:
        return np.array([weight_of(weights, name) for name in self._pool.names.names])

    def _step(self, current: Trial, prior: Weights, k: int) -> Trial:
        """Return the first proposal that decoding confirms, or else the weights as they are."""
        for _ in range(_PROPOSALS):
            vectors = self._vector(current.weights), self._vector(prior)
            proposal = optimize(self._pool.lists(), *vectors, self._fixed, self._rescored, self._stiffness)
            try:
                trial = self._try(dict(zip(self._pool.names.names, proposal.round(6).tolist(), strict=True)), k)
            except CycleError:  # These weights make a cycle pay.
                pass
            else:
                trial = self._with_right_length(trial)
                if trial.merit >= current.merit - _NOISE:
                    self._stiffness /= _SOFTER
                    return trial
            self._stiffness *= _STIFFER
        return current

    def _with_right_length(self, trial: Trial) -> Trial:
        """Move the word penalty by the secant method, until the outputs are as long as the references."""
        if self._word_penalty is None:
            return trial
        (name, per_word), best = self._word_penalty, trial
        scale = float(np.linalg.norm(np.delete(self._vector(trial.weights), self._fixed))) or 1.0
        for _ in range(_LENGTH_TRIALS):
            excess = math.log(trial.length_ratio)
            if abs(excess) <= _LENGTH_TOLERANCE:
                break
            # The bound keeps a slope that was measured on a flat stretch from leading far astray.
            bonus = float(np.clip(-excess / (self._length_slope or 3 / scale), -scale / 8, scale / 8))
            try:
                trial = self._try(trial.weights | {name: round(trial.weights[name] + bonus / per_word, 6)})
            except CycleError:
                break
            slope = (math.log(trial.length_ratio) - excess) / bonus
            self._length_slope = slope if slope > 0 else self._length_slope
            best = trial if trial.merit > best.merit else best
        return best


def _report(number: int, trial: Trial) -> None:
    progress.info(f"tuning, round {number}: BLEU {trial.bleu:.2f}, length ratio {trial.length_ratio:.3f}")
