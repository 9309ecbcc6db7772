"""A back-off n-gram model as a deterministic string automaton, stored as a sorted trie.

N-grams are numbered by length and then by their words: 0 is the empty one, and `word + 1` is a unigram. So those
that continue one n-gram, its followers, stand side by side. A context is an n-gram below the highest order.
"""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from vanda_py.runtime.arrays import NONE, Array, offsets_of, record
from vanda_py.runtime.jit import inline, kernel
from vanda_py.runtime.machine import int64

GRAM = record(word=np.int32, probability=np.float32)  # The last word, and its log probability after the others.
CONTEXT = record(
    first_follower=np.int32,  # They run up to that of the next context.
    backoff=np.float32,
    suffix=np.int32,  # The context without its first word.
    prefix=np.int32,  # The context without its last word; NONE if no word before it would make a longer n-gram.
)
_MARKERS = record(begin=np.int64, end=np.int64)


class Ngrams(NamedTuple):
    """The distinct n-grams of one order, as rows of word numbers, with log10 values."""

    words: Array
    probabilities: Array
    backoffs: Array


class Level(NamedTuple):
    """The same in the trie's order. An n-gram is its prefix, by its place in the level below, and its last word."""

    prefixes: Array
    words: Array
    probabilities: Array
    backoffs: Array


class NgramTables(NamedTuple):
    """The automaton."""

    grams: Array
    contexts: Array
    """The last entry only marks the end."""
    starts: Array
    """The first n-gram of each length from 0 on, and the end."""
    markers: Array
    """One entry, with the words `<s>` and `</s>`."""


def tables_of_levels(levels: Sequence[Level], begin: int, end: int) -> NgramTables:
    """Build the automaton from levels that have the suffix of each n-gram."""
    tables = _empty_tables([len(level.words) for level in levels], begin, end)
    for length, level in enumerate(levels, 1):
        _add_level(tables, length, level)
    return tables


def build_tables(orders: Sequence[Ngrams], begin: int, end: int) -> NgramTables:
    """Build the automaton from n-grams in any order, except that unigram `i` must be word `i`."""
    tables = _try_to_build(orders, begin, end) or _try_to_build(_closed(orders), begin, end)
    assert tables is not None
    return tables


def levels_of(tables: NgramTables) -> list[Level]:
    """Undo `tables_of_levels`."""
    grams, contexts, starts, _ = tables
    levels = []
    for below, first, stop in zip(starts, starts[1:], starts[2:], strict=False):
        prefixes = np.repeat(np.arange(first - below), np.diff(contexts["first_follower"][below : first + 1]))
        backoffs = contexts["backoff"][first:stop] if stop < len(contexts) else np.zeros(stop - first)
        levels.append(Level(prefixes, grams["word"][first:stop], grams["probability"][first:stop], backoffs))
    return levels


def _empty_tables(sizes: list[int], begin: int, end: int) -> NgramTables:
    starts = offsets_of(np.array([1, *sizes]))
    contexts = np.zeros(starts[max(2, len(sizes))] + 1, CONTEXT)
    contexts["first_follower"], contexts["prefix"][starts[2] :] = starts[-1], NONE
    return NgramTables(np.zeros(starts[-1], GRAM), contexts, starts, np.array([(begin, end)], _MARKERS))


def _add_level(tables: NgramTables, length: int, level: Level) -> bool:
    """Return False if the suffix of an n-gram is absent."""
    (grams, contexts, *_), (below, first, stop) = tables, tables.starts[length - 1 : length + 2]
    grams["word"][first:stop], grams["probability"][first:stop] = level.words, level.probabilities
    counts = np.bincount(level.prefixes, minlength=first - below)
    contexts["first_follower"][below : first + 1] = first + offsets_of(counts)
    if length + 2 < len(tables.starts):
        contexts["backoff"][first:stop] = level.backoffs
    return length == 1 or _link_suffixes(grams, contexts, below, first)


def _try_to_build(orders: Sequence[Ngrams], begin: int, end: int) -> NgramTables | None:
    """Return None if an n-gram's prefix or suffix is absent."""
    tables = _empty_tables([len(ngrams.words) for ngrams in orders], begin, end)
    for length, (words, probabilities, backoffs) in enumerate(orders, 1):
        prefixes = np.empty(len(words), np.int64)
        if not _find_prefixes(tables.grams, tables.contexts, np.ascontiguousarray(words, np.int32), prefixes):
            return None
        order = np.argsort(prefixes << 32 | words[:, -1])
        prefixes -= tables.starts[length - 1]
        level = Level(prefixes[order], words[order, -1], probabilities[order], backoffs[order])
        if not _add_level(tables, length, level):
            return None
    return tables


def _closed(orders: Sequence[Ngrams]) -> list[Ngrams]:
    """Add the prefixes and suffixes that pruning removed. NaN asks for the backed-off probability."""
    closed = list(orders)
    for index in range(len(closed) - 2, 0, -1):
        words, probabilities, backoffs = closed[index]
        longer = closed[index + 1].words
        needed = np.concatenate([words, longer[:, :-1], longer[:, 1:]])
        firsts = np.unique(needed, axis=0, return_index=True)[1]
        added = needed[firsts[firsts >= len(words)]]
        closed[index] = Ngrams(
            np.concatenate([words, added]),
            np.concatenate([probabilities, np.full(len(added), np.nan)]),
            np.concatenate([backoffs, np.zeros(len(added))]),
        )
    return closed


@inline
def _follower(grams: Array, contexts: Array, context: int, word: int) -> int:
    """Return the n-gram that continues a context with a word, or NONE."""
    if context == 0:
        return word + 1
    first = int64(contexts[context].first_follower)
    count = contexts[context + 1].first_follower - first
    while count > 1:
        half = count >> 1
        first += half * (grams[first + half].word <= word)
        count -= half
    return first if count and grams[first].word == word else NONE


@inline
def advance(grams: Array, contexts: Array, context: int, word: int) -> tuple[float, int]:
    """Return the log probability of a word after a context, and the longest context that then holds."""
    total, gram = 0.0, _follower(grams, contexts, context, word)
    while gram == NONE:
        total += contexts[context].backoff
        context = int64(contexts[context].suffix)
        gram = _follower(grams, contexts, context, word)
    total += grams[gram].probability
    if gram + 1 >= len(contexts):
        gram = _follower(grams, contexts, int64(contexts[context].suffix), word)
    return total, gram


@kernel
def _find_prefixes(grams: Array, contexts: Array, rows: Array, prefixes: Array) -> bool:
    for row in range(len(rows)):
        prefixes[row] = 0
        for column in range(rows.shape[1] - 1):
            prefixes[row] = _follower(grams, contexts, prefixes[row], int64(rows[row, column]))
            if prefixes[row] == NONE:
                return False
    return True


@kernel
def _link_suffixes(grams: Array, contexts: Array, first: int, stop: int) -> bool:
    """Complete the followers of a run of contexts."""
    for prefix in range(first, stop):
        shorter = int64(contexts[prefix].suffix)
        for gram in range(contexts[prefix].first_follower, contexts[prefix + 1].first_follower):
            suffix = _follower(grams, contexts, shorter, int64(grams[gram].word))
            if suffix == NONE:
                return False
            contexts[suffix].prefix = shorter
            if gram + 1 < len(contexts):
                contexts[gram].suffix = suffix
            if np.isnan(grams[gram].probability):
                grams[gram].probability = np.float64(contexts[prefix].backoff) + grams[suffix].probability
    return True
