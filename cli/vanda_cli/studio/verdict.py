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
from vanda_cli.studio.pipeline import Translation, check_length
from vanda_cli.studio.reports import drawing, failure, hidden_characters, hypothesis, quoted, terms
from vanda_cli.studio.trial import Trial

_TIE = 1e-6
_NAMED_FEATURES = 3
_POP_LIMITS, _WIDEST_POP_LIMIT = (200, 1000), 5000


def judge(translation: Translation, part: int, wanted: str, width: float) -> Json:
    """Return the `kind` of answer for one sentence, its `title` and `reasons`, and the derivations that bear it out."""
    check_length(wanted)
    trial = Trial(translation.decoder, translation.sentences[part], translation.settings, translation.context)
    value = _value(trial, translation.typed[part], wanted)
    arena, forced = trial, trial.forced(value)
    if not forced and (forbidden := _forbidden(trial, value)):
        return forbidden
    if not forced and trial.settings.limits.max_span is not None:
        with contextlib.suppress(vp.LimitError):
            unlimited = trial.under(trial.settings.limits.model_copy(update={"max_span": None}))
            arena, forced = unlimited, unlimited.forced(value)
    if not forced:
        return _underivable(trial if trial.parsed else arena, value, forced, width)
    own = arena.best_of(forced)
    verdict = _Contest(trial, arena, own, is_listed=len(translation.sentences) == 1).verdict()
    if isinstance(value, list) and vp.tokenize(trial.output(own)) != vp.tokenize(wanted):
        verdict = _respelled(verdict, trial.output(own))
    return verdict | {"drawing": drawing(own, trial.decoder.target, width)}


def _value(trial: Trial, source: str, wanted: str) -> Any:
    decoder = trial.decoder
    if not decoder.grammar.interpretation(decoder.target).algebra.has_string_values:
        return wanted
    listed = (each.value(decoder.target) for each in trial.derivations if trial.output(each) == wanted)
    return vp.tokenize(next(listed, "")) or decoder.text.prepare_pair(source, wanted).target.words


def _respelled(verdict: Json, output: str) -> Json:
    reason = (
        f"Case, spacing, numbers and protected spans are written after the search, so yours comes out as “{output}”."
    )
    if verdict["kind"] == "won":
        return {"kind": "respelled", "title": "Its words won, but they are written otherwise", "reasons": [reason]}
    return verdict | {"reasons": [*verdict["reasons"], reason]}


def _forbidden(trial: Trial, value: Any) -> Json | None:
    """Return the verdict on an output that has a derivation only without the glossary."""
    applied = terms(trial.decoder, trial.derivations[0]) if trial.derivations else []
    if not (applied and trial.unconstrained().forced(value)):
        return None
    named = ", ".join(f"“{term['source']}” (here “{term['target']}”)" for term in applied)
    reasons = [f"It has a derivation, but each term must get one of its listed translations: {named}."]
    return {"kind": "forbidden", "title": "The glossary rules it out", "reasons": reasons}


def _underivable(trial: Trial, value: Any, forced: vp.Forest, width: float) -> Json:
    verdict: Json = {"kind": "underivable", "title": "It has no derivation"}
    if not trial.parsed:
        return verdict | {
            "reasons": [f"The sentence itself has none. {failure(trial.decoder, trial.sentence, trial.parsed)}"]
        }
    target = trial.decoder.target
    missing, known = forced.unknown_words(), trial.parsed.grammar.interpretation(target).words.ids
    groups = {
        "No rule of the grammar writes": [word for word in missing if word not in known],
        "No rule that fits this sentence writes": [word for word in missing if word in known],
    }
    reasons = [f"{opening} {quoted(words)}." for opening, words in groups.items() if words]
    reasons = reasons or ["Each of its words has a rule that fits the sentence, but no rules put them together so."]
    verdict["reasons"] = reasons + hidden_characters(missing)
    if isinstance(value, list):
        with contextlib.suppress(vp.LimitError):
            near = closest(trial, value)
            verdict["parting"] = parting(vp.tokenize(near.value(target)), value)
            verdict["missing"], verdict["drawing"] = missing_rules(near, target, value), drawing(near, target, width)
    return verdict


def _in_words(limits: Limits, usual: Limits) -> str:
    changes = ["no span limit"] if limits.max_span != usual.max_span else []
    changes += [f"a pop limit of {limits.pop_limit:,}"] if limits.pop_limit != usual.pop_limit else []
    changes += ["no beam"] if limits.beam != usual.beam else []
    return " and ".join(changes)


@dataclass
class _Contest:
    """`own` is the wanted output's best derivation in `arena`, which is `trial`, if need be without its span limit."""

    trial: Trial
    arena: Trial
    own: vp.Derivation
    is_listed: bool
    """Whether the page's list is this sentence's, and not that of a paragraph."""

    def verdict(self) -> Json:
        trial, chosen = self.trial, None
        if trial.derivations:
            if self._are_alike(trial.derivations[0], self.own):
                return self._won()
            chosen = self.arena.best_like(trial.derivations[0])
            if chosen.score > self.own.score - _TIE:
                return self._lost(chosen, "the chosen translation")
        tried = trial.settings.limits
        with contextlib.suppress(vp.LimitError):
            for wider in self._wider_trials():
                best, tried = wider.derivations[0], wider.settings.limits
                if self._are_alike(best, self.own):
                    return self._excluded(chosen, f"It wins with {self._named(tried)}.") | {"remedy": dict(tried)}
                if (rival := self.arena.best_like(best)).score > self.own.score - _TIE:
                    found = f"The search finds that one with {self._named(tried)}."
                    return self._lost(rival, quoted([trial.output(rival)]), found) | {"remedy": dict(tried)}
        failed = f"Even with {self._named(tried)}, the search misses it." if self._named(tried) else ""
        if trial.decoder.rescorers:
            failed += f" It must be among the {trial.decoder.list_size} outputs that are rescored."
        return self._excluded(chosen, failed.strip())

    def _named(self, limits: Limits) -> str:
        return _in_words(limits, self.trial.settings.limits)

    def _are_alike(self, one: vp.Derivation, other: vp.Derivation) -> bool:
        target = self.trial.decoder.target
        identity = self.trial.decoder.grammar.interpretation(target).algebra.identity
        return identity(one.value(target)) == identity(other.value(target))

    def _wider_trials(self) -> Iterator[Trial]:
        limits = self.arena.settings.limits
        if self.arena is not self.trial:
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
        if self.arena is not self.trial:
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
        if self.arena is not self.trial:
            title, reasons = "The span limit rules it out", [self._span]
        reasons += [self._scores(chosen, "the chosen translation")] if chosen else []
        reasons += [remedy] if remedy else []
        evidence = self._evidence(chosen) if chosen else {}
        return {"kind": "pruned", "title": title, "reasons": reasons + self._rows(chosen), **evidence}

    @property
    def _span(self) -> str:
        return f"Each of its derivations has a rule that covers more than {self.trial.settings.limits.max_span} words."

    def _scores(self, rival: vp.Derivation, name: str) -> str:
        return f"Its best derivation scores {self.own.score:.3f}, against {rival.score:.3f} for the best of {name}."

    def _rows(self, rival: vp.Derivation | None) -> list[str]:
        """Say where the two stand in the list, and why their scores there are lower."""
        return self._row(self.own, "It", always=True) + (self._row(rival, "The other") if rival else [])

    def _row(self, best: vp.Derivation, name: str, *, always: bool = False) -> list[str]:
        cause = "the search missed" if self.arena is self.trial else "the span limit or the search kept out"
        for number, listed in enumerate(self.trial.derivations if self.is_listed else (), 1):
            if self._are_alike(listed, best):
                place = f"{name} is number {number} in the list"
                if abs(listed.score - best.score) > _TIE:
                    return [
                        f"{place}, with {listed.score:.3f} in place of {best.score:.3f}: {cause} its best derivation."
                    ]
                return [f"{place}."] if always else []
        return []

    def _evidence(self, rival: vp.Derivation) -> Json:
        trial = self.trial
        weights = {
            name: vp.weight_of(trial.decoder.grammar.weights, name) for name in rival.features | self.own.features
        }
        is_chosen = bool(trial.derivations) and trial.output(rival) == trial.output(trial.derivations[0])
        names = ["Chosen" if is_chosen else "Better", "Wanted"]
        return {
            "compared": [hypothesis(trial.decoder, each) for each in (rival, self.own)],
            "names": names,
            "weights": weights,
        }

    def _losses(self, rival: vp.Derivation, weights: dict[str, float]) -> str:
        theirs, own = rival.features, self.own.features
        losses = {name: weight * (theirs.get(name, 0) - own.get(name, 0)) for name, weight in weights.items()}
        worst = sorted((name for name in losses if losses[name] > _TIE), key=losses.__getitem__, reverse=True)
        return ", ".join(f"{name} ({losses[name]:.3f})" for name in worst[:_NAMED_FEATURES])
