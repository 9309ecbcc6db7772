"""An n-gram language model as a feature, with left states after Heafield et al. (2011).

A string's state is two contexts. The left one is its longest prefix that the model knows: only
those words can score differently once something precedes them. The right one is what the next
word sees. Left words are scored at once as if nothing preceded them, and corrected later.
"""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np

from vanda_py.core.arrays import Array
from vanda_py.core.jit import inline, kernel
from vanda_py.core.machine import int64
from vanda_py.core.vocabulary import Vocabulary, tokenize
from vanda_py.features.counts import UnknownWordCount
from vanda_py.features.ngram_tables import BEGIN, END, ORDER, NgramTables, advance
from vanda_py.features.protocol import CompiledFeature

BEGIN_WORD, END_WORD, UNKNOWN_WORD = "<s>", "</s>", "<unk>"

# A state is `flag | left << 31 | right`. State 0 is a string about which nothing is known.
_CONTEXT_MASK = (1 << 31) - 1
_WHOLE = 1 << 62  # The left context is the whole string, so it may still grow.
_ANCHORED = -1 << 63  # The string was scored after <s>, so it has no left context.


@inline
def _append(tables: Any, state: int, word: int) -> tuple[int, float]:
    """Add a word to a string. Return the state and the word's log probability."""
    contexts, right = tables[0], state & _CONTEXT_MASK
    probability, following = advance(contexts, tables[1], right, word)
    if state & _WHOLE and contexts[following].length > contexts[right].length:
        return _WHOLE | following << 31 | following, probability
    return state & ~(_WHOLE | _CONTEXT_MASK) | following, probability


@inline
def _concatenate(tables: Any, state: int, suffix: int) -> tuple[int, float]:
    """Add a scored string to another. Return the state, and the correction to the sum of their scores."""
    contexts, _, spellings, header = tables
    if state == _WHOLE or suffix & _ANCHORED:
        return suffix, 0.0
    left = suffix >> 31 & _CONTEXT_MASK
    length, first = int64(contexts[left].length), left * max(1, header[ORDER] - 1)
    total, done = 0.0, 0
    # Once the context lies inside the suffix, the remaining words keep their scores.
    while contexts[state & _CONTEXT_MASK].length > done:
        if done == length:
            if suffix & _WHOLE:
                return state, total - contexts[left].alone
            # The next word follows no longer context, so it backs off from each.
            right = state & _CONTEXT_MASK
            while contexts[right].length > length:
                total += contexts[right].backoff
                right = int64(contexts[right].suffix)
            state = state & ~_CONTEXT_MASK | right
            break
        state, probability = _append(tables, state, int64(spellings[first + done]))
        total += probability
        done += 1
    total -= contexts[state & _CONTEXT_MASK].alone
    return state & ~(_WHOLE | _CONTEXT_MASK) | suffix & _CONTEXT_MASK, total


@inline
def _beginning(tables: Any) -> int:
    return _ANCHORED | (tables[3][BEGIN] + 1)  # type: ignore[no-any-return]


@kernel
def _score(tables: Any, words: Array) -> float:
    state, total = _beginning(tables), 0.0
    for word in words:
        state, probability = _append(tables, state, int64(word))
        total += probability
    return total


class NgramModel(CompiledFeature):
    """The log10 probability of the output between `<s>` and `</s>`. Read one with `read_arpa`."""

    binarizable = guesses = True

    def __init__(self, words: Vocabulary[str], tables: NgramTables, name: str = "LanguageModel") -> None:
        self.name = name
        self.words = words
        self.tables: NgramTables = tables
        self._unknown = words.ids[UNKNOWN_WORD]

    @property
    def order(self) -> int:
        """The length of the longest n-grams."""
        return int(self.tables.header[ORDER])

    def __contains__(self, word: object) -> bool:
        return isinstance(word, str) and self.encode(word) != self._unknown

    def encode(self, word: str) -> int:
        return self.words.ids.get(word, self._unknown)

    def unknown_word_count(self) -> UnknownWordCount:
        """Return the feature that counts the words that this model scores as `<unk>`."""
        return UnknownWordCount(self, f"{self.name}_OOV")

    def score(self, sentence: str | Sequence[str]) -> float:
        """Return the log10 probability of a sentence."""
        words = tokenize(sentence) if isinstance(sentence, str) else sentence
        return _score(tuple(self.tables), np.array([self.encode(word) for word in [*words, END_WORD]], np.int32))

    @staticmethod
    def step(tables: Any, site: Any, image: Array, children: Array) -> tuple[int, float]:
        state = _beginning(tables) if site.at_start else _WHOLE
        total = 0.0
        for symbol in image:
            if symbol < 0:
                state, score = _concatenate(tables, state, children[~symbol])
            else:
                state, score = _append(tables, state, int64(symbol))
            total += score
        return state, total

    @staticmethod
    def finish(tables: Any, state: int) -> float:
        state, correction = _concatenate(tables, _beginning(tables), state)
        return correction + _append(tables, state, tables[3][END])[1]

    def __repr__(self) -> str:
        return f"<NgramModel {self.name} of order {self.order} over {len(self.words):,} words>"
