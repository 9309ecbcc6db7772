"""Puts the rules of rule sources on the shelf, so that an input with some needs no grammar of its own."""

from __future__ import annotations

from collections.abc import Hashable, Sequence
from typing import NamedTuple

import numpy as np

from vanda_py.core.grammar import Grammar, Rule
from vanda_py.core.interpretation import WILDCARD
from vanda_py.core.terms import Term, preorder
from vanda_py.core.vocabulary import Vocabulary, tokenize
from vanda_py.core.weights import weight_of
from vanda_py.corpus.bundles import Shelf
from vanda_py.runtime.arrays import NONE, Array

LONGEST_IMAGE = 256
"""In words."""

_Run = tuple[int, int]
"""Where a bundle starts in the rule list, and its size."""


class _Side(NamedTuple):
    """What the rules of a bundle have in common."""

    head: int
    glue: bool
    source: tuple[int, ...]


class _Plain(NamedTuple):
    """The rest of a rule without children."""

    label: int
    target: tuple[int, ...]
    links: tuple[tuple[int, int], ...]
    features: tuple[tuple[int, float], ...]
    score: float


class FurtherRules:
    """The further rules on one shelf, and the names that they have brought. One thread at a time may use it."""

    def __init__(self, shelf: Shelf, built_in: Grammar, words: Sequence[Vocabulary[str]]) -> None:
        self.label_names = Vocabulary(built_in.label_names.names)
        self.feature_names = Vocabulary(built_in.feature_names.names)
        self._shelf, self._built_in, self._words = shelf, built_in, words
        self._runs: dict[Hashable, _Run] = {}

    def among(self, firsts: Array, sizes: Array, rules: Sequence[Rule]) -> tuple[Array, Array] | None:
        """Return some runs of the rule list together with those of further rules, or None if these do not fit."""
        bundles: dict[_Side, list[_Plain]] = {}
        for rule in rules:
            if not (numbered := self._numbered(rule)):
                return None
            bundles.setdefault(numbered[0], []).append(numbered[1])
        runs = dict(zip(firsts.tolist(), sizes.tolist(), strict=True))
        for side, own in bundles.items():
            # The trie has one bundle for each side, so the rules that the corpus has for this one move in too.
            rival = self._run_of(side, firsts)
            key = side, tuple(own), rival
            if not (run := self._runs.get(key) or self._write(side, own, rival, runs.get(rival, 0))):
                return None
            runs.pop(rival, None)
            self._runs[key], runs[run[0]] = run, run[1]
        return np.array(list(runs), np.int32), np.array(list(runs.values()), np.int32)

    def _numbered(self, rule: Rule) -> tuple[_Side, _Plain] | None:
        built_in = self._built_in
        if (
            rule.children
            or rule.head not in built_in.states.ids
            or rule.images.keys() != built_in.interpretations.keys()
        ):
            return None
        rule.check(built_in.interpretations)
        leaves = [
            [node for node in preorder(rule.images[on]) if isinstance(node, Term) and not node.children]
            for on in built_in.interpretations
        ]
        sides = [[word for leaf in own for word in tokenize(leaf.label)] for own in leaves]
        if WILDCARD in leaves[0] or not sides[0] or len(sides[1]) > LONGEST_IMAGE:
            return None
        source, target = (tuple(map(known.add, words)) for known, words in zip(self._words, sides, strict=True))
        features = tuple((self.feature_names.add(name), value) for name, value in rule.features.items())
        score = sum(weight_of(built_in.weights, name) * value for name, value in rule.features.items())
        plain = _Plain(self.label_names.add(rule.label), target, tuple(map(tuple, rule.links)), features, score)  # type: ignore[arg-type]
        return _Side(built_in.states.ids[rule.head], rule.glue, source), plain

    def _run_of(self, side: _Side, firsts: Array) -> int:
        """Return which of some runs has a side, or NONE."""
        shelf, (offsets, sources) = self._shelf, self._shelf.columns[:2]
        for first in firsts[sources[offsets[firsts - 1]] == side.source[0]].tolist():
            source = tuple(sources[offsets[first - 1] : offsets[first]].tolist())
            if (shelf.heads[first - 1], shelf.glue[first - 1], source) == side:
                return int(first)
        return NONE

    def _write(self, side: _Side, rules: Sequence[_Plain], rival: int, rivals: int) -> _Run | None:
        """Write a bundle of some rules and of copies of those of a run, if there is room."""
        shelf, first = self._shelf, int(self._shelf.used[0]["rules"])
        copied, stop = slice(max(0, rival - 1), max(0, rival - 1) + rivals), first + rivals + len(rules)
        columns = list(zip(shelf.columns[::2], shelf.columns[1::2], strict=True))
        rows = [
            [values[offsets[rule] : offsets[rule + 1]] for rule in range(copied.start, copied.stop)] + list(own)
            for (offsets, values), own in zip(
                columns, zip(*((side.source, *rule[1:4]) for rule in rules), strict=True), strict=True
            )
        ]
        # Each column has a share of its room for each rule, and the rules that come later count on theirs.
        for (offsets, values), own in zip(columns, rows, strict=True):
            if stop >= len(offsets) or offsets[first] + sum(map(len, own)) > stop * (len(values) // (len(offsets) - 1)):
                return None
        for (offsets, values), own in zip(columns, rows, strict=True):
            for rule, row in enumerate(own, first):
                offsets[rule + 1] = offsets[rule] + len(row)
                values[offsets[rule] : offsets[rule + 1]] = list(row) if isinstance(row, tuple) else row
        shelf.heads[first:stop], shelf.glue[first:stop] = side.head, side.glue
        shelf.labels[first:stop] = [*shelf.labels[copied], *(rule.label for rule in rules)]
        shelf.scores[first:stop] = [*shelf.scores[copied], *(rule.score for rule in rules)]
        shelf.child_offsets[first : stop + 1] = shelf.child_offsets[first]
        order = first + np.argsort(-shelf.scores[first:stop], kind="stable")
        shelf.listed_rules[first + 1 : stop + 1], shelf.listed_scores[first + 1 : stop + 1] = order, shelf.scores[order]
        shelf.used[0]["rules"] = stop
        return first + 1, stop - first
