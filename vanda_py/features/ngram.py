"""An n-gram language model as a feature, with left states after Heafield et al. (2011).

A string's state is two contexts. The left one is its longest prefix that other words can lengthen to an n-gram:
only those words can score differently once something precedes them. The right one is what the next
word sees. Left words are scored at once as if nothing preceded them, and corrected later.
"""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple, Self

import numpy as np

from vanda_py.core.vocabulary import Vocabulary, tokenize
from vanda_py.features.counts import UnknownWordCount
from vanda_py.features.ngram_tables import NgramTables, advance
from vanda_py.features.protocol import CompiledFeature
from vanda_py.runtime.arrays import Array, record
from vanda_py.runtime.hashing import scramble
from vanda_py.runtime.jit import inline, kernel
from vanda_py.runtime.machine import int64

BEGIN_WORD, END_WORD, UNKNOWN_WORD = "<s>", "</s>", "<unk>"

_CONTEXT_BITS = 31
_ANCHORED = (1 << _CONTEXT_BITS) - 1  # In place of the left context: the string was scored after <s>.
_JOIN = record(key=np.int64, state=np.int64, correction=np.float64)
_JOINS_KEPT = 1 << 13


class _State(NamedTuple):
    """With two empty contexts, this is the empty string if it is whole, and otherwise an unknown one."""

    left: int
    right: int
    whole: bool
    """Whether both contexts are the entire string."""


class _Tables(NamedTuple):
    """`NgramTables`, and one thread's recent joins."""

    grams: Array
    contexts: Array
    starts: Array
    markers: Array
    joins: Array


@inline
def _pack(state: _State) -> int:
    return (state.left << _CONTEXT_BITS | state.right) << 1 | state.whole


@inline
def _unpack(bits: int) -> _State:
    return _State(bits >> _CONTEXT_BITS + 1, bits >> 1 & (1 << _CONTEXT_BITS) - 1, bits & 1 == 1)


@inline
def _word(word: int) -> _State:
    return _State(word + 1, word + 1, True)


@inline
def _beginning(tables: _Tables) -> _State:
    return _State(_ANCHORED, tables.markers[0].begin + 1, False)


@inline
def _concatenate(tables: _Tables, first: _State, second: _State) -> tuple[_State, float]:
    """Return the state of two strings in a row, and the correction to their scores.

    A search joins the same ends again and again, so recent results are kept.
    """
    key = (first.right << 1 | first.whole) << 32 | second.left << 1 | second.whole
    join = tables.joins[scramble(key) % _JOINS_KEPT]
    if join.key != key:
        joined, join.correction = _join_ends(tables.grams, tables.contexts, first, second)
        join.key, join.state = key, _pack(joined)
    left, right, whole = _unpack(join.state)
    return _State(left if first.whole else first.left, right if second.whole else second.right, whole), join.correction


@inline
def _join_ends(grams: Array, contexts: Array, first: _State, second: _State) -> tuple[_State, float]:
    """Score the left end of a string again, after the right end of another. Only a whole string's far end changes."""
    if second.left == _ANCHORED:
        return _State(0, 0, False), 0.0
    left, context, whole, correction = first.right, first.right, first.whole, 0.0
    done = int64(0)  # The part of the left end that has been read.
    while done != second.left and context != done:
        done = _one_word_more(contexts, second.left, done)
        probability, longer = advance(grams, contexts, context, int64(grams[done].word))
        whole = whole and contexts[longer].prefix == context
        left, context = longer if whole else left, longer
        correction += probability - grams[done].probability
    if context == done:  # No later word looks back into the first string.
        context = second.left
    if not second.whole:
        # The word after the left end follows no longer context, so it backs off from each.
        while context != second.left:
            correction += contexts[context].backoff
            context = int64(contexts[context].suffix)
        return _State(left, 0, False), correction
    right = _effective(contexts, context)
    return _State(left, right, whole and right == context), correction


@inline
def _one_word_more(contexts: Array, context: int, prefix: int) -> int:
    """Return the prefix of a context that is one word longer than another."""
    while contexts[context].prefix != prefix:
        context = int64(contexts[context].prefix)
    return context


@inline
def _effective(contexts: Array, context: int) -> int:
    """Drop the first words of a context while they change no probability, so that more states are equal."""
    while contexts[context].first_follower == contexts[context + 1].first_follower and contexts[context].backoff == 0:
        context = int64(contexts[context].suffix)
    return context


@kernel
def _score(grams: Array, contexts: Array, words: Array) -> float:
    context, total = words[0] + 1, 0.0
    for position in range(1, len(words)):
        probability, context = advance(grams, contexts, context, words[position])
        total += probability
    return total


class NgramModel(CompiledFeature, kind="n-grams"):
    """The log10 probability of the output between `<s>` and `</s>`. Read one with `read_arpa`."""

    binarizable = guesses = True

    def __init__(
        self,
        words: Vocabulary[str],
        tables: NgramTables,
        name: str = "LanguageModel",
        classes: Mapping[str, str] | None = None,
    ) -> None:
        self.name = name
        self.words, self.classes = words, classes
        self.tables: NgramTables = tables
        self._unknown_counts: dict[str, UnknownWordCount] = {}
        self._unknown = words.ids[UNKNOWN_WORD]
        # Context can make a rare word certain, and help the words after it.
        self.swing = -1.5 * float(np.median(tables.grams["probability"][1 : len(words) + 1]))

    @property
    def order(self) -> int:
        """The length of the longest n-grams."""
        return len(self.tables.starts) - 2

    def __contains__(self, word: object) -> bool:
        return isinstance(word, str) and self.encode(word) != self._unknown

    def encode(self, word: str) -> int:
        if self.classes is not None:
            word = self.classes.get(word) or self.classes.get(UNKNOWN_WORD, UNKNOWN_WORD)
        return self.words.ids.get(word, self._unknown)

    def over_classes(self, classes: Mapping[str, str], name: str = "ClassModel") -> NgramModel:
        """Return this model of class names as one of words. Other words get the class of `<unk>`."""
        return NgramModel(self.words, self.tables, name, classes)

    def scaled(self, factor: float) -> NgramModel:
        """Return this model with its logarithms multiplied by a factor: ln 10 gives natural ones."""
        grams, contexts = self.tables.grams.copy(), self.tables.contexts.copy()
        grams["probability"] *= factor
        contexts["backoff"] *= factor
        return NgramModel(self.words, self.tables._replace(grams=grams, contexts=contexts), self.name, self.classes)

    def unknown_word_count(self, name: str | None = None) -> UnknownWordCount:
        """Return the feature that counts the words that this model scores as `<unk>`."""
        name = name or f"{self.name}_OOV"
        return self._unknown_counts.setdefault(name, UnknownWordCount(self, name))

    def to_data(self) -> dict[str, Any]:
        classes = self.classes and dict(self.classes)
        return {"name": self.name, "words": self.words.names, "tables": self.tables, "classes": classes}

    @classmethod
    def from_data(cls, data: Mapping[str, Any]) -> Self:
        return cls(Vocabulary(data["words"]), NgramTables(*data["tables"]), data["name"], data["classes"])

    def score(self, sentence: str | Sequence[str]) -> float:
        """Return the log10 probability of a sentence."""
        words = tokenize(sentence) if isinstance(sentence, str) else sentence
        begin, end = self.tables.markers[0].tolist()
        return _score(
            self.tables.grams, self.tables.contexts, np.array([begin, *map(self.encode, words), end], np.int64)
        )

    def scratch(self) -> tuple[Array, ...]:
        return (np.zeros(_JOINS_KEPT, _JOIN),)

    @staticmethod
    def step(tables: Any, site: Any, image: Array, children: Array) -> tuple[int, float]:
        model, empty = _Tables(*tables), _State(0, 0, True)
        state, total = _beginning(model) if site.at_start else empty, 0.0
        for symbol in image:
            if symbol < 0:
                part = _unpack(children[~symbol])
            else:
                part = _word(int64(symbol))
                total += model.grams[part.left].probability
            if state.whole and state.left == 0:
                state = part
            else:
                state, correction = _concatenate(model, state, part)
                total += correction
        return _pack(state), total

    @staticmethod
    def finish(tables: Any, state: int) -> float:
        model = _Tables(*tables)
        end = _word(model.markers[0].end)
        anchored, opening = _concatenate(model, _beginning(model), _unpack(state))
        _, closing = _concatenate(model, anchored, end)
        return opening + closing + model.grams[end.left].probability  # type: ignore[no-any-return]

    def __repr__(self) -> str:
        return f"<NgramModel {self.name} of order {self.order} over {len(self.words):,} words>"
