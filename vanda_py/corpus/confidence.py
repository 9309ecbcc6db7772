"""How good an output is likely to be, judged by the features of its derivation."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from vanda_py.core.derivation import Derivation
from vanda_py.core.parts import Part
from vanda_py.corpus.exact_matches import EXACT_MATCH
from vanda_py.formats.tables.dialects import CDEC
from vanda_py.runtime.arrays import Array

_PENALTY, _NEWTON_STEPS = 2.0, 12


@dataclass(frozen=True, eq=False)
class Confidence(Part, kind="confidence"):
    """A logistic regression from the features for each word, and the lengths, to the output's chrF between 0 and 1."""

    names: Sequence[str]
    coefficients: Array
    """One for each name and each of `_measures`' own, then a constant."""
    bounds: Array
    """The lowest and highest value of each that calibration has seen. Beyond them nothing is known."""

    @staticmethod
    def fit(derivations: Sequence[Derivation], qualities: Sequence[float]) -> Confidence:
        """Calibrate on outputs whose quality is known. With few of them, it stays near their mean."""
        names = sorted({name for derivation in derivations for name in derivation.features})
        table = np.array([_measures(derivation, names) for derivation in derivations])
        bounds = np.array([table.min(axis=0), table.max(axis=0)])
        means, spreads = table.mean(axis=0), table.std(axis=0) + 1e-6
        table = np.column_stack([(table - means) / spreads, np.ones(len(table))])
        penalties, solution = np.append(np.full(len(means), _PENALTY), 0.1), np.zeros(len(means) + 1)
        for _ in range(_NEWTON_STEPS):
            predicted = 1 / (1 + np.exp(-table @ solution))
            curvature = table.T * (predicted * (1 - predicted)) @ table + np.diag(penalties)
            solution += np.linalg.solve(curvature, table.T @ (qualities - predicted) - penalties * solution)
        slopes = solution[:-1] / spreads * (spreads > 1e-5)
        return Confidence(names, np.append(slopes, solution[-1] - slopes @ means).round(6), bounds.round(6))

    def describe(self, derivation: Derivation, on: str, context: Any) -> dict[str, float]:
        """Return the `confidence`. A translation that people gave for this very segment has 1."""
        if derivation.features.get(EXACT_MATCH):
            return {"confidence": 1.0}
        logit = float(self.coefficients @ np.append(np.clip(_measures(derivation, self.names), *self.bounds), 1.0))
        return {"confidence": round((1 + math.tanh(logit / 2)) / 2, 3)}


def _measures(derivation: Derivation, names: Sequence[str]) -> list[float]:
    input, features = derivation.origin.input, derivation.features
    words = 1 + (len(input.words) if input.positions is None else len(set(input.positions)))
    for_each_word = [
        value / words for value in (*(features.get(name, 0.0) for name in names), len(derivation.steps), 1)
    ]
    # A few copied words are mostly names, but many mean that the model is lost.
    copied = features.get(CDEC.unknown_word.name, 0.0) / words
    return [*for_each_word, math.log(words), copied**2]
