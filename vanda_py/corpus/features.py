"""Features that draw the output towards text that the model remembers."""

from __future__ import annotations

from typing import Any, Self

import numpy as np

from vanda_py.core.forest import Forest
from vanda_py.corpus.memory import Memory
from vanda_py.corpus.ngram_gains import Gains, NgramGain, code_of
from vanda_py.corpus.occurrences import AlignedCorpus
from vanda_py.runtime.arrays import NONE, Array, Ragged
from vanda_py.runtime.jit import inline, kernel
from vanda_py.runtime.sorting import sort_by

_MOST_CANDIDATES = 200
_LEAST_SIMILARITY = 0.6
_MARKS = 1 << 12


class LearnedLanguageModel(NgramGain, kind="learned n-grams"):
    """A cache language model (Kuhn and De Mori 1990) of the learned targets. Rare and recent n-grams gain most."""

    def __init__(self, memory: Memory) -> None:
        self.memory = memory

    def bind(self, forest: Forest, context: Any) -> Self | None:
        self.memory.refresh()
        gains = self.memory.lessons.gains
        return self.with_gains(gains) if len(gains.tables.entries) else None


class CloseMatch(NgramGain, kind="close match"):
    """Counts the output's words and pairs of words that the translation of the most similar corpus sentence has.

    Each counts by how far the similarity, the share of words in common, is above the least that helps.
    """

    def __init__(self, memory: Memory, offsets: Array, pairs: Array) -> None:
        """`offsets` and `pairs` list the pairs that have each source word, unless the word is frequent."""
        self.memory, self.offsets, self.pairs = memory, offsets, pairs

    @staticmethod
    def of(memory: Memory) -> CloseMatch:
        """Index the rare words of a corpus."""
        sources = Ragged(memory.corpus.source_offsets, memory.corpus.sources)
        counts = np.bincount(sources.values)
        rare = sources.where(counts[sources.values] <= _MOST_CANDIDATES)
        order = np.argsort(rare.values, kind="stable")
        return CloseMatch(memory, *Ragged.from_owners(rare.values[order], rare.owners[order], len(counts)))

    def bind(self, forest: Forest, context: Any) -> Self | None:
        memory, input = self.memory, forest.input
        words = np.array([memory.words[0].ids.get(word, 0) for word in input.words], np.int64)
        length = len(words) if input.positions is None else len(set(input.positions))
        work, marks = np.empty((2, len(words)), np.int64), np.zeros(_MARKS, bool)
        pair, similarity = _closest(memory.corpus, self.offsets, self.pairs, words, length, work, marks)
        if pair == NONE:
            return None
        target = Ragged(memory.corpus.target_offsets, memory.corpus.targets).row(pair)
        codes, gains = np.array([code_of(memory.words[1].names[word]) for word in target], np.int64), Gains()
        gain = (similarity - _LEAST_SIMILARITY) / (1 - _LEAST_SIMILARITY)
        gains.add(Ragged(np.array([0, len(codes)]), codes), np.full((2, len(codes)), gain))
        return self.with_gains(gains)


@inline
def _similarity(corpus: AlignedCorpus, pair: int, length: int, marks: Array) -> float:
    """Dice's coefficient. Words are known by a few bits, which seldom errs."""
    first, stop, shared = corpus.source_offsets[pair], corpus.source_offsets[pair + 1], 0
    for word in corpus.sources[first:stop]:
        shared += marks[word & (_MARKS - 1)]
    return 2 * min(shared, length) / (length + stop - first)  # type: ignore[no-any-return]


@kernel
def _closest(
    corpus: AlignedCorpus, offsets: Array, pairs: Array, words: Array, length: int, work: Array, marks: Array
) -> tuple[int, float]:
    """Try the pairs that have the input's rarest words. Return the best and its similarity, or NONE."""
    order, counts = work[0], work[1]
    for place, word in enumerate(words):
        marks[word & (_MARKS - 1)], order[place] = True, place
        counts[place] = offsets[word + 1] - offsets[word] if word + 1 < len(offsets) else 0
    sort_by(order, 0, len(order), counts)
    best, highest, tried = NONE, _LEAST_SIMILARITY, 0
    for place in order:
        tried += counts[place]
        for offset in range(counts[place] if tried <= _MOST_CANDIDATES else 0):
            pair = pairs[offsets[words[place]] + offset]
            similarity = _similarity(corpus, pair, length, marks)
            if similarity > highest:
                best, highest = pair, similarity
    return best, highest
