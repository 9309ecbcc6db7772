"""One run of the decoder's chain, with the size and time of each component."""

from __future__ import annotations

import contextlib
import math
import time
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from decimal import Decimal
from typing import Any

import vanda_py as vp
from vanda_cli.studio.messages import MOST_WORDS, Json, Settings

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
        raise vp.LimitError(f"the sentence has {count:,} words; Studio takes at most {MOST_WORDS}")


def quoted(texts: Sequence[str]) -> str:
    """List the user's words in a message."""
    return ", ".join(f"“{text}”" for text in texts)


@dataclass
class Run:
    """What each component made of a sentence. `decoder` is this run's own."""

    decoder: vp.Decoder
    settings: Settings
    context: Any
    clock: Clock = field(default_factory=Clock)

    def __post_init__(self) -> None:
        decoder, settings, clock = self.decoder, self.settings, self.clock
        check_length(settings.sentence)
        with clock.timing("input"):
            self.parsed = self.parse(settings.max_span)
        with clock.timing("output"):
            self.scored = self.score(self.parsed, settings.pop_limit)
        self.derivations: list[vp.Derivation] = []
        self._rescorers = tuple(_Timed(each, clock) for each in decoder.rescorers)
        decoder.rescorers = self._rescorers
        if self.scored:
            with clock.timing("search"):
                self.derivations = decoder.search(self.scored, settings.k, unique=settings.unique, context=self.context)
            clock["search"] -= clock.get("rescoring", 0.0)

    def parse(self, max_span: int | None) -> vp.Forest:
        """Return the input product of the sentence."""
        decoder = self.decoder
        input = decoder.text.prepare(self.settings.sentence)
        return vp.input_product(decoder.grammar, input, decoder.source, max_span=max_span)

    def score(self, forest: vp.Forest, pop_limit: int | None) -> vp.Forest:
        """Return the output product of a forest."""
        features, target = self.decoder.features, self.decoder.target
        return vp.output_product(
            forest, features, target, pop_limit=pop_limit, beam=self.settings.beam, context=self.context
        )

    def failure(self) -> str:
        """Say why the sentence has no derivation."""
        decoder = self.decoder
        input = decoder.text.prepare(self.settings.sentence)
        failure = vp.explain_failure(decoder.grammar, input, decoder.source, max_span=self.settings.max_span)
        unknown = failure.unknown_words
        reason = f"No rule reads {quoted(unknown)}." if unknown else "No rules put these words together."
        parts = [" ".join(span.words) for span in failure.spans if span.words]
        return reason + (f" The largest parts that have a derivation are {quoted(parts)}." if parts else "")

    def sizes(self) -> Json:
        """Return the size of what each component made."""
        grammar = self.decoder.grammar
        return {
            "grammar": _grammar_size(grammar.original),
            "binarization": _grammar_size(grammar),
            "input": _forest_size(self.parsed),
            "output": _forest_size(self.scored),
            "rescoring": {"outputs": self._rescorers[0].outputs if self._rescorers else None},
            "search": {"derivations": len(self.derivations)},
        }

    def hypothesis(self, derivation: vp.Derivation) -> Json:
        """Return a derivation as a line of the k-best list."""
        return {
            "key": str(derivation.tree),
            "output": str(self.decoder.output(derivation)),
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
