"""Derivations and failures in the form that the page shows."""

from __future__ import annotations

import unicodedata
from collections import Counter
from collections.abc import Sequence

import vanda_py as vp
from vanda_cli.provenance import described
from vanda_cli.studio.messages import Json

_LINES_A_RULE = 5


def quoted(texts: Sequence[str]) -> str:
    """List the user's words in a message."""
    return ", ".join(f"“{text}”" for text in texts)


def hidden_characters(words: Sequence[str]) -> list[str]:
    """Explain the characters in unknown words that look like a blank or like nothing."""
    hidden = dict.fromkeys(each for each in "".join(words) if unicodedata.category(each) in ("Zs", "Cf"))
    names = (f"U+{ord(each):04X} ({unicodedata.name(each, 'unnamed').lower()})" for each in hidden)
    return [f"{name} counts as part of a word; only a plain space or a tab separates words." for name in names]


def failure(decoder: vp.Decoder, sentence: object, parsed: vp.Forest) -> str:
    """Say why a prepared sentence has no derivation."""
    found = vp.explain_failure(parsed.grammar, sentence, decoder.source, max_span=decoder.max_span)
    unknown = found.unknown_words
    reasons = [f"No rule reads {quoted(unknown)}." if unknown else "No rules put these words together."]
    reasons += hidden_characters(unknown)
    if parts := [" ".join(span.words) for span in found.spans if span.words]:
        reasons.append(f"The largest parts that have a derivation are {quoted(parts)}.")
    return " ".join(reasons)


def hypothesis(decoder: vp.Decoder, found: vp.Derivation | vp.Passage) -> Json:
    """Return a line of the k-best list."""
    derivations, features = vp.Passage.of(found).derivations, Counter[str]()
    for derivation in derivations:
        features.update(derivation.features)
    return {
        "tree": " ".join(str(derivation.tree) for derivation in derivations),
        "output": str(decoder.output(found)),
        "score": found.score,
        "features": {name: value for name, value in features.items() if value},
    }


def drawing(derivation: vp.Derivation, target: str, width: float) -> Json:
    """Return a derivation's pictures and steps."""
    images, tree, steps = vp.drawing.panels(derivation, target, width=width)
    return {"images": images, "tree": tree, "steps": [step._asdict() for step in steps]}


def origins(model: vp.Model, derivation: vp.Derivation) -> list[Json]:
    """Return each step of a derivation's drawing with some corpus lines that its rule came from."""
    lines, steps = vp.corpus_lines(model, derivation, _LINES_A_RULE), vp.drawing.panels(derivation, model.target).steps
    return [{"step": step._asdict(), "lines": [each._asdict() for each in lines[step.node]]} for step in steps]


def confidences(model: vp.Model, passages: Sequence[vp.Passage]) -> Json:
    """Return the confidence of the best output and of each of its sentences, if the model has one."""
    if not passages or not model.parts_of(vp.Confidence):
        return {"confidence": None, "confidences": []}
    fields = described(model.with_scorer(None), passages[0], None)
    own = [each["confidence"] for each in fields.get("sentences", [fields])]
    return {"confidence": fields["confidence"], "confidences": own}


def terms(decoder: vp.Decoder, derivation: vp.Derivation) -> list[Json]:
    """Return the terms of the glossaries that a derivation translates, each with its `source` and `target`."""
    glossary = next((each for each in decoder.constraints if isinstance(each, vp.Glossary)), None)
    return glossary.describe(derivation, decoder.target, None)["terms"] if glossary else []
