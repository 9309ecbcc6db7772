"""A back-off n-gram model as a deterministic string automaton.

A context is the number of an n-gram below the highest order; 0 is the empty one, and `word + 1`
is a unigram. One open-addressed table maps (context, word) to a log probability and the next context.
"""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from vanda_py.runtime.arrays import Array, record
from vanda_py.runtime.jit import inline, kernel
from vanda_py.runtime.machine import int64, scramble

CONTEXT = record(
    backoff=np.float32,
    suffix=np.int32,  # The context without its first word.
    length=np.int32,
    last=np.float32,  # The log probability of the last word after the others.
    alone=np.float64,  # The log probability of all its words with nothing before them.
    followers=np.int64,  # Bit `word % 64` is set for each word with a transition, which spares most failing probes.
)
TRANSITION = record(key=np.int64, probability=np.float32, next=np.int32)
"""`key` is `context << 32 | word`, or 0 in a free slot: the empty context needs no table."""


class Ngrams(NamedTuple):
    """The distinct n-grams of one order, as rows of word numbers, with log10 values."""

    words: Array
    probabilities: Array
    backoffs: Array


class NgramTables(NamedTuple):
    """The automaton."""

    contexts: Array
    transitions: Array
    spellings: Array
    """The words of each context, padded to the longest."""
    header: Array
    """The order, and the numbers of `<s>` and `</s>`."""


ORDER, BEGIN, END = range(3)


def build_tables(orders: Sequence[Ngrams], begin: int, end: int) -> NgramTables:
    """Build the automaton. Unigram `i` must be word `i`."""
    tables = _try_to_build(orders, begin, end)
    if tables is None:
        tables = _try_to_build(_closed(orders), begin, end)
    assert tables is not None
    return tables


def list_ngrams(tables: NgramTables) -> list[Ngrams]:
    """Undo `build_tables`."""
    contexts, order = tables.contexts, int(tables.header[ORDER])
    spellings = tables.spellings.reshape(len(contexts), -1)
    orders = []
    for length in range(1, spellings.shape[1] + 1):
        own = contexts["length"] == length
        orders.append(Ngrams(spellings[own, :length], contexts["last"][own], contexts["backoff"][own]))
    if order > 1:
        longest = tables.transitions[contexts["length"][tables.transitions["key"] >> 32] == order - 1]
        longest = longest.take(np.argsort(longest["key"]))
        words = np.column_stack([spellings[longest["key"] >> 32], longest["key"] & 0xFFFFFFFF])
        orders.append(Ngrams(words, longest["probability"], np.zeros(len(words))))
    return orders


def _try_to_build(orders: Sequence[Ngrams], begin: int, end: int) -> NgramTables | None:
    """Return None if an n-gram's prefix or suffix is absent."""
    width = max(1, len(orders) - 1)
    context_count = 1 + sum(len(ngrams.words) for ngrams in orders[:width])
    capacity = 1 << (sum(len(ngrams.words) for ngrams in orders[1:]) * 3 // 2).bit_length()
    tables = NgramTables(
        np.zeros(context_count, CONTEXT),
        np.zeros(capacity, TRANSITION),
        np.zeros(context_count * width, np.int32),
        np.array([len(orders), begin, end], np.int64),
    )
    first = 1
    for length, (words, probabilities, backoffs) in enumerate(orders, 1):
        if not _insert(*tables, np.ascontiguousarray(words, np.int32), probabilities.astype(np.float32), first):
            return None
        if length <= width:
            tables.spellings.reshape(-1, width)[first : first + len(words), :length] = words
        if length < len(orders):
            tables.contexts["backoff"][first : first + len(words)] = backoffs
        first += len(words)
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
def _slot(transitions: Array, key: int) -> int:
    """Return the slot that holds a key, or the free one where it belongs."""
    slot = scramble(key) & (len(transitions) - 1)
    while transitions[slot].key != key and transitions[slot].key != 0:
        slot = (slot + 1) & (len(transitions) - 1)
    return slot


@inline
def advance(contexts: Array, transitions: Array, context: int, word: int) -> tuple[float, int]:
    """Return the log probability of a word after a context, and the longest context that then holds."""
    total = 0.0
    while context != 0:
        if contexts[context].followers >> (word & 63) & 1:
            transition = transitions[_slot(transitions, context << 32 | word)]
            if transition.key != 0:
                return total + transition.probability, int64(transition.next)
        total += contexts[context].backoff
        context = int64(contexts[context].suffix)
    return total + contexts[word + 1].last, word + 1


@kernel
def _insert(
    contexts: Array,
    transitions: Array,
    spellings: Array,
    header: Array,
    words: Array,
    probabilities: Array,
    first: int,
) -> bool:
    """Add the n-grams of one order, numbering those that are contexts from `first`."""
    length = words.shape[1]
    is_context = length == 1 or length < header[ORDER]
    for row in range(len(words)):
        prefix, suffix, probability = int64(0), int64(0), np.float64(probabilities[row])
        if length > 1:
            for column in range(length - 1):
                prefix = advance(contexts, transitions, prefix, int64(words[row, column]))[1]
            word = int64(words[row, length - 1])
            backed_off, suffix = advance(contexts, transitions, int64(contexts[prefix].suffix), word)
            if contexts[prefix].length != length - 1 or contexts[suffix].length != length - 1:
                return False
            if np.isnan(probability):
                probability = contexts[prefix].backoff + backed_off
            transition = transitions[_slot(transitions, prefix << 32 | word)]
            transition.key, transition.probability = prefix << 32 | word, probability
            contexts[prefix].followers |= 1 << (word & 63)
            transition.next = first + row if is_context else suffix
        if is_context:
            context = contexts[first + row]
            context.suffix, context.length, context.last = suffix, length, probability
            context.alone = contexts[prefix].alone + context.last
    return True
