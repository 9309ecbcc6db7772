"""How far the words of an output are from those that a person has typed."""

from __future__ import annotations

import functools
from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from vanda_py.constraints.chart import NEVER
from vanda_py.constraints.closest import Automaton
from vanda_py.constraints.units import folded
from vanda_py.runtime.arrays import Array
from vanda_py.text.scripts import kind_of
from vanda_py.text.tokens import GOES_ON, JOINER, MARKS

# Chosen by the keystrokes that they save on the development set of program messages.
_OTHER_CASE, _OTHER_ENDING, _OTHER_WORD = 1, 2, 4  # The cost of an output word that stands for a typed one,
_ONLY_TYPED, _ONLY_WRITTEN = 5, 3  # of a word that only one side has,
_MARK = 2  # and of any of these for punctuation.
_PROGRESS, _BEAM = 2, 4
_SLIGHT = _OTHER_CASE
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


class _Spelling(NamedTuple):
    text: str
    key: str
    stem: str
    is_mark: bool


@functools.lru_cache(1 << 17)
def _spelling(word: str) -> _Spelling:
    text = bare(word)
    return _Spelling(text, folded(text), folded(text)[:_STEM], bool(text.strip()) and kind_of(text) in MARKS)


def bare(word: str) -> str:
    """Return a word of the grammar without the signs that say what it touches."""
    return word.strip(JOINER).removesuffix(GOES_ON) or word


class TypedWords:
    """The last word may go on, and is empty after a blank."""

    def __init__(self, words: Sequence[Typed]) -> None:
        self.words = words
        self._by_stem: dict[str, list[int]] = {}
        for place, typed in enumerate(words):
            self._by_stem.setdefault(_spelling(typed.word).stem, []).append(place)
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
        kinds = {(False, self._moves(" ", ())): 0}
        codes = [0] * len(words)
        for index, (word, (text, key, stem, is_mark)) in enumerate(zip(words, map(_spelling, words), strict=True)):
            if stem in stems or key.startswith(endings) or is_mark or text in runs or word in texts or text != word:
                codes[index] = kinds.setdefault((is_mark, self._moves(word, texts.get(word, ()))), len(kinds))
        are_marks = np.array([_spelling(typed.word).is_mark for typed in self.words])
        passing = np.where(are_marks, _MARK, _ONLY_TYPED)
        table = self._table(list(kinds), are_marks, passing)
        return Automaton(codes, table, np.append(np.cumsum(passing[::-1])[::-1], 0), _PROGRESS, _BEAM, _SLIGHT)

    def _moves(self, word: str, texts: Sequence[str]) -> tuple[_Move, ...]:
        """Return the moves that a word has, beyond those of any other."""
        own, found = _spelling(word), []
        for place in self._by_stem.get(own.stem, ()):
            typed = _spelling(self.words[place].word)
            if own.text == typed.text or (own.key == typed.key and self.words[place].any_case):
                found.append((place, place + 1, 0))
            else:
                found.append((place, place + 1, _OTHER_CASE if own.key == typed.key else _OTHER_ENDING))
        for text in (own.text, *texts):
            found += [(start, stop, 0) for start, stop in self._runs.get(text, ())]
            for start, ending in self._endings:
                if folded(text).startswith(folded(ending)) and (ending or word[0] != JOINER):
                    is_same = text.startswith(ending) or self.words[start].any_case
                    found.append((start, len(self.words), 0 if is_same else _OTHER_CASE))
        return tuple(found)

    def _table(self, kinds: Sequence[tuple[bool, Sequence[_Move]]], typed_marks: Array, passing: Array) -> Array:
        """Return `Automaton.moves`. `passing` has the cost of each typed word if the output lacks it."""
        marks = np.array([[is_mark] for is_mark, _ in kinds])
        moves = np.full((len(kinds), len(passing) + 1, _REACH + 1), NEVER, np.int32)
        moves[:, :-1, 0], moves[:, -1, 0] = np.where(marks, _MARK, _ONLY_WRITTEN), 0
        moves[:, :-1, 1] = np.where(marks == typed_marks, np.where(marks, _MARK, _OTHER_WORD), NEVER)
        for code, (_, own) in enumerate(kinds):
            for start, stop, cost in own:
                moves[code, start, stop - start] = min(cost, moves[code, start, stop - start])
        # Words that are only typed come before one that is written.
        for reach in range(1, _REACH):
            np.minimum(moves[:, :-1, reach], moves[:, 1:, reach - 1] + passing, out=moves[:, :-1, reach])
        return moves

    def covered(self, words: Sequence[str]) -> int:
        """Return how many words at the start of an output the typed ones stand for."""
        codes, moves, endings, *_ = self.automaton(words, {})
        count = len(self.words)
        costs, totals = np.append(0, np.full(count + _REACH, NEVER)), [endings[0]]
        for code in codes:
            reached, costs = costs[:count, None] + moves[code, :-1], np.full(len(costs), NEVER)
            for reach in range(_REACH + 1):
                np.minimum(costs[reach : reach + count], reached[:, reach], out=costs[reach : reach + count])
            totals.append((costs[: count + 1] + endings).min())
            if costs.min() >= min(totals):
                break
        return int(np.argmin(totals))
