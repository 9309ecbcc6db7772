"""Why a wanted translation lost. Forced decoding finds its best derivation, with no pruning."""

from __future__ import annotations

import vanda_py as vp
from vanda_cli.studio.messages import Json
from vanda_cli.studio.pipeline import Run, check_length, quoted

_TIE = 1e-6
_NAMED_FEATURES = 3


def judge(run: Run, wanted: str, width: float) -> Json:
    """Return the `kind` of answer, its `title` and `reasons`, and the derivations that bear it out."""
    check_length(wanted)
    decoder, max_span = run.decoder, run.settings.max_span
    is_string = decoder.grammar.interpretation(decoder.target).algebra.has_string_values
    value = decoder.text.target_words(wanted) if is_string else wanted
    parsed = run.parsed
    forced = vp.input_product(parsed, value, decoder.target)
    needs_longer_spans = not forced and max_span is not None
    if needs_longer_spans:
        parsed = run.parse(None)
        forced = vp.input_product(parsed, value, decoder.target)
    if not forced:
        return {"kind": "underivable", "title": "It has no derivation", "reasons": _obstacles(run, parsed, forced)}

    own = decoder.search(run.score(forced, None), context=run.context)[0]
    answer = {"wanted": run.hypothesis(own), "drawing": run.drawing(own, width)}
    if run.derivations:
        best = run.derivations[0]
        weights = {name: vp.weight_of(decoder.grammar.weights, name) for name in best.features | own.features}
        answer |= {"best": run.hypothesis(best), "weights": weights}
    if needs_longer_spans:
        reasons = [f"Each of its derivations has a rule that covers more than {max_span} words."]
        reasons += [f"Without the span limit, it scores {own.score:.3f}{_against(run)}."]
        return answer | {"kind": "pruned", "title": "The span limit rules it out", "reasons": reasons}
    kind, title, reasons = _contest(run, own, weights)
    return answer | {"kind": kind, "title": title, "reasons": reasons}


def _against(run: Run) -> str:
    return f", against {run.derivations[0].score:.3f} for the chosen translation" if run.derivations else ""


def _contest(run: Run, own: vp.Derivation, weights: dict[str, float]) -> tuple[str, str, list[str]]:
    best, target = run.derivations[0], run.decoder.target
    outputs = [each.value(target) for each in run.derivations]
    if own.value(target) == outputs[0]:
        return "won", "It won", ["This is the translation that the decoder chose."]
    scores = f"Its best derivation scores {own.score:.3f}{_against(run)}."
    if own.score > best.score + _TIE:
        remedy = "Raise the pop limit or the beam, or switch the pop limit off."
        if run.decoder.rescorers:
            remedy += f" It must also be among the {run.decoder.list_size} outputs that are rescored."
        return "pruned", "The search pruned it", [scores, remedy]
    if own.score > best.score - _TIE:
        return "tied", "It ties with the chosen translation", [scores, "A tie goes to the earlier rule."]
    losses = {
        name: weight * (best.features.get(name, 0) - own.features.get(name, 0)) for name, weight in weights.items()
    }
    worst = sorted((name for name in losses if losses[name] > 0), key=losses.__getitem__, reverse=True)
    named = ", ".join(f"{name} ({losses[name]:.3f})" for name in worst[:_NAMED_FEATURES])
    if own.value(target) in outputs:
        scores += f" It is number {outputs.index(own.value(target)) + 1} in the list."
    return "outscored", f"It scores {best.score - own.score:.3f} lower", [scores, f"It loses most on {named}."]


def _obstacles(run: Run, parsed: vp.Forest, forced: vp.Forest) -> list[str]:
    if not parsed:
        return [f"The sentence itself has none. {run.failure()}"]
    missing, known = forced.unknown_words(), parsed.grammar.interpretation(run.decoder.target).words.ids
    reasons = {
        "No rule of the grammar writes": [word for word in missing if word not in known],
        "No rule that fits this sentence writes": [word for word in missing if word in known],
    }
    named = [f"{opening} {quoted(words)}." for opening, words in reasons.items() if words]
    return named or ["Each of its words has a rule that fits the sentence, but no rules put them together like this."]
