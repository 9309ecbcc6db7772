"""How far the words of an output are from those that a person has typed."""

from __future__ import annotations

import functools
from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from vanda_py.constraints.closest import NEVER, Automaton
from vanda_py.constraints.units import folded
from vanda_py.text.tokens import GOES_ON, JOINER

# The costs of an output word for a typed one, and of a word that only one side has.
_OTHER_CASE, _OTHER_ENDING, _OTHER_WORD = 1, 2, 4
_ONLY_TYPED, _ONLY_WRITTEN = 5, 4
_PROGRESS, _BEAM = 2, 8
_STEM = 4  # Letters that two forms of a word share.
_REACH = 4  # Typed words that one word of the output can take us past.

_Move = tuple[int, int, int]
"""From a state, to a state, at a cost."""


class Typed(NamedTuple):
    """One typed word."""

    word: str
    """As the grammar would write it."""
    text: str
    touches: bool = False
    """Whether no blank parts it from the word before."""
    any_case: bool = False
    """Whether its capitals may come from its place in the line."""


@functools.lru_cache(1 << 17)
def _spelling(word: str) -> tuple[str, str]:
    text = word.strip(JOINER).removesuffix(GOES_ON) or word
    return text, folded(text)


class TypedWords:
    """The last word may go on, and is empty after a blank."""

    def __init__(self, words: Sequence[Typed]) -> None:
        self.words = words
        self._by_stem: dict[str, list[int]] = {}
        for place, typed in enumerate(words):
            for key in dict.fromkeys([_spelling(typed.word)[1], folded(typed.text)]):
                self._by_stem.setdefault(key[:_STEM], []).append(place)
        # A word of the output may also spell several typed ones that touch.
        self._runs: dict[str, list[tuple[int, int]]] = {}
        self._endings: list[tuple[int, str]] = []
        for start in range(len(words)):
            text = ""
            for stop, typed in enumerate(words[start : start + _REACH], start + 1):
                if text and not typed.touches:
                    break
                text += typed.text
                if stop == len(words):
                    self._endings.append((start, text))
                elif stop > start + 1:
                    self._runs.setdefault(text, []).append((start, stop))

    def automaton(self, words: Sequence[str], texts: Mapping[str, Sequence[str]]) -> Automaton:
        """Return the automaton for some words of an output. `texts` has what a mask among them may turn into."""
        endings, stems, runs = tuple(folded(text) for _, text in self._endings if text), self._by_stem, self._runs
        kinds: dict[tuple[_Move, ...], int] = {tuple(self._moves(" ", ())): 0}
        codes = [0] * len(words)
        for index, (word, (text, key)) in enumerate(zip(words, map(_spelling, words), strict=True)):
            if key[:_STEM] in stems or key.startswith(endings) or text in runs or word in texts or word[0] == JOINER:
                codes[index] = kinds.setdefault(tuple(self._moves(word, texts.get(word, ()))), len(kinds))
        count = len(self.words)
        moves = np.full((len(kinds), count + 1, _REACH + 1), NEVER, np.int32)
        moves[:, :count, 0], moves[:, :count, 1], moves[:, count, 0] = _ONLY_WRITTEN, _OTHER_WORD, 0
        for code, own in enumerate(kinds):
            for start, stop, cost in own:
                moves[code, start, stop - start] = min(cost, moves[code, start, stop - start])
        # A word that is only typed comes before one that is written.
        for reach in range(1, _REACH):
            np.minimum(moves[:, :-1, reach], moves[:, 1:, reach - 1] + _ONLY_TYPED, out=moves[:, :-1, reach])
        return Automaton(codes, moves, _ONLY_TYPED * np.arange(count, -1, -1), _PROGRESS, _BEAM)

    def _moves(self, word: str, texts: Sequence[str]) -> list[_Move]:
        own, own_key = _spelling(word)
        found = []
        for place in self._by_stem.get(own_key[:_STEM], ()):
            typed = self.words[place]
            text, key = _spelling(typed.word)
            cost = 0 if own == text else _OTHER_ENDING if own_key != key else _OTHER_CASE * (not typed.any_case)
            found.append((place, place + 1, cost))
        for text in (own, *texts):
            found += [(start, stop, 0) for start, stop in self._runs.get(text, ())]
            for start, typed_text in self._endings:
                if folded(text).startswith(folded(typed_text)) and (typed_text or word[0] != JOINER):
                    is_same = text.startswith(typed_text) or self.words[start].any_case
                    found.append((start, len(self.words), _OTHER_CASE * (not is_same)))
        return found

    def covered(self, words: Sequence[str]) -> int:
        """Return how many words at the start of an output the typed ones stand for."""
        automaton = self.automaton(words, {})
        states = len(automaton.endings)
        costs = np.full(states + _REACH, NEVER)
        costs[0], totals = 0, [automaton.endings[0]]
        for code in automaton.codes:
            reached, costs = costs[: states - 1, None] + automaton.moves[code, :-1], np.full(len(costs), NEVER)
            for reach in range(_REACH + 1):
                np.minimum(costs[reach : reach + states - 1], reached[:, reach], out=costs[reach : reach + states - 1])
            totals.append((costs[:states] + automaton.endings).min())
        return int(np.argmin(totals))
