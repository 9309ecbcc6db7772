"""Which words go with which target symbols: IBM model 1 in both directions, trained to agree (Liang et al. 2006).

Unlike `align`, this ignores order and repetition, since a rule may copy its child any number of times.
A cell is a word with a target symbol, and an entry is a cell in one pair.
"""

from __future__ import annotations

import functools
import itertools
import math
import operator
from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from vanda_py.runtime.arrays import Array, offsets_of
from vanda_py.training.induction.patterns import Alphabet, Pattern, numbers_of, symbols_of
from vanda_py.training.induction.phrases import PhraseIndex

_INDEXED_PAIRS, _BIGRAMS = 2000, 100
_ROUNDS = 8
_UNLINKED = 0.2
"""The prior probability that nothing on the other side causes a symbol."""
_SPELLING_COUNT = 2.0
"""Two symbols that are spelled alike count as linked this often."""
_SMOOTHING = 0.5
_SHARPENING = 1.3
"""This power shrinks the many weak links, which would add up over a long span."""
_SHORTEST_STEM = 3


class Links(NamedTuple):
    """How surely each distinct word of a pair is linked with each of its distinct target symbols."""

    words: str
    labels: str
    weights: Array


class Association:
    """The links in each pair, and what they tell about the cost of spelling a rule."""

    def __init__(self, pairs: Sequence[Pattern], words: Alphabet, labels: Alphabet) -> None:
        self._sides = [(_distinct(pair.source), _distinct(pair.target)) for pair in pairs]
        numbers: dict[tuple[str, str], int] = {}
        cells = ((word, label) for source, target in self._sides for word in source for label in target)
        entries = np.array([numbers.setdefault(cell, len(numbers)) for cell in cells])
        sizes = np.array([len(source) * len(target) for source, target in self._sides])
        self._starts, owners = offsets_of(sizes), np.repeat(np.arange(len(pairs)), sizes)
        cell_words, cell_labels = (np.array(numbers_of(side)) for side in zip(*numbers, strict=True))
        forward = _Direction(entries, owners, cell_words, cell_labels)
        backward = _Direction(entries, owners, cell_labels, cell_words)
        likeness = np.array([_likeness(words.name(word), labels.name(label)) for word, label in numbers])

        counts = np.full(len(numbers), 1e-2)
        for _ in range(_ROUNDS):
            counts += _SPELLING_COUNT * likeness
            links = np.sqrt(forward.posteriors(counts) * backward.posteriors(counts))
            counts = np.bincount(entries, links)
        self._weights = (links * forward.need(len(pairs), backward)[entries]) ** _SHARPENING
        gains = np.maximum(forward.gains(counts) + backward.gains(counts), 0) / 2
        self._gains = dict(zip(numbers, gains.tolist(), strict=True))
        self._word_costs, self._label_costs = (_costs("".join(side)) for side in zip(*self._sides, strict=True))
        self.cost = functools.cache(self._cost)
        indexed = pairs[:: math.ceil(len(pairs) / _INDEXED_PAIRS)]
        self._sources, self._targets = (PhraseIndex(side) for side in zip(*indexed, strict=True))
        bigrams = Counter(first + second for _, target in indexed for first, second in itertools.pairwise(target))
        self._bigrams = [bigram for bigram, _ in bigrams.most_common(_BIGRAMS)]
        self.effect = functools.cache(self._effect)

    def _effect(self, word: str) -> float:
        """Return a word's highest correlation with two neighbours in the target. It may change only their order."""
        with_word, total = self._sources.holders(word), self._sources.count(())
        correlations = [0.0]
        for with_bigram in map(self._targets.holders, self._bigrams):
            first, second, both = with_word.bit_count(), with_bigram.bit_count(), (with_word & with_bigram).bit_count()
            # The few pairs that lack a very common word say little about it.
            spread = math.sqrt(first * max(total - first, total / 4) * second * (total - second))
            correlations.append((both * total - first * second) / max(spread, 1))
        return max(correlations)

    def overlap(self, phrase: str, part: str) -> float:
        """Return Dice's coefficient of the pairs that have a phrase and those that have a part of a target."""
        with_phrase, with_part = self._sources.holders(phrase), self._targets.holders(part)
        return (2 * (with_phrase & with_part).bit_count() + 1) / (with_phrase.bit_count() + with_part.bit_count() + 1)

    def links(self, pair: int) -> Links:
        """Return the links of the pair with that number."""
        words, labels = self._sides[pair]
        return Links(words, labels, self._weights[self._starts[pair] : self._starts[pair + 1]].reshape(len(words), -1))

    def _cost(self, words: str, labels: str) -> float:
        """Return the nats that it takes to spell both, where linked symbols help to predict each other."""
        spelled = sum(self._word_costs[word] for word in words) + sum(self._label_costs[label] for label in labels)
        if not (words and labels):
            return spelled
        gains = [[self._gains[word, label] for label in dict.fromkeys(labels)] for word in dict.fromkeys(words)]
        return spelled - (sum(map(max, gains)) + sum(map(max, zip(*gains, strict=True)))) / 2


class _Direction:
    """Model 1 from the symbols of one side, the causes, to those of the other, the effects."""

    def __init__(self, entries: Array, owners: Array, causes: Array, effects: Array) -> None:
        self.entries, self.causes, self.effects = entries, causes, effects
        self.rivals = np.unique(owners * (effects.max() + 1) + effects[entries], return_inverse=True)[1]
        """Numbers the sets of entries that compete for one effect."""
        self.shares = 1 / np.bincount(self.rivals)[self.rivals]
        self.frequencies = np.bincount(effects[entries], self.shares)
        self.prior = (self.frequencies / self.frequencies.sum())[effects]

    def probabilities(self, counts: Array) -> Array:
        totals = np.bincount(self.causes, counts)[self.causes]
        result: Array = (counts + _SMOOTHING * self.prior) / (totals + _SMOOTHING)
        return result

    def posteriors(self, counts: Array) -> Array:
        linked = (1 - _UNLINKED) * self.probabilities(counts)[self.entries] * self.shares
        unlinked = _UNLINKED * self.prior[self.entries]
        result: Array = linked / (np.bincount(self.rivals, linked)[self.rivals] + unlinked)
        return result

    def gains(self, counts: Array) -> Array:
        """Return how many nats each cell's cause saves in spelling its effect."""
        result: Array = np.log(self.probabilities(counts) / self.prior)
        return result

    def need(self, pair_count: int, other: _Direction) -> Array:
        """Return for each cell the share of the pairs without its cause that lack its effect too."""
        alone = self.frequencies[self.effects] - np.bincount(self.entries)
        result: Array = np.maximum(1 - alone / np.maximum(pair_count - other.frequencies[self.causes], 1), 0)
        return result


def _costs(symbols: str) -> dict[str, float]:
    return {symbol: float(np.log(len(symbols) / count)) for symbol, count in Counter(symbols).items()}


def _distinct(side: str) -> str:
    return "".join(dict.fromkeys(symbols_of(side)))


def _common_start(first: str, second: str) -> int:
    return sum(1 for _ in itertools.takewhile(bool, map(operator.eq, first, second)))


def _likeness(word: str, label: str) -> float:
    """Return 1 if a word is the label or a word of it, and otherwise the share of a long common start."""
    word, label = word.casefold(), label.casefold()
    parts = [label, *label.replace("_", " ").replace(".", " ").split()]
    if word in parts:
        return 1.0
    stems = ((_common_start(word, part), max(len(word), len(part))) for part in parts)
    return max((stem / length for stem, length in stems if stem >= _SHORTEST_STEM and 2 * stem >= length), default=0.0)
