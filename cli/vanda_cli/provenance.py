"""What a trained model can say about where an output came from."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from vanda_py import Derivation, Model, Passage

_LINES_A_RULE = 3


def described(model: Model, passage: Passage, context: Any) -> dict[str, Any]:
    """Return the parts' fields for JSON. Those of several sentences are listed, beside their mean confidence."""
    sentences = [model.describe(derivation, context) for derivation in passage.derivations]
    if len(sentences) == 1 or not any(sentences):
        return sentences[0]
    known = [fields["confidence"] for fields in sentences if "confidence" in fields]
    return {"sentences": sentences} | ({"confidence": round(sum(known) / len(known), 3)} if known else {})


def explained(model: Model, derivation: Derivation) -> Iterator[str]:
    """Yield the lines that `--explain` adds: some corpus lines for each rule, and the confidence."""
    import vanda_py as vp

    origins = vp.corpus_lines(model, derivation, _LINES_A_RULE)
    yield from [""] * any(origins)
    for rule, own in zip(derivation.rules, origins, strict=True):
        if own:
            places = (f"{'learned' if origin.learned else 'corpus'} line {origin.line}" for origin in own)
            yield f"{rule.label}: {', '.join(places)}"
    for part in model.parts_of(vp.Confidence):
        yield f"confidence: {part.describe(derivation, model.target, None)['confidence']}"
