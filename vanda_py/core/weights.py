"""The weight of a feature for which none is given."""

from __future__ import annotations

from collections.abc import Mapping

RULE_WEIGHT = "RuleWeight"
"""The feature that holds ln of a rule's weight."""

INPUT_SCORE = "InputScore"
"""The feature that a plain score on an arc stands for."""


def weight_of(weights: Mapping[str, float], feature: str) -> float:
    """Return a feature's weight. Without one it counts 0, except for the two that are scores already."""
    return weights.get(feature, 1.0 if feature in (RULE_WEIGHT, INPUT_SCORE) else 0.0)
