"""An n-gram language model as a feature, with left states after Heafield et al. (2011).

A string's state is two contexts. The left one is its longest prefix that the model knows: only
those words can score differently once something precedes them. The right one is what the next
word sees. Left words are scored at once as if nothing preceded them, and corrected later.
"""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any, Self

import numpy as np

from vanda_py.core.vocabulary import Vocabulary, tokenize
from vanda_py.features.counts import UnknownWordCount
from vanda_py.features.ngram_tables import BEGIN, END, ORDER, NgramTables, advance
from vanda_py.features.protocol import CompiledFeature
from vanda_py.runtime.arrays import Array, record
from vanda_py.runtime.jit import inline, kernel
from vanda_py.runtime.machine import int64, scramble

BEGIN_WORD, END_WORD, UNKNOWN_WORD = "<s>", "</s>", "<unk>"

# A state is `left << 32 | right`. Each half is `context << 1 | whole`, where `whole` says that the
# context is the entire string. State 0 is a string about which nothing is known.
_RIGHT = (1 << 32) - 1
_WHOLE = 1 << 32 | 1
_ANCHORED = (1 << 30) - 1  # In place of the left context: the string was scored after <s>.

_JOIN = record(key=np.int64, state=np.int64, correction=np.float64)
_JOINS_KEPT = 1 << 12


@inline
def _join_ends(tables: Any, right_end: int, left_end: int) -> tuple[int, float]:
    """Put one string's left end after another's right end.

    Return the halves of the new state that these determine, and the correction to the two scores.
    """
    contexts, transitions, spellings, header, _ = tables
    context, following = right_end >> 1, left_end >> 1
    if following == _ANCHORED:
        return 0, 0.0
    growing = right_end & 1
    left, total = context * growing, -contexts[following].alone
    length, first = contexts[following].length, following * max(1, header[ORDER] - 1)
    for position in range(first, first + length):
        probability, longer = advance(contexts, transitions, context, int64(spellings[position]))
        growing &= contexts[longer].length > contexts[context].length
        left, context, total = longer if growing else left, longer, total + probability
    if left_end & 1:
        return left << 33 | context << 1 | growing * _WHOLE, total
    # The word after the left end follows no longer context, so it backs off from each.
    while contexts[context].length > length:
        total += contexts[context].backoff
        context = int64(contexts[context].suffix)
    return left << 33, total


@inline
def _concatenate(tables: Any, prefix: int, suffix: int) -> tuple[int, float]:
    """Return the state of two strings in a row, and the correction to their scores.

    A search joins the same ends again and again, so recent results are kept.
    """
    right_end, left_end = prefix & _RIGHT, suffix >> 32
    key = right_end << 32 | left_end
    join = tables[4][scramble(key) & (_JOINS_KEPT - 1)]
    if join.key != key:
        join.state, join.correction = _join_ends(tables, right_end, left_end)
        join.key = key
    outer_left, outer_right = prefix & ~_RIGHT & ((prefix & 1) - 1), suffix & _RIGHT & ((suffix & 1) - 1)
    return join.state | outer_left | outer_right, join.correction


@inline
def _word(word: int) -> int:
    return (word + 1) * 2 * _WHOLE | _WHOLE


@inline
def _beginning(tables: Any) -> int:
    return _ANCHORED << 33 | (tables[3][BEGIN] + 1) << 1  # type: ignore[no-any-return]


@kernel
def _score(contexts: Array, transitions: Array, words: Array) -> float:
    context, total = words[0] + 1, 0.0
    for position in range(1, len(words)):
        probability, context = advance(contexts, transitions, context, words[position])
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
        self.swing = -1.5 * float(np.median(tables.contexts["last"][1 : len(words) + 1]))

    @property
    def order(self) -> int:
        """The length of the longest n-grams."""
        return int(self.tables.header[ORDER])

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
        contexts, transitions = self.tables.contexts.copy(), self.tables.transitions.copy()
        for column in (contexts["backoff"], contexts["last"], contexts["alone"], transitions["probability"]):
            column *= factor
        return NgramModel(
            self.words, self.tables._replace(contexts=contexts, transitions=transitions), self.name, self.classes
        )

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
        codes = np.array([self.tables.header[BEGIN], *map(self.encode, words), self.tables.header[END]], np.int64)
        return _score(self.tables.contexts, self.tables.transitions, codes)

    def scratch(self) -> tuple[Array, ...]:
        return (np.zeros(_JOINS_KEPT, _JOIN),)

    @staticmethod
    def step(tables: Any, site: Any, image: Array, children: Array) -> tuple[int, float]:
        state, total = _beginning(tables) if site.at_start else _WHOLE, 0.0
        for symbol in image:
            part = children[~symbol] if symbol < 0 else _word(int64(symbol))
            total += tables[0][max(symbol + 1, 0)].alone
            if state == _WHOLE:
                state = part
            else:
                state, correction = _concatenate(tables, state, part)
                total += correction
        return state, total

    @staticmethod
    def finish(tables: Any, state: int) -> float:
        end = tables[3][END]
        state, correction = _concatenate(tables, _beginning(tables), state)
        return correction + _concatenate(tables, state, _word(end))[1] + tables[0][end + 1].alone  # type: ignore[no-any-return]

    def __repr__(self) -> str:
        return f"<NgramModel {self.name} of order {self.order} over {len(self.words):,} words>"
