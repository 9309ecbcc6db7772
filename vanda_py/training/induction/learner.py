"""Induces a grammar from a sample of the pairs, and lets the sample grow by the pairs that it gets wrong."""

from __future__ import annotations

import math
import random
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence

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
_ALL_EDGES, _FIRST_EDGES, _FURTHER_EDGES = 2_500_000, 600_000, 100_000
"""A round takes in pairs until their candidate derivations have so many edges."""
_PAIRS_OF_A_WORD = 2
_REANALYSES, _LIST_SIZE = 2, 30
_RARE_RULE_COST = 20.0
_LINK_COSTS = (3.0, 10.0, 30.0, 100.0)
_MOST_CHANCES = 100
"""A rule with one use is taken for a mistake if more pairs have its rarest symbol; with n uses, n² times as many."""


class Learner:
    """Holds the pairs, of which each has a number, and a derivation of those in the sample."""

    def __init__(self, pairs: Sequence[Pattern], words: Alphabet, labels: Alphabet, jobs: int | None) -> None:
        self._pairs, self._words, self._labels, self._jobs = pairs, words, labels, jobs
        self._selection = Selection(Association(pairs, words, labels), labels.trees)
        self._sample: list[int] = []
        self._analyses: list[Analysis] = []
        self._link_cost = _LINK_COSTS[0]

    def learn(self, lexicon: Sequence[Pattern], seed: int) -> Grammar:
        """Return the grammar of the pairs, with further rules for the entries of a lexicon."""
        rest = list(range(len(self._pairs)))
        random.Random(seed).shuffle(rest)
        batch, edges = self._first_batch(rest), _ALL_EDGES if len(rest) <= _FIRST_PAIRS else _FIRST_EDGES
        for _ in range(_ROUNDS):
            taken = self._take(batch, edges)
            rest = [number for number in rest if number not in taken]
            self._analyze()
            batch, edges = self._check(rest), _FURTHER_EDGES
            if not batch:
                break
        self._coarsen()
        return self._assembled(lexicon).grammar

    def _size(self, number: int) -> int:
        return sum(map(len, self._pairs[number]))

    def _first_batch(self, numbers: list[int]) -> list[int]:
        """Choose the shortest pairs with each word, and then random ones from the shorter two thirds."""
        by_size = sorted(numbers, key=self._size)
        if len(numbers) <= _FIRST_PAIRS:
            return by_size
        seen, batch = Counter[str](), []
        for number in by_size:
            if any(seen[word] < _PAIRS_OF_A_WORD for word in self._pairs[number].source):
                seen.update(set(self._pairs[number].source))
                batch.append(number)
        shorter = set(by_size[: len(numbers) * 2 // 3]).difference(batch)
        return batch + [number for number in numbers if number in shorter][:_FIRST_PAIRS]

    def _take(self, batch: Iterable[int], edges: int) -> set[int]:
        limit, taken = len(self._selection) + edges, set()
        for number in batch:
            if len(self._selection) >= limit:
                break
            self._selection.add(self._pairs[number], number)
            self._sample.append(number)
            taken.add(number)
        return taken

    def _assembled(self, lexicon: Sequence[Pattern] = ()) -> Assembled:
        return assemble(
            uses_in(self._analyses, self._labels.trees), lexicon, self._words, self._labels, self._link_cost
        )

    def _sentence(self, number: int) -> str:
        return " ".join(self._words.names(self._pairs[number].source))

    def _analyze(self) -> None:
        """Select rules, and then let the grammar with states choose the derivations anew: hard EM."""
        progress.info(f"looking for rules in {len(self._sample):,} of {len(self._pairs):,} distinct pairs")
        self._analyses, self._link_cost = self._selection.analyses(), _LINK_COSTS[0]
        for _ in range(_REANALYSES):
            assembled, uses = self._assembled(), _rule_counts(self._analyses)
            decoder = Decoder(assembled.grammar)
            self._analyses = [
                min(self._derivations(number, decoder, assembled, uses), key=lambda each: each[0], default=(0, old))[1]
                for number, old in zip(self._sample, self._analyses, strict=True)
            ]

    def _derivations(
        self, number: int, decoder: Decoder, assembled: Assembled, uses: Mapping[Pattern, int]
    ) -> Iterator[tuple[float, Analysis]]:
        """Yield the best derivations of a pair with their costs, which include a share of each rule's own."""
        for derivation in k_best(decoder.parse(self._sentence(number)), _LIST_SIZE):
            analysis = assembled.analysis(derivation)
            if analysis.target() == self._pairs[number].target:
                counts = [uses.get(rule, 0) or 0.5 for rule in analysis.rules()]
                yield sum(_RARE_RULE_COST / count for count in counts) - derivation.score, analysis
                if min(counts) >= _RARE_RULE_COST:
                    return

    def _coarsen(self) -> None:
        """Merge states further for as long as no more of the pairs go wrong."""
        numbers = self._sample + list(range(0, len(self._pairs), math.ceil(len(self._pairs) / _FIRST_PAIRS)))
        numbers, fewest, best = list(dict.fromkeys(numbers)), math.inf, self._link_cost
        for self._link_cost in _LINK_COSTS:
            errors = sum(analysis is None for analysis in self._decoded(numbers, self._assembled()))
            if errors <= fewest:
                fewest, best = errors, self._link_cost
        self._link_cost = best

    def _decoded(self, numbers: list[int], assembled: Assembled) -> Iterator[Analysis | None]:
        """Yield the best derivation of each pair's source, or None unless it has the pair's target."""
        found = Decoder(assembled.grammar).decode_all(map(self._sentence, numbers), self._jobs)
        for number, derivation in zip(numbers, found, strict=True):
            analysis = assembled.analysis(derivation) if derivation else None
            yield analysis if analysis and analysis.target() == self._pairs[number].target else None

    def _check(self, numbers: list[int]) -> list[int]:
        """Decode pairs until enough are wrong, and return those. Drop the derivations that look like mistakes."""
        assembled = self._assembled()
        wrong, uses, checked = [], _rule_counts(self._analyses), list(self._sample)
        for number, analysis in zip(numbers, self._decoded(numbers, assembled), strict=True):
            checked.append(number)
            if analysis:
                uses.update(analysis.rules())
                continue
            wrong.append(number)
            if len(wrong) == _FURTHER_PAIRS:
                break
        if numbers:
            others = len(checked) - len(self._sample)
            progress.info(f"{len(assembled.grammar):,} rules get {len(wrong):,} of {others:,} other pairs wrong")
        self._drop_mistakes(uses, [self._pairs[number] for number in checked])
        return sorted(wrong, key=self._size)

    def _drop_mistakes(self, uses: Counter[Pattern], pairs: list[Pattern]) -> None:
        words, labels = (Counter(symbol for text in side for symbol in set(text)) for side in zip(*pairs, strict=True))

        def is_plausible(rule: Pattern) -> bool:
            chances = [words[word] for word in symbols_of(rule.source)]
            chances += [labels[label] for label in symbols_of(rule.target)]
            return uses[rule] >= math.sqrt(min(chances, default=len(pairs)) / _MOST_CHANCES)

        self._analyses = [each for each in self._analyses if all(map(is_plausible, each.rules()))] or self._analyses


def _rule_counts(analyses: Iterable[Analysis]) -> Counter[Pattern]:
    return Counter(rule for analysis in analyses for rule in analysis.rules())
