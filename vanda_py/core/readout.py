"""Reads feature values and words off many derivations of one forest at once."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from vanda_py.core import limits
from vanda_py.core.automaton import StringAutomaton
from vanda_py.core.forest import GOAL_RULE, AppliedFeatures, Forest, MatchValues
from vanda_py.core.grammar import Grammar
from vanda_py.core.terms import fold
from vanda_py.core.vocabulary import ANY_WORD, ANY_WORD_ID, Vocabulary
from vanda_py.runtime.arrays import NONE, OUT_OF_SPACE, Array, Ragged, Scratch, offsets_of, ranges
from vanda_py.runtime.jit import kernel

_NEW = 1 << 31
_SPELLING = Scratch(lambda size: (np.empty(size, np.int64), np.empty((size, 2), np.int64)), 1 << 12)


_Entries = tuple[Array, ...]
"""The rows, columns and values of a sparse table."""


def _entries(own_names: list[str], table: Array, names: Vocabulary[str]) -> _Entries:
    columns = np.array([names.add(name) for name in own_names], np.int64)
    return np.repeat(np.arange(len(table)), len(columns)), np.tile(columns, len(table)), table.ravel()


def _summed(entries: list[_Entries], height: int, width: int) -> Array:
    if not entries:
        return np.zeros((height, width))
    rows, columns, values = map(np.concatenate, zip(*entries, strict=True))
    return np.bincount(rows * np.int64(width) + columns, values, height * width).reshape(height, width)


class Origin(NamedTuple):
    """What derivations need of their forest. Its edges are left out, so that they can be freed."""

    grammar: Grammar
    input: StringAutomaton
    source: str
    matches: Array
    read_arcs: Array
    scorers: tuple[AppliedFeatures, ...]

    @staticmethod
    def of(forest: Forest) -> Origin:
        """Return the origin of a forest's derivations."""
        return Origin(forest.grammar, forest.input, forest.source, forest.matches, forest.read_arcs, forest.scorers)

    def arcs(self, steps: Array) -> Ragged:
        """Return the input arcs that each step reads."""
        starts, counts = (self.matches[name][steps["match"]] for name in ("first_read", "words"))
        return Ragged(offsets_of(counts), self.read_arcs[ranges(starts, counts)])

    def features(self, steps: Ragged, of_rules: bool = True) -> tuple[list[str], Array]:
        """Return the names of the features that occur, and a row of their values for each derivation.

        Without `of_rules`, only those of the input and of output products are counted.
        """
        rules, rows = steps.values["rule"], steps.owners
        counted = (rules != GOAL_RULE) & of_rules
        fired = self.grammar.features.take(rules[counted])
        numbers, columns = np.unique(fired.values["name"], return_inverse=True)
        names = Vocabulary(self.grammar.feature_names.names[number] for number in numbers.tolist())
        entries: list[_Entries] = [(rows[counted][fired.owners], columns, fired.values["value"])]
        entries += self._arc_features(steps.values, rules == GOAL_RULE, rows, names)
        for scorer in self.scorers:
            entries.append(_entries(*scorer.values(steps.values, self.matches), names))
        return names.names, _summed(entries, steps.size, len(names))

    def input_features(self, edges: Array) -> tuple[list[str], Array]:
        """Return the names of the features that the input brings, and a row of their values for each edge."""
        names: Vocabulary[str] = Vocabulary()
        entries = self._arc_features(edges, edges["first_rule"] == 0, np.arange(len(edges)), names)
        for own in (scorer for scorer in self.scorers if isinstance(scorer, MatchValues)):
            entries.append(_entries(own.names, own.table[edges["match"]], names))
        return names.names, _summed(entries, len(edges), len(names))

    def _arc_features(self, steps: Array, is_goal: Array, rows: Array, names: Vocabulary[str]) -> list[_Entries]:
        if self.input.features is None:
            return []
        arcs, ends = self.arcs(steps), self.matches["stop"][steps["match"][is_goal]]
        featured = np.array([bool(values) for values in self.input.features], bool)[arcs.values]
        read = zip(rows[arcs.owners[featured]].tolist(), arcs.values[featured].tolist(), strict=True)
        along = [(row, self.input.features[arc]) for row, arc in read]
        along += [(row, self.input.finals[end]) for row, end in zip(rows[is_goal].tolist(), ends.tolist(), strict=True)]
        triples = [(row, names.add(name), value) for row, values in along for name, value in values.items()]
        return [tuple(map(np.array, zip(*triples, strict=True)))] if triples else []

    def words(self, steps: Ragged, on: str, new_words: Vocabulary[str]) -> Ragged:
        """Return each derivation's yield as the numbers that `number_words` gives."""
        if not self.grammar.interpretation(on).algebra.keeps_order:
            return Ragged.from_rows([self._moved_words(row, on, new_words) for row in steps.rows()], np.int64)
        yields, arc_words = self.grammar.interpretation(on).yields, self.number_words(self.input.words, on, new_words)
        offsets, ends = np.zeros(steps.size + 1, np.int64), np.empty(len(steps.values), np.int64)

        def spell(space: tuple[Array, Array]) -> Array | None:
            count = _spell(*steps, *yields, self.matches, arc_words, ends, offsets, *space)
            return None if count == OUT_OF_SPACE else space[0][:count].copy()

        refusal = "the derivations have more than {limit:,} words"
        return Ragged(offsets, _SPELLING.run(spell, limit=limits.K_BEST_CANDIDATES, refusal=refusal))

    def _moved_words(self, steps: list[tuple[int, int, int]], on: str, new_words: Vocabulary[str]) -> list[int]:
        """Where an algebra moves words apart, only the value shows their order."""
        interpretation = self.grammar.interpretation(on)

        def evaluate(step: tuple[int, int, int], children: list[Any]) -> Any:
            arc = self.matches["arc"][step[2]]
            return interpretation.evaluate(step[0], children, ANY_WORD if arc == NONE else self.input.words[arc])

        words = interpretation.algebra.words_of(fold(steps[1:], lambda step: step[1], evaluate))
        numbers: list[int] = self.number_words(words, on, new_words).tolist()
        return numbers

    def strings(self, steps: Ragged, on: str) -> list[str]:
        """Return each derivation's yield as text."""
        new_words: Vocabulary[str] = Vocabulary()
        rows, known, new = (
            self.words(steps, on, new_words).rows(),
            self.grammar.interpretation(on).words.names,
            new_words.names,
        )
        return [" ".join([known[word] if word < _NEW else new[word - _NEW] for word in row]) for row in rows]

    def number_words(self, words: Sequence[str], on: str, new_words: Vocabulary[str]) -> Array:
        """Give words their number in an interpretation or, if it lacks them, 2**31 plus that in `new_words`."""
        known = self.grammar.interpretation(on).words.ids
        return np.array([known[word] if word in known else _NEW + new_words.add(word) for word in words], np.int64)


@kernel
def _spell(
    starts: Array,
    steps: Array,
    image_offsets: Array,
    symbols: Array,
    matches: Array,
    arc_words: Array,
    ends: Array,
    offsets: Array,
    words: Array,
    stack: Array,
) -> int:
    """Walk each derivation through its images. `ends[i]` becomes the step after the subtree of step i."""
    for index in range(len(steps) - 1, -1, -1):
        ends[index] = index + 1
        for _ in range(steps[index].rank):
            ends[index] = ends[ends[index]]
    count = 0
    for row in range(len(starts) - 1):
        stack[0, 0], stack[0, 1], depth = starts[row] + 1, 0, 0
        while depth >= 0:
            step = steps[stack[depth, 0]]
            position = image_offsets[step.rule] + stack[depth, 1]
            stack[depth, 1] += 1
            if position == image_offsets[step.rule + 1]:
                depth -= 1
            elif max(count, depth + 1) == len(words):
                return OUT_OF_SPACE
            elif symbols[position] < 0:
                child = stack[depth, 0] + 1
                for _ in range(~symbols[position]):
                    child = ends[child]
                depth += 1
                stack[depth, 0], stack[depth, 1] = child, 0
            else:
                arc = matches[step.match].arc
                words[count] = arc_words[arc] if symbols[position] == ANY_WORD_ID and arc != NONE else symbols[position]
                count += 1
        offsets[row + 1] = count
    return count
