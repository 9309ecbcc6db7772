"""Interpolated modified Kneser-Ney estimation (Chen and Goodman 1998), with the conventions of KenLM's lmplz."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from vanda_py.core.arrays import Array, Ragged
from vanda_py.core.errors import VandaError, warn
from vanda_py.core.vocabulary import Vocabulary
from vanda_py.features.ngram import BEGIN_WORD, END_WORD, UNKNOWN_WORD, NgramModel
from vanda_py.features.ngram_tables import Ngrams, build_tables
from vanda_py.training.text import Text

_UNKNOWN, _BEGIN, _END = range(3)
_FALLBACK = (0.5, 1.0, 1.5)
_HIGHEST_ORDER = 20


class _Order(NamedTuple):
    words: Array
    prefixes: Array
    suffixes: Array
    counts: Array


def estimate_lm(
    lines: Sequence[str], order: int = 4, name: str = "LanguageModel", *, quiet: bool = False
) -> NgramModel:
    """Estimate a model from tokenised lines. `<s>` and `</s>` in the text count as `<unk>`.

    Where the counts allow no discounts, they are 0.5, 1 and 1.5, with a warning unless `quiet`.
    """
    if not 1 <= order <= _HIGHEST_ORDER:
        raise VandaError(f"the order must be from 1 to {_HIGHEST_ORDER}")
    text, words = Text.of(lines), Vocabulary([UNKNOWN_WORD, BEGIN_WORD, END_WORD])
    if not text.words:
        raise VandaError("there is no text to estimate a language model from")
    reserved = (BEGIN_WORD, END_WORD, "<UNK>")
    numbers = np.array([_UNKNOWN if word in reserved else words.add(word) for word in text.words], np.int32)
    begin, end = (Ragged(np.arange(len(lines) + 1), np.full(len(lines), mark, np.int32)) for mark in (_BEGIN, _END))
    stream = begin.beside(Ragged(text.lines.offsets, numbers[text.lines.values])).beside(end).values
    orders = _adjusted(_count(stream, len(words), order))

    estimates: list[Ngrams] = []
    lower, fallbacks = np.array([1 / (len(words) - 1)]), []
    for length, (spellings, prefixes, suffixes, counts) in enumerate(orders, 1):
        discounts = _discounts(counts)
        if discounts is None:
            fallbacks.append(str(length))
        taken = np.array([0.0, *(discounts or _FALLBACK)])[np.minimum(counts, 3)]
        totals = np.bincount(prefixes, counts, len(lower))
        backoffs = np.where(totals > 0, np.bincount(prefixes, taken, len(lower)) / np.maximum(totals, 1), 1.0)
        lower = (counts - taken) / totals[prefixes] + backoffs[prefixes] * lower[suffixes]
        if estimates:
            estimates[-1].backoffs[:] = np.log10(backoffs)
        estimates.append(Ngrams(spellings, np.log10(lower), np.zeros(len(lower))))
    if fallbacks and not quiet:
        warn(f"too few rare n-grams to estimate discounts for order {', '.join(fallbacks)}; using 0.5, 1 and 1.5")
    return NgramModel(words, build_tables(estimates, _BEGIN, _END), name)


def _count(stream: Array, word_count: int, order: int) -> list[_Order]:
    nothing = np.zeros(word_count, np.int64)
    orders = [
        _Order(
            np.arange(word_count, dtype=np.int32)[:, None], nothing, nothing, np.bincount(stream, minlength=word_count)
        )
    ]
    # `ending[p]` is the number of the n-gram that ends at position p, wherever one does.
    ending, positions = stream.astype(np.int64), np.arange(len(stream))
    for length in range(2, order + 1):
        positions = positions[stream[positions - length + 2] != _BEGIN]
        keys, numbers, counts = np.unique(
            ending[positions - 1] * word_count + stream[positions], return_inverse=True, return_counts=True
        )
        prefixes, last_words = np.divmod(keys, word_count)
        suffixes = np.empty(len(keys), np.int64)
        suffixes[numbers] = ending[positions]
        ending[positions] = numbers
        orders.append(
            _Order(
                np.column_stack([orders[-1].words[prefixes], last_words.astype(np.int32)]), prefixes, suffixes, counts
            )
        )
    return orders


def _adjusted(orders: list[_Order]) -> list[_Order]:
    """Below the highest order, count the distinct words before an n-gram, unless it begins the sentence."""
    for own, longer in zip(orders, orders[1:], strict=False):  # noqa: RUF007
        own.counts[:] = np.where(
            own.words[:, 0] == _BEGIN, own.counts, np.bincount(longer.suffixes, minlength=len(own.counts))
        )
    orders[0].counts[_BEGIN] = 0
    return orders


def _discounts(counts: Array) -> tuple[float, ...] | None:
    seen = np.bincount(np.minimum(counts, 5), minlength=5).tolist()
    if not all(seen[1:4]):
        return None
    ratio = seen[1] / (seen[1] + 2 * seen[2])
    discounts = tuple(count - (count + 1) * ratio * seen[count + 1] / seen[count] for count in (1, 2, 3))
    return discounts if min(discounts) > 0 else None
