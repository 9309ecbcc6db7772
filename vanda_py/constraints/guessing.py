"""Finishes a half-typed word that no rule has, by a language model."""

from __future__ import annotations

import bisect
from collections.abc import Sequence
from weakref import WeakKeyDictionary

import numpy as np

from vanda_py.features.ngram import BEGIN_WORD, NgramModel
from vanda_py.features.ngram_tables import advance
from vanda_py.runtime.arrays import Array
from vanda_py.runtime.jit import kernel

_sorted_words: WeakKeyDictionary[NgramModel, tuple[list[str], Array]] = WeakKeyDictionary()


def likeliest_word(model: NgramModel, before: Sequence[str], beginnings: Sequence[str]) -> str | None:
    """Return the word with one of some beginnings that most likely follows the first words of an output."""
    if model not in _sorted_words:
        words = sorted(model.words.names)
        _sorted_words[model] = words, np.array([model.words.ids[word] for word in words], np.int64)
    words, numbers = _sorted_words[model]
    runs = [
        numbers[bisect.bisect_left(words, each) : bisect.bisect_left(words, each + "\U0010ffff")] for each in beginnings
    ]
    if not len(candidates := np.concatenate(runs)):
        return None
    history = np.array([*map(model.encode, [BEGIN_WORD, *before])], np.int64)
    return model.words.names[_likeliest(model.tables.grams, model.tables.contexts, history, candidates)]


@kernel
def _likeliest(grams: Array, contexts: Array, history: Array, candidates: Array) -> int:
    context, best, highest = history[0] + 1, candidates[0], -np.inf
    for word in history[1:]:
        _, context = advance(grams, contexts, context, word)
    for word in candidates:
        probability, _ = advance(grams, contexts, context, word)
        if probability > highest:
            best, highest = word, probability
    return best  # type: ignore[no-any-return]
