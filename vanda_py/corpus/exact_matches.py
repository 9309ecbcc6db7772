"""A segment that was trained or learned comes back with its translation."""

from __future__ import annotations

from bisect import bisect_right
from collections.abc import Iterator
from typing import NamedTuple

from vanda_py.core.automaton import StringAutomaton
from vanda_py.core.grammar import Rule
from vanda_py.corpus.memory import Memory, Origin
from vanda_py.formats.tables.dialects import CDEC
from vanda_py.formats.tables.glue import images_of
from vanda_py.grammar.sources import RuleSource
from vanda_py.text.steps import PreparedPair, Step
from vanda_py.text.tokens import Sentence, Token

EXACT_MATCH = "ExactMatch"
"""The feature that counts the words on both sides of a whole segment from the corpus."""

MATCH_LABEL = "exact-match"
_BLANKS = " \t\r\n"


class Match(NamedTuple):
    """What is remembered of an input."""

    origin: Origin
    pair: PreparedPair


def match_of(input: StringAutomaton) -> Match | None:
    """Return what `ExactMatches` has found for a prepared input."""
    return input.sentences[0].notes.get(EXACT_MATCH) if len(input.sentences) == 1 else None


class ExactMatches(Step, RuleSource, kind="exact matches"):
    """Offers the stored translation as one rule, so that it takes part in the search like any other.

    As the first step it finishes last, and gives that translation the spelling that it was stored with.
    """

    feature_names = (EXACT_MATCH,)

    def __init__(self, memory: Memory, ambiguous: bool = True) -> None:
        """Without `ambiguous`, a segment with several translations in the training text is left to the search."""
        self.memory, self.ambiguous = memory, ambiguous

    def prepare(self, sentence: Sentence) -> None:
        if origin := self.memory.recall(sentence.raw, self.ambiguous):
            pair = self.memory.text.prepare_pair(sentence.raw, origin.target.strip(_BLANKS))
            sentence.notes[EXACT_MATCH], sentence.stays_whole = Match(origin, pair), True

    def prepare_pair(self, source: Sentence, target: Sentence) -> None:
        pass

    def rules(self, sentence: StringAutomaton) -> Iterator[Rule]:
        if match := match_of(sentence):
            tokens, (source, target) = sentence.sentences[0].tokens, match.pair
            # Training cuts some words into parts that the input has only as another reading.
            starts = [token.start for token in tokens]
            places = [max(0, bisect_right(starts, token.start) - 1) for token in source.tokens]
            links = sorted({(places[i], j) for i, j in self.memory.align([match.pair]).row(0)}) if tokens else []
            images = images_of([token.word for token in tokens], [*target.words])
            yield Rule(
                CDEC.goal, MATCH_LABEL, (), images, {EXACT_MATCH: len(tokens) + len(target.tokens)}, links, glue=True
            )

    def finish(self, words: list[Token], sentence: Sentence) -> None:
        match: Match | None = sentence.notes.get(EXACT_MATCH)
        written = sentence.notes["written"]
        if not match or [word for word, _ in written] != match.pair.target.words:
            return
        text = "".join(word.gap + word.text for word in words)
        before, after = text.removesuffix(text.lstrip(_BLANKS)), text.removeprefix(text.rstrip(_BLANKS))
        raw, done, stored = match.pair.target.raw, 0, []
        for token, (_, sources) in zip(match.pair.target.tokens, written, strict=True):
            start = max(done, token.start)
            stop = max(start, token.stop)
            stored.append(Token(token.word, raw[start:stop], before + raw[done:start], sources=sources))
            before, done = "", stop
        words[:] = [*stored, Token("", "", before + raw[done:] + after)]
