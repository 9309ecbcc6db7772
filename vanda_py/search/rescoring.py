"""Reranks a list of derivations by features that need the whole output, such as a neural model's."""

from __future__ import annotations

import copy
from abc import ABC, abstractmethod
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Protocol, runtime_checkable

import numpy as np
from numpy.typing import ArrayLike

from vanda_py.core.derivation import Derivation
from vanda_py.core.forest import GOAL_RULE
from vanda_py.core.parts import Part
from vanda_py.core.weights import weight_of
from vanda_py.errors import VandaError
from vanda_py.runtime.arrays import Array


class Rescorer(Part, ABC):
    """Gives complete derivations further features. Threads may call one at the same time."""

    names: Sequence[str]
    """The features, in the order of the columns of `values`."""

    @abstractmethod
    def values(self, derivations: Sequence[Derivation], on: str, context: Any) -> ArrayLike:
        """Return a row of values for each derivation of one input. `on` is the interpretation of the output."""


@runtime_checkable
class Scorer(Protocol):
    """A trained add-on with features for the search and for the list of outputs. To be saved, it must be a `Part`."""

    @property
    def list_size(self) -> int:
        """How many distinct outputs are rescored."""

    def features(self) -> Sequence[Any]:
        """Return the features for the search."""

    def rescorers(self) -> Sequence[Rescorer]:
        """Return the features for the list."""

    def describe(self, derivation: Derivation, on: str, context: Any) -> Mapping[str, Any]:
        """Return further fields for a derivation's JSON."""


@dataclass(frozen=True, eq=False)
class _Recorded:
    """Makes a rescorer's values part of the derivations' features."""

    names: list[str]
    rows: dict[bytes, Array]

    def values(self, steps: Array, matches: Array) -> tuple[list[str], Array]:
        each = np.split(steps, np.flatnonzero(steps["rule"] == GOAL_RULE)[1:])
        return self.names, np.array([self.rows[own.tobytes()] for own in each])


def rescore(
    derivations: Iterable[Derivation],
    rescorers: Sequence[Rescorer],
    weights: Mapping[str, float],
    *,
    on: str | None = None,
    context: Any = None,
) -> list[Derivation]:
    """Return derivations of one forest with the rescorers' weighted features added, best first."""
    listed = list(derivations)
    if not listed or not rescorers:
        return listed
    origin = listed[0].origin
    on = on or origin.grammar.other_than(origin.source)
    names = [name for rescorer in rescorers for name in rescorer.names]
    table = np.column_stack([_checked_values(rescorer, listed, on, context) for rescorer in rescorers])
    recorded = _Recorded(names, {each.steps.tobytes(): row for each, row in zip(listed, table, strict=True)})
    origin = origin._replace(scorers=(*origin.scorers, recorded))
    gains = table @ np.array([weight_of(weights, name) for name in names])
    rescored = list(map(copy.copy, listed))
    for each, gain in zip(rescored, gains.tolist(), strict=True):
        each.origin, each.score = origin, each.score + gain
        vars(each).pop("features", None)
    return sorted(rescored, key=lambda each: -each.score)


def _checked_values(rescorer: Rescorer, derivations: list[Derivation], on: str, context: Any) -> Array:
    table = np.asarray(rescorer.values(derivations, on, context), np.float64)
    if table.size != len(derivations) * len(rescorer.names) or len(table) != len(derivations):
        raise VandaError(f"{type(rescorer).__name__} must return one value for each derivation and name")
    if not np.isfinite(table).all():
        raise VandaError(f"{type(rescorer).__name__} returned a value that is not finite")
    return table.reshape(len(derivations), -1)
