"""The numbers under which features know words. Encoding runs in Python, so each word is encoded once, on demand."""

from __future__ import annotations

import threading
from collections.abc import Sequence
from weakref import WeakKeyDictionary

import numpy as np

from vanda_py.core.grammar import Grammar
from vanda_py.core.vocabulary import ANY_WORD_ID, Vocabulary
from vanda_py.errors import VandaError
from vanda_py.features.protocol import BaseFeature, CompiledFeature
from vanda_py.runtime.arrays import NONE, Array

_WORDS_KEPT = 1 << 16

_encoded: WeakKeyDictionary[BaseFeature, WeakKeyDictionary[Vocabulary[str], Array]] = WeakKeyDictionary()
"""Outlasts a change of weights, and a trained model's change of shelves. NONE marks a word still to encode."""
_lock = threading.Lock()


class WordCodes:
    """Each feature's codes for the words of one interpretation. A Python feature gets the words' own numbers."""

    def __init__(self, features: Sequence[BaseFeature], on: str) -> None:
        self._features, self._on = features, on
        self._are_compiled = all(isinstance(feature, CompiledFeature) for feature in features)
        self._of_arcs: dict[str, list[int]] = {}
        self._words: list[str] = []
        self._codes = np.empty((len(features), 0), np.int32)
        self._is_done, self._symbols_done = np.empty(0, bool), 0

    def of_grammar(self, grammar: Grammar) -> tuple[list[str], Array]:
        """Return a grammar's words, and codes for those that its rules have. A lookup may add both at the end."""
        interpretation = grammar.interpretation(self._on)
        with _lock:
            known = len(self._words)
            if new := interpretation.words.names[known:]:
                self._words = self._words + new
                self._words[ANY_WORD_ID] = "<unk>"  # Until an input says which word the wildcard is.
                self._codes = np.pad(self._codes, ((0, 0), (0, len(new))))
                self._is_done = np.pad(self._is_done, (0, len(new)))
            if grammar.lookup:
                symbols = interpretation.yields.values[self._symbols_done :].clip(min=ANY_WORD_ID)
                self._fill(interpretation.words, np.unique(symbols[~self._is_done[symbols]]))
                self._symbols_done += len(symbols)
            elif not self._is_done.all():
                self._fill(interpretation.words, np.flatnonzero(~self._is_done))
            return self._words, self._codes

    def _fill(self, words: Vocabulary[str], numbers: Array) -> None:
        for row, feature in enumerate(self._features if len(numbers) else ()):
            if not isinstance(feature, CompiledFeature):
                self._codes[row, numbers] = numbers
                continue
            kept = _encoded.setdefault(feature, WeakKeyDictionary())
            codes = kept.get(words, np.empty(0, np.int32))
            if len(codes) < len(self._words):
                codes = kept[words] = np.pad(codes, (0, len(self._words) - len(codes)), constant_values=NONE)
            missing = numbers[codes[numbers] == NONE]
            codes[missing] = _encode(feature, [self._words[number] for number in missing.tolist()], 0)
            self._codes[row, numbers] = codes[numbers]
        self._is_done[numbers] = True

    def of_arcs(self, words: Sequence[str], first: int) -> Array:
        """Return the codes for the words of an input. A Python feature numbers them from `first`."""
        if not self._are_compiled:
            return self._table(words, first)
        known = self._of_arcs if len(self._of_arcs) < _WORDS_KEPT else {}
        if new := [word for word in words if word not in known]:
            known.update(zip(new, self._table(new, first).T.tolist(), strict=True))
        self._of_arcs = known
        return np.array([known[word] for word in words], np.int32).reshape(len(words), len(self._features)).T.copy()

    def _table(self, words: Sequence[str], first: int) -> Array:
        rows = [_encode(feature, words, first) for feature in self._features]
        return np.array(rows, np.int32).reshape(len(rows), len(words))


def _encode(feature: BaseFeature, words: Sequence[str], first: int) -> Sequence[int]:
    if not isinstance(feature, CompiledFeature):
        return range(first, first + len(words))
    codes = list(map(feature.encode, words))
    if codes and not 0 <= min(codes) <= max(codes) < 1 << 31:
        raise VandaError(f"feature {feature.name} encodes a word as a number outside 0 to 2**31 - 1")
    return codes
