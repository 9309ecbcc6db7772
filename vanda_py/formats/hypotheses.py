"""Derivations as k-best lines and as JSON."""

from __future__ import annotations

import json
from collections.abc import Callable, Iterable, Iterator, Mapping
from itertools import groupby
from typing import Any, TypeVar

from vanda_py.core.derivation import Derivation, steps_of
from vanda_py.core.terms import Term
from vanda_py.formats.tables.dialects import dialect_named
from vanda_py.search.passages import Passage

Found = TypeVar("Found", Derivation, Passage)


def _features(derivations: Iterable[Derivation]) -> Iterator[dict[str, float]]:
    """Yield the nonzero features of each derivation, computing those of one forest together."""
    for _, group in groupby(derivations, lambda each: (id(each.origin.matches), each.origin.scorers)):
        run = list(group)
        names, table = run[0].origin.features(steps_of(run))
        for values in table.tolist():
            yield {name: value for name, value in zip(names, values, strict=True) if value}


def _with_features(found: Iterable[Found]) -> Iterator[tuple[Found, tuple[Derivation, ...], dict[str, float]]]:
    """Yield each hypothesis, the derivations of its sentences, and the sum of their features."""
    listed = list(found)
    rows = [Passage.of(each).derivations for each in listed]
    by_sentence = zip(*map(_features, zip(*rows, strict=True)), strict=True)
    for each, derivations, (total, *others) in zip(listed, rows, by_sentence, strict=True):
        for features in others:
            total |= {name: total.get(name, 0.0) + value for name, value in features.items()}
        yield each, derivations, total


def _value(found: Derivation | Passage) -> str:
    return " ".join(str(each.value()) for each in Passage.of(found).derivations)


def format_k_best(
    number: int, derivations: Iterable[Found], output: Callable[[Found], object] = _value, dialect: str = "cdec"
) -> str:
    """Return one line `id ||| output ||| features ||| score` a derivation or passage, without a final line end."""
    lines, conventions = [], dialect_named(dialect)
    for found, (first, *_), features in _with_features(derivations):
        if conventions.lists_zeros:
            features = dict.fromkeys(first.origin.grammar.weights, 0.0) | features
        score = conventions.number_format % (found.score + 0.0)
        lines.append(f"{number} ||| {output(found)} ||| {conventions.format_features(features)} ||| {score}")
    return "\n".join(lines)


def format_json(
    number: int,
    derivations: Iterable[Found],
    output: Callable[[Found], object] = _value,
    on: str | None = None,
    describe: Callable[[Found], Mapping[str, Any]] | None = None,
) -> str:
    """Return the hypotheses for one input as a JSON object on one line.

    Alignments lead to `on`. `describe` gives further fields, or another `alignment`, as `Decoder.links` does.
    """
    hypotheses = []
    for found, own, features in _with_features(derivations):
        tree = own[0].tree if len(own) == 1 else Term("sentences", [each.tree for each in own])
        fields = {"output": str(output(found)), "score": found.score, "features": features, "derivation": str(tree)}
        further = describe(found) if describe else {}
        if "alignment" not in further:
            fields["alignment"] = own[0].alignment(target=on)
        hypotheses.append({**fields, **further})
    return json.dumps({"id": number, "hypotheses": hypotheses}, ensure_ascii=False)
