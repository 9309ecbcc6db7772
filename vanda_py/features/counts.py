"""Features that count words."""

from __future__ import annotations

from collections.abc import Container, Set
from typing import Any

import numpy as np

from vanda_py.features.protocol import CompiledFeature
from vanda_py.runtime.arrays import Array


class WordCount(CompiledFeature, kind="word count"):
    """Adds `per_word` for each word of the output."""

    stateless = binarizable = True
    one_way = False

    def __init__(self, name: str = "WordCount", per_word: float = 1.0) -> None:
        self.name, self.per_word = name, per_word
        self.tables = (np.array([per_word], np.float64),)

    def encode(self, word: str) -> int:
        return 1

    @staticmethod
    def step(tables: Any, site: Any, image: Array, children: Array) -> tuple[int, float]:
        count = 0
        for symbol in image:
            count += symbol > 0
        return 0, count * tables[0][0]


class UnknownWordCount(WordCount, kind="unknown word count"):
    """Counts the words of the output that are not among the known ones."""

    one_way = True

    def __init__(self, known: Container[str], name: str = "UnknownWordCount") -> None:
        super().__init__(name)
        self.known = frozenset(known) if isinstance(known, list | tuple) else known

    def encode(self, word: str) -> int:
        return int(word not in self.known)

    def to_data(self) -> dict[str, Any]:
        return {"known": sorted(self.known) if isinstance(self.known, Set) else self.known, "name": self.name}


class SourceWordCount(WordCount, kind="source word count"):
    """Adds `per_word` for each word of the input. It tells apart the paths of an input automaton."""

    def __init__(self, name: str = "SourceWordCount", per_word: float = 1.0) -> None:
        super().__init__(name, per_word)

    @staticmethod
    def step(tables: Any, site: Any, image: Array, children: Array) -> tuple[int, float]:
        return 0, site.words * tables[0][0]
