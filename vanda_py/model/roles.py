"""What a part can do besides taking its place in the chain. Having the method is enough."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any, Protocol, TypeGuard, runtime_checkable

from vanda_py.core.derivation import Derivation
from vanda_py.search.rescoring import Scorer


def is_scorer(part: object) -> TypeGuard[Scorer]:
    """Say whether a part brings features for the search and for the list of outputs together."""
    return hasattr(part, "rescorers")


@runtime_checkable
class Learner(Protocol):
    """A part that `Model.learn` reaches."""

    def remember(self, sources: Sequence[str], targets: Sequence[str]) -> None:
        """Add pairs of segments."""


@runtime_checkable
class Describer(Protocol):
    """A part that `Model.describe` asks."""

    def describe(self, derivation: Derivation, on: str, context: Any) -> Mapping[str, Any]:
        """Return further fields for a derivation's JSON."""
