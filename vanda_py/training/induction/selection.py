"""Chooses the cuts that make the grammar short, by expectation maximisation over all candidate derivations.

The aim is a minimum description length, as in Qiu et al. (2022): the nats that spell the rules, and those that
say where a rule applies, given that its words or its target symbols are there. The uses of a rule share the cost
of spelling it, so a rule that many pairs can use gets cheaper from round to round, and its rivals die out.
"""

from __future__ import annotations

import math
import re
from collections import Counter
from collections.abc import Sequence

import numpy as np

from vanda_py.algebras.strings import StringAlgebra
from vanda_py.core.forest import EDGE, Forest
from vanda_py.core.grammar import Grammar
from vanda_py.core.unbundling import with_single_edges
from vanda_py.products.forest_grammar import all_derivations
from vanda_py.runtime.arrays import Array, offsets_of
from vanda_py.search.inside_outside import InsideOutside
from vanda_py.training.induction.association import Association
from vanda_py.training.induction.candidates import cuts_of
from vanda_py.training.induction.patterns import VARIABLES, Analysis, Pattern, symbols_of
from vanda_py.training.induction.phrases import PhraseIndex
from vanda_py.training.induction.pieces import pieces_of

_SCALES = (1, 1, 1.5, 1.5, 2, 2, 2, 2, 2, 2, 2, 2, 3, 3, 4, 4)
"""Each round sharpens the distribution over derivations by so much, until each pair has settled on one."""
_HOPES = (1, 1, 1, 1, 1, 1, 0.5, 0.25, 0.1, 0.05, 0, 0, 0, 0, 0, 0)
"""In early rounds, the pairs that merely could use a rule share its cost too, so that it can recover."""
_RULE_COST, _VARIABLE_COST, _SPELLING_WEIGHT = 3.0, 1.5, 4.0
"""What a rule costs in the grammar. All costs are nats."""
_SOURCE_WEIGHT, _TARGET_WEIGHT = 1.0, 0.3
"""For the log probability that a rule is used where its words are, and where its target symbols are."""
_USE_BONUS = 0.5
"""Of two equally short grammars, the one with smaller rules covers more."""
_FILLER_COST, _GLUE_COST = 0.4, 0.6
"""For each use of a rule that ignores a word, and of one that has no symbol at all."""
_EFFECT_COST, _CHANCE_EFFECT = 8.0, 0.5
"""A word is a poor filler as far as it shows in the target by more than chance."""
_WORTH_APPLYING = 0.8
"""Children may stand for labels if that shrinks the grammar to this share of its length."""
_APPLY_BONUS, _BARRED = 1.5, -1000.0
"""For each child that stands for a label, where that is allowed and where not."""
_CROSSING_COST, _FREE_CROSSING = 3.0, 0.25
"""For the links that leave a piece, beyond the noise of weak ones."""
_FILLER_ROUND, _FILLER_SHARE, _HOSTING_COST = 5, 0.3, 4.0
"""From this round on, a word that is a filler in this share of its pairs is costly in any other rule."""


class Selection:
    """One hypergraph with the candidate derivations of a growing sample. Edges stand in the order of their heads."""

    def __init__(self, association: Association, trees: bool) -> None:
        self._association, self._trees = association, trees
        self._applies: bool | None = None if trees else False
        """Whether children may stand for labels. The first search decides."""
        self._numbers: dict[tuple[str, str], int] = {}
        """The number of each candidate rule."""
        # Each pair has a root. The other lists have an entry for each edge, or for each of its tails.
        self._pairs, self._roots = list[Pattern](), list[int]()
        self._heads, self._rules, self._owners = list[int](), list[int](), list[int]()
        self._ranks, self._tails, self._crossings = list[int](), list[int](), list[float]()

    def __len__(self) -> int:
        return len(self._heads)

    def add(self, pair: Pattern, number: int) -> None:
        """Add the pair that has this number in the association."""
        first = self._roots[-1] + 1 if self._roots else 0
        pieces = pieces_of(pair, self._association.links(number), self._association, self._trees)
        for piece, rule, children in cuts_of(pair.source, pieces, self._trees):
            self._heads.append(first + piece)
            self._rules.append(self._numbers.setdefault(rule, len(self._numbers)))
            self._crossings.append(pieces[piece].crossing)
            self._ranks.append(len(children))
            self._tails += [first + child for child in children]
            self._owners.append(len(self._pairs))
        self._pairs.append(pair)
        self._roots.append(self._heads[-1])

    def analyses(self) -> list[Analysis]:
        """Return one derivation of each pair, such that together they need few and short rules."""
        patterns = [Pattern(*rule) for rule in self._numbers]
        costs = np.array([self._cost(pattern) for pattern in patterns])
        bonuses = np.array([self._bonus(pattern) for pattern in patterns])
        applied = np.array([len(pattern.applied) for pattern in patterns])
        chances, forest = _chances(patterns, self._pairs), self._forest()

        def search(applies: bool) -> list[Analysis]:
            own = bonuses + applied * (_APPLY_BONUS if applies else _BARRED)
            return self._best(patterns, self._counts(forest, patterns, costs, own, *chances))

        if self._applies is not None:
            return search(self._applies)
        plain, curried = search(False), search(True)
        self._applies = self._length(curried) < _WORTH_APPLYING * self._length(plain)
        return curried if self._applies else plain

    def _counts(self, forest: Forest, patterns: list[Pattern], costs: Array, bonuses: Array, *chances: Array) -> Array:
        """Return the expected count of each edge after all rounds, given these numbers for each rule."""
        rules, numbers = np.array(self._rules), forest.graph.edges["match"]
        in_pair = np.unique(np.array(self._owners) * len(costs) + rules, return_inverse=True)[1]
        # At first every pair counts for each rule that it could use.
        counts: Array = 1 / np.bincount(in_pair)[in_pair]
        found = counts
        possible_uses = np.bincount(rules, counts)[rules] - 1
        crossing_costs = _CROSSING_COST * np.maximum(np.array(self._crossings) - _FREE_CROSSING, 0)
        for round, (scale, hope) in enumerate(zip(_SCALES, _HOPES, strict=True)):
            if round == _FILLER_ROUND:
                bonuses = bonuses - _HOSTING_COST * _fillers_in(patterns, np.bincount(rules, found) / chances[0])
            # A pair's own counts are left out, or it would hold on to whatever it has.
            uses = 1 + np.bincount(rules, counts)[rules] - np.bincount(in_pair, counts)[in_pair]
            scores = bonuses[rules] - crossing_costs - costs[rules] / (uses + hope * possible_uses)
            for weight, own in zip((_SOURCE_WEIGHT, _TARGET_WEIGHT), chances, strict=True):
                scores += weight * np.log(np.minimum(uses / own[rules], 1))
            forest.graph.edges["score"] = np.append(scores, 0.0)[numbers]
            found = np.bincount(numbers, InsideOutside(forest, scale).edge_counts, len(rules) + 1)[:-1]
            # Half a step keeps two pairs from swapping their analyses for ever.
            counts = (counts + found) / 2
        return found

    def _cost(self, rule: Pattern) -> float:
        spelling = self._association.cost(symbols_of(rule.source), symbols_of(rule.target))
        return _RULE_COST + _VARIABLE_COST * sum(map(rule.target.count, VARIABLES)) + _SPELLING_WEIGHT * spelling

    def _bonus(self, rule: Pattern) -> float:
        if rule.is_filler:
            effect = self._association.effect(symbols_of(rule.source))
            return _USE_BONUS - _FILLER_COST - _EFFECT_COST * max(effect - _CHANCE_EFFECT, 0)
        return _USE_BONUS - _GLUE_COST * (not symbols_of(rule.source + rule.target))

    def _length(self, analyses: list[Analysis]) -> float:
        return math.fsum(map(self._cost, {rule for analysis in analyses for rule in analysis.rules()}))

    def _forest(self) -> Forest:
        """Return the forest whose derivations are one derivation of each pair. An edge's match is its number."""
        edges, goal = np.zeros(len(self) + 1, EDGE), self._roots[-1] + 1
        edges["head"], edges["rank"] = [*self._heads, goal], [*self._ranks, len(self._roots)]
        edges["first_tail"] = offsets_of(edges["rank"])[:-1]
        edges["size"], edges["match"] = 1, np.arange(len(edges))
        blank = all_derivations(Grammar.from_rules({"source": StringAlgebra()}, [], ["start"]))
        return with_single_edges(blank, edges, np.array(self._tails + self._roots, np.int32), goal + 1, goal)

    def _best(self, patterns: list[Pattern], counts: Array) -> list[Analysis]:
        """Return for each pair the derivation that takes the likeliest edge at each node."""
        heads, first_tails = np.array(self._heads), offsets_of(np.array(self._ranks))
        chosen = np.lexsort((-counts, heads))[offsets_of(np.bincount(heads))[:-1]]

        def derive(node: int) -> Analysis:
            edge = chosen[node]
            children = self._tails[first_tails[edge] : first_tails[edge + 1]]
            return Analysis(patterns[self._rules[edge]], tuple(map(derive, children)))

        return list(map(derive, self._roots))


def _fillers_in(rules: Sequence[Pattern], shares: Array) -> Array:
    """Count the words of each rule that are mostly fillers, given the share of its chances that each rule takes."""
    totals = Counter[str]()
    for rule, share in zip(rules, shares.tolist(), strict=True):
        if rule.is_filler:
            totals[symbols_of(rule.source)] += share
    without_fillers = {ord(word): None for word, share in totals.items() if share >= _FILLER_SHARE}
    return np.array([0 if r.is_filler else len(r.source) - len(r.source.translate(without_fillers)) for r in rules])


def _chances(rules: Sequence[Pattern], pairs: Sequence[Pattern]) -> tuple[Array, Array]:
    """Return for each rule how many pairs have its phrases, and how many have its target symbols."""
    sources, targets = (PhraseIndex(side) for side in zip(*pairs, strict=True))
    phrases = re.compile(f"[^{VARIABLES}]+").findall
    return (
        np.array([sources.count(phrases(rule.source)) for rule in rules]),
        np.array([targets.count(symbols_of(rule.target)) for rule in rules]),
    )
