"""A synthetic aligned treebank, for timing what needs trees. Its words and phrases mean nothing."""

from __future__ import annotations

import itertools
import random

import vanda_py as vp

_EXPANSIONS = {
    "S": ["NP VP", "NP VP", "PP NP VP", "S CC S"],
    "NP": ["DT NN", "DT NN", "DT JJ NN", "NN", "NP PP", "DT JJ JJ NN"],
    "VP": ["VB NP", "VB", "VB NP PP", "MD VP", "RB VB NP"],
    "PP": ["IN NP"],
}
_VOCABULARY = {"DT": 5, "CC": 3, "IN": 20, "MD": 6, "RB": 200, "JJ": 1000, "VB": 1500, "NN": 5000}

Links = list[tuple[int, int]]


def synthetic_treebank(rng: random.Random, count: int) -> tuple[list[str], list[vp.Term], list[Links]]:
    """Return sources, target trees and links. The source has verbs and prepositions last, and drops some articles."""
    trees: list[vp.Term] = []
    sources, links = [], []
    while len(trees) < count:
        positions = itertools.count()
        tree, words = _grow(rng, "S", 0, positions)
        if 5 <= len(words) <= 30:
            sources.append(" ".join(word for word, _ in words))
            trees.append(tree)
            links.append([(here, there) for here, (_, there) in enumerate(words) if rng.random() < 0.9])
    return sources, trees, links


def _grow(
    rng: random.Random, label: str, depth: int, positions: itertools.count[int]
) -> tuple[vp.Term, list[tuple[str, int]]]:
    if label in _VOCABULARY:
        word, position = f"{label.lower()}{int(_VOCABULARY[label] ** rng.random())}", next(positions)
        return vp.Term(label, [vp.Term(word)]), [] if label == "DT" and rng.random() < 0.3 else [
            (word[::-1] + "x", position)
        ]
    expansion = rng.choice(_EXPANSIONS[label][: 2 if depth > 4 else None]).split()
    parts = [_grow(rng, child, depth + 1, positions) for child in expansion]
    return vp.Term(label, [tree for tree, _ in parts]), [
        word for _, words in (parts[::-1] if label in ("VP", "PP") else parts) for word in words
    ]
