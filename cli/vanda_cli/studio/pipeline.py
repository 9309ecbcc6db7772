"""The translation of a text, with the size and time of each component."""

from __future__ import annotations

import contextlib
import math
import time
from collections.abc import Iterator, Sequence
from decimal import Decimal
from typing import Any

import vanda_py as vp
from vanda_cli.studio import reports
from vanda_cli.studio.messages import MOST_WORDS, Json, Refusal, Settings
from vanda_cli.studio.trial import limited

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
        self.outputs += len(derivations)
        with self._clock.timing("rescoring"):
            return self._rescorer.values(derivations, on, context)


class _Watched(vp.Decoder):
    """A decoder that notes what its components make. It adds nothing of its own, so it translates as `decode` does."""

    def __init__(self, decoder: vp.Decoder) -> None:
        vars(self).update(vars(decoder))
        self.clock, self.parsed, self.scored = Clock(), list[vp.Forest](), list[vp.Forest]()
        self.rescorers = self.timed = tuple(_Timed(each, self.clock) for each in decoder.rescorers)

    def parse(self, *arguments: Any, **options: Any) -> vp.Forest:
        with self.clock.timing("input"):
            self.parsed.append(super().parse(*arguments, **options))
        return self.parsed[-1]

    def forest(self, *arguments: Any, **options: Any) -> vp.Forest:
        with self.clock.timing("output"):
            self.scored.append(super().forest(*arguments, **options))
        return self.scored[-1]

    def search(self, *arguments: Any, **options: Any) -> list[vp.Derivation]:
        with self.clock.timing("search"):
            return super().search(*arguments, **options)


def check_length(text: str) -> None:
    """Refuse a sentence that is too long for the page."""
    if (count := len(vp.tokenize(text))) > MOST_WORDS:
        raise Refusal(f"The sentence has {count:,} words; Studio takes at most {MOST_WORDS}.")


def _typed(sentence: Any) -> str:
    """Return the text behind a prepared sentence."""
    if isinstance(sentence, str):
        return sentence
    [own] = sentence.sentences
    return str(own.raw[own.tokens[0].start : own.tokens[-1].stop]) if own.tokens else ""


class Translation:
    """The k-best list of a text. If the model finds several sentences in it, each entry has a derivation for each."""

    def __init__(self, decoder: vp.Decoder, settings: Settings, context: Any = None) -> None:
        self.decoder, self.settings, self.context = limited(decoder, settings.limits), settings, context
        self.sentences = decoder.sentences(settings.sentence)
        self.typed = list(map(_typed, self.sentences))
        for text in self.typed:
            check_length(text)
        self._watched, self.passages = _Watched(self.decoder), list[vp.Passage]()
        with contextlib.suppress(vp.NoDerivationError):
            self.passages = self._watched.passages(
                settings.sentence, settings.k, unique=settings.unique, context=context
            )

    def failure(self) -> str:
        """Say why the list is empty. The decoder has stopped at the first sentence without a derivation."""
        parsed = self._watched.parsed
        return reports.failure(self.decoder, self.sentences[len(parsed) - 1], parsed[-1])

    def seconds(self) -> dict[str, float]:
        """Return the time of each component, without that of the one that it calls."""
        clock, inner = self._watched.clock, {"output": "input", "search": "rescoring"}
        return {name: seconds - clock.get(inner.get(name, ""), 0.0) for name, seconds in clock.items()}

    def sizes(self) -> Json:
        """Return the size of what each component made."""
        watched = self._watched
        # Counting all the rules of a grammar that looks them up would take seconds.
        is_looked_up = watched.grammar.lookup is not None
        grammars = [forest.grammar for forest in watched.parsed] if is_looked_up else [watched.grammar]
        return {
            "grammar": _grammar_size([each.original for each in grammars]) | {"looked_up": is_looked_up},
            "binarization": _grammar_size(grammars),
            "input": _forest_size(watched.parsed),
            "output": _forest_size(watched.scored),
            "rescoring": {"outputs": watched.timed[0].outputs if watched.timed else None},
            "search": {"derivations": len(self.passages)},
        }


def _grammar_size(grammars: list[vp.Grammar]) -> Json:
    return {"rules": sum(map(len, grammars)), "rank": max(grammar.max_rank for grammar in grammars)}


def _forest_size(forests: list[vp.Forest]) -> Json:
    edges, digits = sum(forest.edge_count for forest in forests), None
    if edges <= _MOST_COUNTED_EDGES:
        counts = list(map(vp.count_derivations, forests))
        # JSON has neither integers this large nor infinity.
        count = Decimal("inf") if math.inf in counts else Decimal(math.prod(counts))
        digits = "∞" if count.is_infinite() else f"{count:.{'0f' if count < 1e6 else '1e'}}"
    return {"nodes": sum(forest.node_count for forest in forests), "edges": edges, "derivations": digits}
