"""A lexicon that looks at the input around each word (Berger et al. 1996; Carpuat and Wu 2007).

For each source word, a log-linear model chooses among its commonest translations and none at all.
Each clue from the context has a weight for the translation, and one for the translation's word
class, which all source words share.
"""

from __future__ import annotations

import copy
from collections.abc import Mapping
from typing import Any, NamedTuple, Self

import numpy as np

from vanda_py.core.forest import Forest
from vanda_py.core.vocabulary import Vocabulary
from vanda_py.features.protocol import CompiledFeature
from vanda_py.runtime.arrays import NONE, Array
from vanda_py.runtime.hashing import scramble
from vanda_py.runtime.jit import inline, kernel
from vanda_py.runtime.machine import int64

NO_WORD, OTHER_WORD = "", " "
"""Numbers 0 and 1 of both vocabularies: beyond the sentence or no translation, and an unknown word."""

CHOICES = 24
CLASSES = 100
LONGEST_ROW = CLASSES + 1
REACH = 4
BAG_REACH = 12
WINDOW = 2 * BAG_REACH + 1
MOST_CLUES = 6 * WINDOW
_FLOOR = -3.0


class LexiconTables(NamedTuple):
    """The model."""

    first_choices: Array
    choices: Array
    """For each source word, up to `CHOICES` target words, the commonest first."""
    priors: Array
    source_classes: Array
    target_classes: Array
    weights: Array
    """Rows start at hashed places, and overlap."""
    unit: float
    """What a weight of 1 stands for. Once trained, weights are single bytes."""


@inline
def _clue(kind: int, first: int, second: int) -> int:
    return scramble(scramble(kind << 32 | first) << 31 | second)


@inline
def find_rows(tables: LexiconTables, window: Array, rows: Array) -> int:
    """Write where the weights of each clue start: by choice in column 0, by class in column 1. Return the number."""
    classes, word, count = tables.source_classes, int64(window[BAG_REACH]), 0
    for place in range(WINDOW):
        offset, other = place - BAG_REACH, int64(window[place])
        side = 1 if offset > 0 else 0
        if abs(offset) <= REACH:
            following = int64(classes[window[place + 1]])
            rows[count, 0] = _clue(place, other, int64(0))
            rows[count + 1, 0] = _clue(WINDOW + place, int64(classes[other]), int64(0))
            count += 2
            if -3 <= offset <= 2:
                rows[count, 0] = _clue(2 * WINDOW + place, int64(classes[other]), following)
                count += 1
        if offset != 0 and other != 0:
            rows[count, 0] = _clue(3 * WINDOW + side + 2 * (abs(offset) > REACH), other, int64(0))
            count += 1
    places = len(tables.weights) - LONGEST_ROW
    for clue in range(count):
        rows[clue, 0], rows[clue, 1] = scramble(rows[clue, 0] << 31 | word) % places, rows[clue, 0] % places
    return count


@inline
def predict(tables: LexiconTables, word: int, rows: Array, clues: int, probabilities: Array) -> int:
    """Write the probability of each of a word's choices, and return their number."""
    first, best, total = tables.first_choices[word], -np.inf, 0.0
    count: int = tables.first_choices[word + 1] - first
    for choice in range(count):
        own_class, evidence = tables.target_classes[tables.choices[first + choice]], 0.0
        for clue in range(clues):
            evidence += tables.weights[rows[clue, 0] + choice] + tables.weights[rows[clue, 1] + own_class]
        probabilities[choice] = tables.priors[first + choice] + tables.unit * evidence
        best = max(best, probabilities[choice])
    for choice in range(count):
        probabilities[choice] = np.exp(probabilities[choice] - best)
        total += probabilities[choice]
    for choice in range(count):
        probabilities[choice] /= total
    return count


@kernel
def _score_arcs(
    tables: LexiconTables,
    arcs: Array,
    words: Array,
    neighbours: Array,
    window: Array,
    rows: Array,
    scores: Array,
    choices: Array,
) -> None:
    """The context of an arc runs along one arc into and one out of each state, with known words if there are any."""
    for state in range(len(neighbours)):
        neighbours[state, 0] = neighbours[state, 1] = NONE
    for arc in range(len(arcs)):
        for side, state in ((0, arcs[arc].target), (1, arcs[arc].source)):
            if neighbours[state, side] == NONE or words[neighbours[state, side]] == 1:
                neighbours[state, side] = arc
    for arc in range(len(arcs)):
        window[BAG_REACH] = words[arc]
        for side in range(2):
            other = arc
            for distance in range(1, BAG_REACH + 1):
                if other != NONE:
                    other = neighbours[arcs[other].target if side else arcs[other].source, side]
                window[BAG_REACH + (distance if side else -distance)] = 0 if other == NONE else words[other]
        for is_guess in range(2):
            own, clues = scores[is_guess, arc], 0 if is_guess else find_rows(tables, window, rows)
            for choice in range(predict(tables, int64(words[arc]), rows, clues, own)):
                own[choice] = max(np.log10(own[choice]), _FLOOR)
                choices[arc, choice] = tables.choices[tables.first_choices[words[arc]] + choice]


class ContextLexicon(CompiledFeature, kind="context lexicon"):
    """The sum, over the input words, of the log10 probability of what each is linked to in its rule.

    It reads a grammar from its first interpretation to its second. Make one with `train_context_lexicon`.
    """

    local, guesses, swing = True, True, 0.0

    def __init__(self, sources: Vocabulary[str], targets: Vocabulary[str], model: LexiconTables) -> None:
        self.sources, self.targets, self.model = sources, targets, model

    def to_data(self) -> dict[str, Any]:
        return {"sources": self.sources.names, "targets": self.targets.names, "tables": self.model}

    @classmethod
    def from_data(cls, data: Mapping[str, Any]) -> Self:
        return cls(Vocabulary(data["sources"]), Vocabulary(data["targets"]), LexiconTables(*data["tables"]))

    def encode(self, word: str) -> int:
        return self.targets.ids.get(word, 1)

    def bind(self, forest: Forest, context: Any) -> Self:
        input, grammar = forest.input, forest.grammar
        words = np.array([self.sources.ids.get(word, 1) for word in input.words], np.int64)
        scores, neighbours = np.empty((2, len(words), CHOICES)), np.empty((len(input.first_arcs), 2), np.int64)
        space = np.empty(WINDOW, np.int64), np.empty((MOST_CLUES, 2), np.int64)
        choices = np.full(scores.shape[1:], NONE, np.int32)
        _score_arcs(self.model, input.arcs, words, neighbours, *space, scores, choices)
        bound = copy.copy(self)
        rules = *grammar.interpretation(forest.source).yields, *grammar.links
        bound.tables = (scores.ravel(), choices.ravel(), forest.read_arcs, *rules)
        return bound

    @staticmethod
    def step(tables: Any, site: Any, image: Array, children: Array) -> tuple[int, float]:
        scores, choices, read_arcs, offsets, symbols, link_offsets, links = tables
        # A guess ignores the context, so that it holds for every input.
        scores, total, read = scores[len(choices) * site.is_guess :], 0.0, site.first_read
        for position in range(offsets[site.number + 1] - offsets[site.number] if site.words else 0):
            if symbols[offsets[site.number] + position] < 0:
                continue
            first, own, count = read_arcs[read] * CHOICES, 0.0, 0
            read += 1
            for index in range(link_offsets[site.number], link_offsets[site.number + 1]):
                if links[index].source == position and links[index].target < len(image):
                    own += _score_of(scores, choices, first, int64(image[links[index].target]))
                    count += 1
            if count:
                total += own / count
            else:
                # A rule without links, such as pass-through, is none of the choices.
                has_links = link_offsets[site.number] < link_offsets[site.number + 1]
                total += _score_of(scores, choices, first, int64(0 if has_links else 1))
        return 0, total


@inline
def _score_of(scores: Array, choices: Array, first: int, word: int) -> float:
    for index in range(first, first + CHOICES):
        if choices[index] == word:
            return scores[index]  # type: ignore[no-any-return]
    return _FLOOR
