"""Searches of one sentence, free or forced to an output, for the verdicts."""

from __future__ import annotations

import copy
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import vanda_py as vp
from vanda_cli.studio.messages import Limits, Settings


def limited(decoder: vp.Decoder, limits: Limits) -> vp.Decoder:
    """Return a decoder with other limits."""
    other = copy.copy(decoder)
    other.pop_limit, other.beam, other.max_span = limits.pop_limit, limits.beam, limits.max_span
    return other


@dataclass
class Trial:
    """A prepared `sentence` under some settings. Each result is worked out when it is first asked for."""

    decoder: vp.Decoder
    sentence: Any
    settings: Settings
    context: Any = None

    def __post_init__(self) -> None:
        self.decoder = limited(self.decoder, self.settings.limits)

    def under(self, limits: Limits) -> Trial:
        """Return the trial with other limits."""
        return replace(self, settings=self.settings.model_copy(update={"limits": limits}))

    def unconstrained(self) -> Trial:
        """Return the trial without the model's glossaries."""
        other = replace(self)
        other.decoder.constraints = ()
        return other

    @cached_property
    def parsed(self) -> vp.Forest:
        """The input product."""
        return self.decoder.parse(self.sentence)

    @cached_property
    def scored(self) -> vp.Forest:
        """The output product."""
        return self.decoder.forest(self.sentence, self.context)

    @cached_property
    def derivations(self) -> list[vp.Derivation]:
        """The k-best list."""
        if not self.scored:
            return []
        return self.decoder.search(self.scored, self.settings.k, unique=self.settings.unique, context=self.context)

    def score(self, forest: vp.Forest, pop_limit: int | None) -> vp.Forest:
        """Return the output product of a part of the input product."""
        features, target = self.decoder.features, self.decoder.target
        return vp.output_product(forest, features, target, pop_limit=pop_limit, context=self.context)

    def forced(self, value: Any) -> vp.Forest:
        """Return the derivations that have this output."""
        return vp.input_product(self.parsed, value, self.decoder.target)

    def best_of(self, forced: vp.Forest) -> vp.Derivation:
        """Return the best derivation of one output, with no pruning."""
        return self.decoder.search(self.score(forced, None), context=self.context)[0]

    def best_like(self, derivation: vp.Derivation) -> vp.Derivation:
        """Return the best derivation that has the same output as this one."""
        return self.best_of(self.forced(derivation.value(self.decoder.target)))

    def output(self, derivation: vp.Derivation) -> str:
        """Return what the user sees of a derivation."""
        return str(self.decoder.output(derivation)).strip()
