"""Collects the outputs that tuning has seen."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from vanda_py.core.vocabulary import Vocabulary
from vanda_py.runtime.arrays import Array, offsets_of
from vanda_py.training.tuning.expected_bleu import Lists


class Hypotheses(NamedTuple):
    """The outputs for one sentence, best first, with a row of features and of BLEU statistics for each."""

    names: list[str]
    features: Array
    statistics: Array


class Pool:
    """The distinct hypotheses of all rounds."""

    def __init__(self, names: Vocabulary[str], size: int) -> None:
        self.names = names
        self._seen: list[set[bytes]] = [set() for _ in range(size)]
        self._parts: list[list[tuple[Array, ...]]] = [[] for _ in range(size)]

    def add(self, sentence: int, found: Hypotheses) -> None:
        numbers = np.array([self.names.add(name) for name in found.names], np.uint32)
        # Rounds list features in different orders, so a hypothesis is known by an irregular sum of them.
        keys = np.column_stack([(found.features * np.sin(numbers + 1.0)).sum(axis=1).round(7), found.statistics])
        new = [row for row, key in enumerate(map(bytes, keys)) if key not in self._seen[sentence]]
        self._seen[sentence].update(map(bytes, keys))
        features = found.features[new]
        rows, columns = np.nonzero(features)
        values, statistics = features[rows, columns].astype(np.float32), found.statistics[new].astype(np.float32)
        self._parts[sentence].append((np.bincount(rows, minlength=len(new)), numbers[columns], values, statistics))

    def lists(self) -> Lists:
        sizes = np.array([sum(len(part[0]) for part in parts) for parts in self._parts])
        lengths, *rest = map(np.concatenate, zip(*(part for parts in self._parts for part in parts), strict=True))
        return Lists(offsets_of(sizes), offsets_of(lengths), *rest)
