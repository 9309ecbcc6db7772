"""Derivations as k-best lines and as JSON."""

from __future__ import annotations

import json
from collections.abc import Iterable

from vanda_py.core.derivation import Derivation


def _fired(derivation: Derivation) -> dict[str, float]:
    return {name: value for name, value in derivation.features.items() if value}


def format_k_best(number: int, derivations: Iterable[Derivation], on: str | None = None) -> str:
    """Return one line `id ||| output ||| features ||| score` a derivation, without a final line end."""
    lines = []
    for derivation in derivations:
        features = " ".join(f"{name}={value:.8g}" for name, value in _fired(derivation).items())
        lines.append(f"{number} ||| {derivation.value(on)} ||| {features} ||| {derivation.score + 0.0:.8g}")
    return "\n".join(lines)


def format_json(number: int, derivations: Iterable[Derivation], on: str | None = None) -> str:
    """Return the hypotheses for one input as a JSON object on one line."""
    hypotheses = [
        {
            "output": str(derivation.value(on)),
            "score": derivation.score,
            "features": _fired(derivation),
            "derivation": str(derivation.tree),
            "alignment": derivation.alignment(target=on),
        }
        for derivation in derivations
    ]
    return json.dumps({"id": number, "hypotheses": hypotheses}, ensure_ascii=False)
