"""The served models, and the threads that share the cores fairly among requests."""

from __future__ import annotations

import asyncio
import os
import re
from collections.abc import Callable, Generator, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import NamedTuple, TypeVar

import vanda_py as vp
from vanda_py import files

Result = TypeVar("Result")

MOST_CHARACTERS = 10_000
"""In one paragraph. Its translation cannot be stopped, so this bounds how far work can outlast a request."""
_TURN_CHARACTERS = 500


class Refusal(Exception):
    """A request gets this message and status instead of an answer."""

    def __init__(self, message: str, status: int = 400) -> None:
        super().__init__(message)
        self.status = status


class Served:
    """One model, and the direction that it translates."""

    def __init__(self, model: vp.Model, source: str, target: str) -> None:
        self.model, self.source, self.target, self.decoder = model, source, target, model.decoder()

    def translations(self, text: str, alternatives: int = 0) -> list[str]:
        """Return the best translation of a passage, and then up to so many others."""
        best = files.translate_passage(self.decoder, text)
        if not alternatives:
            return [best]
        others = joined([self._ranked(line, alternatives + 1) for line in text.split("\n")])
        return list(dict.fromkeys([best, *others]))[: alternatives + 1]

    def _ranked(self, line: str, count: int) -> list[str]:
        if not (core := line.strip()):
            return [line]
        found = self.decoder.passages(core, count, unique=True)
        return [line.replace(core, str(self.decoder.output(each))) for each in found]

    def known_share(self, text: str, side: str) -> float:
        """Return the share of a text's words that the model has on one side."""
        known = self.model.grammar.interpretation(side).words.ids
        words = re.findall(r"\w+", text[:_TURN_CHARACTERS])
        spellings = ((word, word.lower(), word[0] if ord(word[0]) >= _FIRST_IDEOGRAPH else word) for word in words)
        return sum(any(each in known for each in own) for own in spellings) / max(len(words), 1)


_FIRST_IDEOGRAPH = 0x3040  # From here on, a run of letters may be a whole sentence, so its first one stands for it.


class Guess(NamedTuple):
    """A language, and the percentage of a text's words that the models know in it."""

    confidence: float
    language: str


class Service:
    """Finds the model for a request, and runs its work off the event loop."""

    def __init__(self, models: Sequence[Served], jobs: int | None) -> None:
        self.models, self._jobs = models, jobs or os.cpu_count() or 1
        # Long paragraphs have threads of their own, so that short ones never wait for them.
        self._short, self._long = ThreadPoolExecutor(self._jobs), ThreadPoolExecutor(self._jobs)
        self._learning = ThreadPoolExecutor(1)

    def find(self, source: str, target: str) -> Served:
        """Return the model with these codes, or else one for the same languages in other regions."""
        exact = [each for each in self.models if (each.source, each.target) == (source, target)]
        alike = [each for each in self.models if files.languages_agree((each.source, each.target), (source, target))]
        if not alike:
            served = ", ".join(f"{each.source} to {each.target}" for each in self.models)
            raise Refusal(f"{source} to {target} is not supported; this server translates {served}")
        return (exact or alike)[0]

    def detect(self, text: str, into: str | None = None) -> list[Guess]:
        """Rank the served languages, or those that can be translated `into` one, by how many words they know."""
        models = [each for each in self.models if files.languages_agree((None, each.target), (None, into))]
        if not models:
            raise Refusal(f"{into} is not supported")
        sides = [(each, each.source, each.model.source) for each in models]
        sides += [] if into else [(each, each.target, each.model.target) for each in models]
        best: dict[str, float] = {}
        for served, language, side in sides:
            best[language] = max(best.get(language, 0.0), round(100 * served.known_share(text, side), 1))
        return [Guess(best[language], language) for language in sorted(best, key=lambda language: -best[language])]

    async def run(self, function: Callable[[], Result], size: int) -> Result:
        """Run one piece of work on so many characters."""
        threads = self._short if size <= _TURN_CHARACTERS else self._long
        return await asyncio.get_running_loop().run_in_executor(threads, function)

    async def map(self, function: Callable[[str], Result], passages: Sequence[str]) -> dict[str, Result]:
        """Return the result for each passage. A request queues again after each turn, so a large one delays little."""
        check_lengths(passages)
        turns, results = _turns(list(dict.fromkeys(passages))), {}

        def take(turn: list[str]) -> Callable[[], dict[str, Result]]:
            return lambda: {passage: function(passage) for passage in turn}

        async def work() -> None:
            for turn in turns:
                results.update(await self.run(take(turn), sum(map(len, turn))))

        try:
            await asyncio.gather(*(work() for _ in range(min(self._jobs, len(passages)))))
        finally:
            turns.close()  # After an error, the other workers stop too.
        return results

    async def learn(self, served: Served, source: str, target: str) -> None:
        """Teach a model a correction. It is on disk when this returns."""
        check_lengths([source, target])
        await asyncio.get_running_loop().run_in_executor(self._learning, served.model.learn, [source], [target])


def joined(paragraphs: list[list[str]]) -> list[str]:
    """Return the translations of a text. The n-th has the n-th of each paragraph that has so many."""
    ranks = range(max(map(len, paragraphs)))
    return ["\n".join(own[rank if rank < len(own) else 0] for own in paragraphs) for rank in ranks]


def check_lengths(passages: Sequence[str]) -> None:
    """Refuse a paragraph past the limit."""
    if (longest := max(map(len, passages), default=0)) > MOST_CHARACTERS:
        raise Refusal(f"Invalid request: a paragraph ({longest}) exceeds text limit ({MOST_CHARACTERS})")


def _turns(passages: list[str]) -> Generator[list[str]]:
    turn: list[str] = []
    room = _TURN_CHARACTERS
    for passage in passages:
        if turn and len(passage) > room:
            yield turn
            turn, room = [], _TURN_CHARACTERS
        turn.append(passage)
        room -= len(passage)
    if turn:
        yield turn
