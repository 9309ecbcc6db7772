"""Why a wanted translation lost.

Outputs are compared by their best derivations, which forced decoding finds with no pruning. A limit gets the blame
only if the wanted output beats the chosen one, and a remedy is named only after it has been tried.
"""

from __future__ import annotations

import contextlib
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import vanda_py as vp
from vanda_cli.studio.closest import closest, missing_rules, parting
from vanda_cli.studio.messages import MOST_POPS, Json, Limits
from vanda_cli.studio.pipeline import Run, check_length, hidden_characters, quoted

_TIE = 1e-6
_NAMED_FEATURES = 3
_POP_LIMITS, _WIDEST_POP_LIMIT = (200, 1000), 5000


def judge(run: Run, wanted: str, width: float) -> Json:
    """Return the `kind` of answer, its `title` and `reasons`, and the derivations that bear it out."""
    check_length(wanted)
    value = _value(run, wanted)
    arena, forced = run, run.forced(value)
    if not forced and run.settings.limits.max_span is not None:
        with contextlib.suppress(vp.LimitError):
            unlimited = run.under(run.settings.limits.model_copy(update={"max_span": None}))
            arena, forced = unlimited, unlimited.forced(value)
    if not forced:
        return _underivable(run if run.parsed else arena, value, forced, width)
    own = arena.best_of(forced)
    return {"drawing": run.drawing(own, width), **_Contest(run, arena, own).verdict()}


def _value(run: Run, wanted: str) -> Any:
    decoder = run.decoder
    if not decoder.grammar.interpretation(decoder.target).algebra.has_string_values:
        return wanted
    listed = (each.value(decoder.target) for each in run.derivations if run.output(each) == wanted)
    return vp.tokenize(next(listed, "")) or decoder.text.target_words(wanted)


def _underivable(run: Run, value: Any, forced: vp.Forest, width: float) -> Json:
    verdict: Json = {"kind": "underivable", "title": "It has no derivation"}
    if not run.parsed:
        return verdict | {"reasons": [f"The sentence itself has none. {run.failure()}"]}
    target = run.decoder.target
    missing, known = forced.unknown_words(), run.parsed.grammar.interpretation(target).words.ids
    groups = {
        "No rule of the grammar writes": [word for word in missing if word not in known],
        "No rule that fits this sentence writes": [word for word in missing if word in known],
    }
    reasons = [f"{opening} {quoted(words)}." for opening, words in groups.items() if words]
    reasons = reasons or ["Each of its words has a rule that fits the sentence, but no rules put them together so."]
    verdict["reasons"] = reasons + hidden_characters(missing)
    if isinstance(value, list):
        with contextlib.suppress(vp.LimitError):
            near = closest(run, value)
            verdict["parting"] = parting(vp.tokenize(near.value(target)), value)
            verdict["missing"], verdict["drawing"] = missing_rules(near, target, value), run.drawing(near, width)
    return verdict


def _in_words(limits: Limits, usual: Limits) -> str:
    changes = ["no span limit"] if limits.max_span != usual.max_span else []
    changes += [f"a pop limit of {limits.pop_limit:,}"] if limits.pop_limit != usual.pop_limit else []
    changes += ["no beam"] if limits.beam != usual.beam else []
    return " and ".join(changes)


@dataclass
class _Contest:
    """`own` is the wanted output's best derivation in `arena`, which is `run`, if need be without its span limit."""

    run: Run
    arena: Run
    own: vp.Derivation

    def verdict(self) -> Json:
        run, chosen = self.run, None
        if run.derivations:
            if self._is_own(run.derivations[0]):
                return self._won()
            chosen = self.arena.best_like(run.derivations[0])
            if chosen.score > self.own.score - _TIE:
                return self._lost(chosen, "the chosen translation")
        tried = run.settings.limits
        with contextlib.suppress(vp.LimitError):
            for wider in self._wider_runs():
                best, tried = wider.derivations[0], wider.settings.limits
                if self._is_own(best):
                    return self._excluded(chosen, f"It wins with {self._named(tried)}.") | {"remedy": dict(tried)}
                if (rival := self.arena.best_like(best)).score > self.own.score - _TIE:
                    found = f"The search finds that one with {self._named(tried)}."
                    return self._lost(rival, quoted([run.output(rival)]), found) | {"remedy": dict(tried)}
        failed = f"Even with {self._named(tried)}, the search misses it." if self._named(tried) else ""
        if run.decoder.rescorers:
            failed += f" It must be among the {run.decoder.list_size} outputs that are rescored."
        return self._excluded(chosen, failed.strip())

    def _named(self, limits: Limits) -> str:
        return _in_words(limits, self.run.settings.limits)

    def _is_own(self, other: vp.Derivation) -> bool:
        return bool(other.value(self.run.decoder.target) == self.own.value(self.run.decoder.target))

    def _wider_runs(self) -> Iterator[Run]:
        limits = self.arena.settings.limits
        if self.arena is not self.run:
            yield self.arena
        if limits.pop_limit is not None:
            changes: list[Json] = [{"pop_limit": most} for most in _POP_LIMITS if most > limits.pop_limit]
            changes.append({"pop_limit": min(max(_WIDEST_POP_LIMIT, 2 * limits.pop_limit), MOST_POPS), "beam": None})
            yield from (self.arena.under(limits.model_copy(update=change)) for change in changes)

    def _won(self) -> Json:
        reasons = ["This is the translation that the decoder chose.", *self._row(self.own, "It")]
        return {"kind": "won", "title": "It won", "reasons": reasons}

    def _lost(self, rival: vp.Derivation, name: str, *further: str) -> Json:
        gap, evidence = rival.score - self.own.score, self._evidence(rival)
        reasons = [self._scores(rival, name), *further]
        if self.arena is not self.run:
            reasons.append(f"{self._span} These scores are without the span limit, so lifting it would not help.")
        if gap < _TIE:
            kind, title = "tied", f"It ties with {name}"
            reasons.append("A tie goes to the earlier rule.")
        else:
            kind, title = "outscored", f"It scores {gap:.3f} lower"
            reasons.append(f"It loses most on {self._losses(rival, evidence['weights'])}.")
        return {"kind": kind, "title": title, "reasons": reasons + self._rows(rival), **evidence}

    def _excluded(self, chosen: vp.Derivation | None, remedy: str) -> Json:
        title, reasons = "The search pruned it", []
        if self.arena is not self.run:
            title, reasons = "The span limit rules it out", [self._span]
        reasons += [self._scores(chosen, "the chosen translation")] if chosen else []
        reasons += [remedy] if remedy else []
        evidence = self._evidence(chosen) if chosen else {}
        return {"kind": "pruned", "title": title, "reasons": reasons + self._rows(chosen), **evidence}

    @property
    def _span(self) -> str:
        return f"Each of its derivations has a rule that covers more than {self.run.settings.limits.max_span} words."

    def _scores(self, rival: vp.Derivation, name: str) -> str:
        return f"Its best derivation scores {self.own.score:.3f}, against {rival.score:.3f} for the best of {name}."

    def _rows(self, rival: vp.Derivation | None) -> list[str]:
        """Say where the two stand in the list, and why their scores there are lower."""
        return self._row(self.own, "It", always=True) + (self._row(rival, "The other") if rival else [])

    def _row(self, best: vp.Derivation, name: str, *, always: bool = False) -> list[str]:
        target = self.run.decoder.target
        cause = "the search missed" if self.arena is self.run else "the span limit or the search kept out"
        for number, listed in enumerate(self.run.derivations, 1):
            if listed.value(target) == best.value(target):
                place = f"{name} is number {number} in the list"
                if abs(listed.score - best.score) > _TIE:
                    return [
                        f"{place}, with {listed.score:.3f} in place of {best.score:.3f}: {cause} its best derivation."
                    ]
                return [f"{place}."] if always else []
        return []

    def _evidence(self, rival: vp.Derivation) -> Json:
        run = self.run
        weights = {name: vp.weight_of(run.decoder.grammar.weights, name) for name in rival.features | self.own.features}
        is_chosen = bool(run.derivations) and run.output(rival) == run.output(run.derivations[0])
        names = ["Chosen" if is_chosen else "Better", "Wanted"]
        return {"compared": [run.hypothesis(rival), run.hypothesis(self.own)], "names": names, "weights": weights}

    def _losses(self, rival: vp.Derivation, weights: dict[str, float]) -> str:
        theirs, own = rival.features, self.own.features
        losses = {name: weight * (theirs.get(name, 0) - own.get(name, 0)) for name, weight in weights.items()}
        worst = sorted((name for name in losses if losses[name] > _TIE), key=losses.__getitem__, reverse=True)
        return ", ".join(f"{name} ({losses[name]:.3f})" for name in worst[:_NAMED_FEATURES])
