"""One run of the decoder's chain, with the size and time of each component."""

from __future__ import annotations

import contextlib
import copy
import math
import time
import unicodedata
from collections.abc import Iterator, Sequence
from decimal import Decimal
from functools import cached_property
from typing import Any

import vanda_py as vp
from vanda_cli.studio.messages import MOST_WORDS, Json, Limits, Refusal, Settings

_MOST_COUNTED_EDGES = 20_000


class Clock(dict[str, float]):
    """The seconds spent in each component."""

    @contextlib.contextmanager
    def timing(self, name: str) -> Iterator[None]:
        """Add the time of a block to a component."""
        started = time.perf_counter()
        yield
        self[name] = self.get(name, 0.0) + time.perf_counter() - started


class _Timed(vp.Rescorer):
    def __init__(self, rescorer: vp.Rescorer, clock: Clock) -> None:
        self.names, self._rescorer, self._clock, self.outputs = rescorer.names, rescorer, clock, 0

    def values(self, derivations: Sequence[vp.Derivation], on: str, context: Any) -> Any:
        self.outputs = len(derivations)
        with self._clock.timing("rescoring"):
            return self._rescorer.values(derivations, on, context)


def check_length(text: str) -> None:
    """Refuse a sentence that is too long for the page."""
    if (count := len(vp.tokenize(text))) > MOST_WORDS:
        raise Refusal(f"The text has {count:,} words; Studio takes at most {MOST_WORDS}.")


def quoted(texts: Sequence[str]) -> str:
    """List the user's words in a message."""
    return ", ".join(f"“{text}”" for text in texts)


def hidden_characters(words: Sequence[str]) -> list[str]:
    """Explain the characters in unknown words that look like a blank or like nothing."""
    hidden = dict.fromkeys(each for each in "".join(words) if unicodedata.category(each) in ("Zs", "Cf"))
    names = (f"U+{ord(each):04X} ({unicodedata.name(each, 'unnamed').lower()})" for each in hidden)
    return [f"{name} counts as part of a word; only a plain space or a tab separates words." for name in names]


class Run:
    """What each component makes of a sentence, worked out when it is first asked for."""

    def __init__(self, decoder: vp.Decoder, settings: Settings, context: Any = None) -> None:
        check_length(settings.sentence)
        self.decoder, self.settings, self.context, self.clock = copy.copy(decoder), settings, context, Clock()
        self.decoder.max_span = settings.limits.max_span
        self._rescorers = tuple(_Timed(each, self.clock) for each in decoder.rescorers)

    def under(self, limits: Limits) -> Run:
        """Return the run of the same sentence with other limits."""
        other = Run(self.decoder, self.settings.model_copy(update={"limits": limits}), self.context)
        if limits.max_span == self.settings.limits.max_span:
            other.parsed = self.parsed
        return other

    @cached_property
    def parsed(self) -> vp.Forest:
        """The input product."""
        with self.clock.timing("input"):
            return self.decoder.parse(self.settings.sentence)

    @cached_property
    def scored(self) -> vp.Forest:
        """The output product."""
        parsed = self.parsed
        with self.clock.timing("output"):
            return self.score(parsed, self.settings.limits.pop_limit)

    @cached_property
    def derivations(self) -> list[vp.Derivation]:
        """The k-best list."""
        if not (scored := self.scored):
            return []
        timed = copy.copy(self.decoder)
        timed.rescorers = self._rescorers
        with self.clock.timing("search"):
            found = timed.search(scored, self.settings.k, unique=self.settings.unique, context=self.context)
        self.clock["search"] -= self.clock.get("rescoring", 0.0)
        return found

    def score(self, forest: vp.Forest, pop_limit: int | None) -> vp.Forest:
        """Return the output product of a forest."""
        features, target, beam = self.decoder.features, self.decoder.target, self.settings.limits.beam
        return vp.output_product(forest, features, target, pop_limit=pop_limit, beam=beam, context=self.context)

    def forced(self, value: Any) -> vp.Forest:
        """Return the derivations that have this output."""
        return vp.input_product(self.parsed, value, self.decoder.target)

    def best_of(self, forced: vp.Forest) -> vp.Derivation:
        """Return the best derivation of one output, with no pruning."""
        return self.decoder.search(self.score(forced, None), context=self.context)[0]

    def best_like(self, derivation: vp.Derivation) -> vp.Derivation:
        """Return the best derivation that has the same output as this one."""
        return self.best_of(self.forced(derivation.value(self.decoder.target)))

    def failure(self) -> str:
        """Say why the sentence has no derivation."""
        decoder, parsed = self.decoder, self.parsed
        input = decoder.text.prepare(self.settings.sentence)
        failure = vp.explain_failure(parsed.grammar, input, decoder.source, max_span=decoder.max_span)
        unknown = failure.unknown_words
        reasons = [f"No rule reads {quoted(unknown)}." if unknown else "No rules put these words together."]
        reasons += hidden_characters(unknown)
        if parts := [" ".join(span.words) for span in failure.spans if span.words]:
            reasons.append(f"The largest parts that have a derivation are {quoted(parts)}.")
        return " ".join(reasons)

    def sizes(self) -> Json:
        """Return the size of what each component made."""
        grammar, listed = self.decoder.grammar, len(self.derivations)
        return {
            "grammar": _grammar_size(grammar.original),
            "binarization": _grammar_size(grammar),
            "input": _forest_size(self.parsed),
            "output": _forest_size(self.scored),
            "rescoring": {"outputs": self._rescorers[0].outputs if self._rescorers else None},
            "search": {"derivations": listed},
        }

    def output(self, derivation: vp.Derivation) -> str:
        """Return what the user sees of a derivation."""
        return str(self.decoder.output(derivation))

    def hypothesis(self, derivation: vp.Derivation) -> Json:
        """Return a derivation as a line of the k-best list."""
        return {
            "tree": str(derivation.tree),
            "output": self.output(derivation),
            "score": derivation.score,
            "features": {name: value for name, value in derivation.features.items() if value},
        }

    def drawing(self, derivation: vp.Derivation, width: float) -> Json:
        """Return a derivation's pictures and steps."""
        images, tree, steps = vp.drawing.panels(derivation, self.decoder.target, width=width)
        return {"images": images, "tree": tree, "steps": [step._asdict() for step in steps]}


def _grammar_size(grammar: vp.Grammar) -> Json:
    return {"rules": len(grammar), "rank": grammar.max_rank}


def _forest_size(forest: vp.Forest) -> Json:
    count = vp.count_derivations(forest) if forest.edge_count <= _MOST_COUNTED_EDGES else None
    # JSON has neither integers this large nor infinity.
    digits = (
        None if count is None else "∞" if count == math.inf else f"{Decimal(count):.{'0f' if count < 1e6 else '1e'}}"
    )
    return {"nodes": forest.node_count, "edges": forest.edge_count, "derivations": digits}
