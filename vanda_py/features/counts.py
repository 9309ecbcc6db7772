"""Features that count words."""

from __future__ import annotations

from collections.abc import Container
from typing import Any

import numpy as np

from vanda_py.features.protocol import CompiledFeature
from vanda_py.runtime.arrays import Array


class WordCount(CompiledFeature):
    """Adds `per_word` for each word of the output."""

    stateless = binarizable = True

    def __init__(self, name: str = "WordCount", per_word: float = 1.0) -> None:
        self.name = name
        self.tables = (np.array([per_word], np.float64),)

    def encode(self, word: str) -> int:
        return 1

    @staticmethod
    def step(tables: Any, site: Any, image: Array, children: Array) -> tuple[int, float]:
        count = 0
        for symbol in image:
            count += symbol > 0
        return 0, count * tables[0][0]


class UnknownWordCount(WordCount):
    """Counts the words of the output that are not among the known ones."""

    def __init__(self, known: Container[str], name: str = "UnknownWordCount") -> None:
        super().__init__(name)
        self._known = known

    def encode(self, word: str) -> int:
        return int(word not in self._known)


class SourceWordCount(WordCount):
    """Adds `per_word` for each word of the input. It tells apart the paths of an input automaton."""

    def __init__(self, name: str = "SourceWordCount", per_word: float = 1.0) -> None:
        super().__init__(name, per_word)

    @staticmethod
    def step(tables: Any, site: Any, image: Array, children: Array) -> tuple[int, float]:
        return 0, site.words * tables[0][0]
