"""How many pairs a grammar covers, and how many it gets exactly right."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from vanda_py.core.grammar import Grammar
from vanda_py.core.lines import require_lines
from vanda_py.core.vocabulary import tokenize
from vanda_py.decoder import Decoder
from vanda_py.errors import VandaError


@dataclass(frozen=True)
class Assessment:
    """The result of `assess`. It prints as one line."""

    pairs: int
    unparsed: tuple[int, ...]
    """The indices of the sources that have no derivation."""
    mistaken: tuple[int, ...]
    """The indices of those whose best derivation has another value than the target."""

    @property
    def coverage(self) -> float:
        """The share of the sources that have a derivation."""
        return 1 - len(self.unparsed) / self.pairs

    @property
    def accuracy(self) -> float:
        """The share of the pairs that come out exactly right."""
        return self.coverage - len(self.mistaken) / self.pairs

    def __str__(self) -> str:
        parsed = self.pairs - len(self.unparsed)
        right = parsed - len(self.mistaken)
        return f"{self.pairs:,} pairs, {parsed:,} parsed ({self.coverage:.1%}), {right:,} exact ({self.accuracy:.1%})"


def assess(grammar: Grammar, sources: Sequence[str], targets: Sequence[Any], *, jobs: int | None = None) -> Assessment:
    """Decode the sources and compare with the targets, which are values or their text. Blank lines do not count."""
    require_lines("each of sources and targets", sources, targets)
    if len(sources) != len(targets):
        raise VandaError(f"there are {len(sources):,} sources, but {len(targets):,} targets")
    decoder = Decoder(grammar)
    algebra = grammar.interpretation(decoder.target).algebra
    indices = [index for index, source in enumerate(sources) if source.strip() and str(targets[index]).strip()]
    if not indices:
        raise VandaError("there is no pair to assess the grammar on")

    def value_of(target: Any) -> Any:
        if not isinstance(target, str):
            return target
        return " ".join(tokenize(target)) if algebra.has_string_values else algebra.read(target)

    unparsed, mistaken = [], []
    for index, found in zip(indices, decoder.decode_all((sources[index] for index in indices), jobs), strict=True):
        if found is None:
            unparsed.append(index)
        elif decoder.output(found) != value_of(targets[index]):
            mistaken.append(index)
    return Assessment(len(indices), tuple(unparsed), tuple(mistaken))
