"""Induces a grammar from a sample of the pairs, and lets the sample grow by the pairs that it gets wrong."""

from __future__ import annotations

import math
import random
from collections import Counter
from collections.abc import Iterable, Iterator

from vanda_py.core.grammar import Grammar
from vanda_py.decoder import Decoder
from vanda_py.errors import progress
from vanda_py.search.kbest import k_best
from vanda_py.training.induction.assembly import Assembled, assemble
from vanda_py.training.induction.association import Association
from vanda_py.training.induction.patterns import Alphabet, Analysis, Pattern, symbols_of
from vanda_py.training.induction.selection import Selection
from vanda_py.training.induction.states import uses_in

_ROUNDS = 6
_FIRST_PAIRS, _FURTHER_PAIRS = 1000, 200
_PAIRS_OF_A_WORD = 2
_ALL_EDGES, _FIRST_EDGES, _FURTHER_EDGES = 2_500_000, 600_000, 100_000
"""A round takes in pairs until their candidate derivations have so many edges: in a small corpus, and in others."""
_REANALYSES, _LIST_SIZE = 2, 30
_RULE_COST = 20.0
"""The nats that the uses of a rule share when a pair chooses among its derivations."""
_LINK_COSTS = (3.0, 10.0, 30.0, 100.0)
"""From fine states to coarse ones."""
_MOST_CHANCES = 100
"""A rule with one use is taken for a mistake if more pairs have its rarest symbol; with n uses, n² times as many."""


class Learner:
    """Holds the pairs, of which each has a number, and a derivation of those in the sample."""

    def __init__(
        self, pairs: list[Pattern], lexicon: list[Pattern], words: Alphabet, labels: Alphabet, jobs: int | None
    ) -> None:
        self._pairs, self._lexicon, self._words, self._labels, self._jobs = pairs, lexicon, words, labels, jobs
        text = " ".join(pair.source for pair in pairs)
        # An entry that occurs in the pairs shows where to cut them.
        self._hints = [entry for entry in lexicon if entry.source in text]
        self._selection = Selection(Association(pairs + self._hints, words, labels), labels.trees)
        for number, entry in enumerate(self._hints, len(pairs)):
            self._selection.add(entry, number)
        self._sample: list[int] = []
        self._analyses: list[Analysis] = []

    def learn(self, seed: int) -> Grammar:
        """Return the grammar of the pairs and the lexicon."""
        rest = list(range(len(self._pairs)))
        random.Random(seed).shuffle(rest)
        if len(rest) <= _FIRST_PAIRS:
            self._take(sorted(rest, key=self._size), _ALL_EDGES)
        else:
            self._take(self._first_batch(rest), _FIRST_EDGES)
        for round in range(1, _ROUNDS + 1):
            self._analyze()
            sampled = set(self._sample)
            wrong = self._check([number for number in rest if number not in sampled])
            if not wrong or round == _ROUNDS:
                break
            self._take(sorted(wrong, key=self._size), _FURTHER_EDGES)
        return self._coarsest([*self._sample, *(number for number in rest[:_FIRST_PAIRS] if number not in sampled)])

    def _size(self, number: int) -> int:
        return sum(map(len, self._pairs[number]))

    def _sentence(self, number: int) -> str:
        return " ".join(self._words.names(self._pairs[number].source))

    def _first_batch(self, numbers: list[int]) -> list[int]:
        """Choose the shortest pairs with each word, and then random ones from the shorter two thirds."""
        by_size, seen, batch = sorted(numbers, key=self._size), Counter[str](), []
        for number in by_size:
            if any(seen[word] < _PAIRS_OF_A_WORD for word in self._pairs[number].source):
                seen.update(set(self._pairs[number].source))
                batch.append(number)
        shorter = set(by_size[: len(numbers) * 2 // 3]).difference(batch)
        return batch + [number for number in numbers if number in shorter][:_FIRST_PAIRS]

    def _take(self, batch: Iterable[int], edges: int) -> None:
        limit = len(self._selection) + edges
        for number in batch:
            if len(self._selection) >= limit:
                break
            self._selection.add(self._pairs[number], number)
            self._sample.append(number)

    def _assembled(self, link_cost: float = _LINK_COSTS[0]) -> Assembled:
        uses = uses_in(self._analyses, self._labels.trees)
        return assemble(uses, self._lexicon, self._words, self._labels, link_cost)

    def _analyze(self) -> None:
        """Select rules, and then let the grammar with states choose the derivations anew: hard EM."""
        progress.info(f"looking for rules in {len(self._sample):,} of {len(self._pairs):,} distinct pairs")
        self._analyses = self._selection.analyses()[len(self._hints) :]
        for _ in range(_REANALYSES):
            assembled, uses = self._assembled(), _rule_counts(self._analyses)
            decoder = Decoder(assembled.grammar)
            self._analyses = [
                self._cheapest(number, decoder, assembled, uses) or old
                for number, old in zip(self._sample, self._analyses, strict=True)
            ]

    def _cheapest(self, number: int, decoder: Decoder, assembled: Assembled, uses: Counter[Pattern]) -> Analysis | None:
        """Choose among the best derivations of a pair, which pay their share of the cost of each rule."""
        best, lowest = None, math.inf
        for derivation in k_best(decoder.parse(self._sentence(number)), _LIST_SIZE):
            if -derivation.score >= lowest:
                break
            analysis = assembled.analysis(derivation)
            cost = sum(_RULE_COST / max(uses[rule], 1) for rule in analysis.rules()) - derivation.score
            if cost < lowest and analysis.target() == self._pairs[number].target:
                best, lowest = analysis, cost
        return best

    def _decoded(self, numbers: list[int], assembled: Assembled) -> Iterator[Analysis | None]:
        """Yield the best derivation of each pair's source, or None unless it has the pair's target."""
        found = Decoder(assembled.grammar).decode_all(map(self._sentence, numbers), self._jobs)
        for number, derivation in zip(numbers, found, strict=True):
            analysis = assembled.analysis(derivation) if derivation else None
            yield analysis if analysis and analysis.target() == self._pairs[number].target else None

    def _check(self, numbers: list[int]) -> list[int]:
        """Decode pairs until enough are wrong, and return those. Drop the derivations that look like mistakes."""
        assembled, uses = self._assembled(), _rule_counts(self._analyses)
        wrong, checked = [], []
        for number, analysis in zip(numbers, self._decoded(numbers, assembled), strict=True):
            checked.append(number)
            if analysis:
                uses.update(analysis.rules())
            else:
                wrong.append(number)
            if len(wrong) == _FURTHER_PAIRS:
                break
        if checked:
            progress.info(f"{len(assembled.grammar):,} rules get {len(wrong):,} of {len(checked):,} other pairs wrong")
        self._drop_mistakes(uses, [self._pairs[number] for number in self._sample + checked])
        return wrong

    def _drop_mistakes(self, uses: Counter[Pattern], pairs: list[Pattern]) -> None:
        words, labels = (Counter(symbol for text in side for symbol in set(text)) for side in zip(*pairs, strict=True))

        def is_plausible(rule: Pattern) -> bool:
            chances = [words[word] for word in symbols_of(rule.source)]
            chances += [labels[label] for label in symbols_of(rule.target)]
            return _MOST_CHANCES * uses[rule] ** 2 >= min(chances, default=len(pairs))

        self._analyses = [each for each in self._analyses if all(map(is_plausible, each.rules()))] or self._analyses

    def _coarsest(self, numbers: list[int]) -> Grammar:
        """Return the grammar that gets the fewest of these pairs wrong, with the coarsest states that do so."""
        progress.info("merging the states that decide nothing")
        candidates = map(self._assembled, reversed(_LINK_COSTS))
        return min(candidates, key=lambda each: sum(found is None for found in self._decoded(numbers, each))).grammar


def _rule_counts(analyses: Iterable[Analysis]) -> Counter[Pattern]:
    return Counter(rule for analysis in analyses for rule in analysis.rules())
