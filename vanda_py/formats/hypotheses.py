"""Derivations as k-best lines and as JSON."""

from __future__ import annotations

import json
from collections.abc import Callable, Iterable, Iterator, Mapping
from itertools import groupby
from typing import Any

from vanda_py.core.derivation import Derivation, steps_of
from vanda_py.formats.tables.dialects import dialect_named

Output = Callable[[Derivation], object]


def _with_features(derivations: Iterable[Derivation]) -> Iterator[tuple[Derivation, dict[str, float]]]:
    """Pair derivations with their nonzero features, computing those of one forest together."""
    for _, group in groupby(derivations, lambda each: (id(each.origin.matches), each.origin.scorers)):
        run = list(group)
        names, table = run[0].origin.features(steps_of(run))
        for derivation, values in zip(run, table.tolist(), strict=True):
            yield derivation, {name: value for name, value in zip(names, values, strict=True) if value}


def format_k_best(
    number: int, derivations: Iterable[Derivation], output: Output = Derivation.value, dialect: str = "cdec"
) -> str:
    """Return one line `id ||| output ||| features ||| score` a derivation, without a final line end."""
    lines, conventions = [], dialect_named(dialect)
    for derivation, features in _with_features(derivations):
        if conventions.lists_zeros:
            features = dict.fromkeys(derivation.origin.grammar.weights, 0.0) | features
        score = conventions.number_format % (derivation.score + 0.0)
        lines.append(f"{number} ||| {output(derivation)} ||| {conventions.format_features(features)} ||| {score}")
    return "\n".join(lines)


def format_json(
    number: int,
    derivations: Iterable[Derivation],
    output: Output = Derivation.value,
    on: str | None = None,
    describe: Callable[[Derivation], Mapping[str, Any]] | None = None,
) -> str:
    """Return the hypotheses for one input as a JSON object on one line.

    Alignments lead to `on`, and `describe` gives a derivation further fields.
    """
    hypotheses = [
        {
            "output": str(output(derivation)),
            "score": derivation.score,
            "features": features,
            "derivation": str(derivation.tree),
            "alignment": derivation.alignment(target=on),
            **(describe(derivation) if describe else {}),
        }
        for derivation, features in _with_features(derivations)
    ]
    return json.dumps({"id": number, "hypotheses": hypotheses}, ensure_ascii=False)
