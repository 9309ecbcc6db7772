"""Images that are just rows of words and children, as in a rule table, kept without their terms."""

from __future__ import annotations

from collections.abc import Callable
from functools import cached_property
from typing import Any

import numpy as np

from vanda_py.algebras.strings import WideStringAlgebra
from vanda_py.core.interpretation import Interpretation, new_symbols
from vanda_py.core.terms import Image
from vanda_py.core.vocabulary import ANY_WORD_ID, Vocabulary
from vanda_py.runtime.arrays import Array, Ragged, offsets_of

_ALGEBRA = WideStringAlgebra()


def as_terms(yields: Ragged, symbols: Vocabulary[tuple[str, int]]) -> Ragged:
    """Put each yield under the concatenation of its length. A single symbol needs none."""
    lengths = yields.lengths
    operations = np.zeros(lengths.max(initial=0) + 1, np.int32)
    for length in np.flatnonzero(np.bincount(lengths)).tolist():
        if length != 1:
            operations[length] = symbols.add((f"conc{length}" if length else "", length))
    values = np.insert(yields.values, yields.offsets[:-1][lengths != 1], operations[lengths[lengths != 1]])
    return Ragged(offsets_of(lengths + (lengths != 1)), values)


def spelled_out(words: Vocabulary[str], yields: Ragged) -> Interpretation:
    """Return the ordinary interpretation of some yields, with just the words that they use."""
    is_word = yields.values > ANY_WORD_ID
    used = np.flatnonzero(np.bincount(yields.values[is_word]))
    numbers, values = np.zeros(used.max(initial=0) + 1, np.int32), yields.values.copy()
    numbers[used] = np.arange(1, len(used) + 1)
    values[is_word] = numbers[values[is_word]]
    symbols = Vocabulary([*new_symbols().names, *((words.names[word], 0) for word in used.tolist())])
    return Interpretation(_ALGEBRA, symbols, as_terms(Ragged(yields.offsets, values), symbols))


def is_flat(interpretation: Interpretation) -> bool:
    """Say whether `spelled_out` gives back the same images from the words and yields."""
    if isinstance(interpretation, FlatInterpretation):
        return True
    if interpretation.algebra != _ALGEBRA:
        return False
    flat, images = spelled_out(interpretation.words, interpretation.yields), interpretation.images.values
    numbers = np.array([flat.symbols.ids.get(symbol, len(flat.symbols)) for symbol in interpretation.symbols.names])
    return np.array_equal(np.where(images < 0, images, numbers[images.clip(0)]), flat.images.values)


class FlatInterpretation(Interpretation):
    """Strings, from a vocabulary and yields that may come on first use. Terms are made only if someone asks."""

    _words: Vocabulary[str]
    _supply: Callable[[], Ragged]

    def __init__(self, words: Vocabulary[str], yields: Ragged | Callable[[], Ragged]) -> None:
        vars(self).update({"algebra": _ALGEBRA, "_words": words, "_supply" if callable(yields) else "yields": yields})

    @property
    def words(self) -> Vocabulary[str]:
        return self._words

    @cached_property
    def yields(self) -> Ragged:
        return self._supply()

    @cached_property
    def outlines(self) -> Ragged:
        return self.yields

    @cached_property
    def _terms(self) -> Interpretation:
        return spelled_out(self.words, self.yields)

    @property
    def symbols(self) -> Vocabulary[tuple[str, int]]:
        return self._terms.symbols

    @property
    def images(self) -> Ragged:
        return self._terms.images

    def select(self, rules: Array) -> Interpretation:
        return spelled_out(self.words, self.yields.take(rules))

    def image(self, rule: int, rank: int) -> Image:
        return self.select(np.array([rule])).image(0, rank)

    def evaluate(self, rule: int, children: Any, word: str) -> Any:
        return self.select(np.array([rule])).evaluate(0, children, word)
