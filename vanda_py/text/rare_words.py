"""Other readings of rare words: as compounds (Koehn and Knight 2003), and as forms of known words.

Everything comes from word counts, the linking elements of compounds included, so it serves any language.
"""

from __future__ import annotations

import bisect
import math
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import takewhile

from vanda_py.core.automaton import Input, StringAutomaton
from vanda_py.text.steps import Step

SPLIT, VARIANT, RARITY, DISTANCE = FEATURES = ("Split", "Variant", "ReadingRarity", "VariantDistance")

_RARE = 5  # A word seen less often gets other readings.
_SHORTEST_PART, _MOST_PARTS, _LONGEST_WORD = 3, 3, 60
_SHORTEST_STEM, _LONGEST_ENDING = 4, 3
_READINGS = 2  # Of each kind.

Reading = tuple[tuple[str, ...], dict[str, float]]


@dataclass(frozen=True)
class RareWords(Step, kind="rare words"):
    """What a corpus says about words that it has rarely or never seen."""

    counts: Mapping[str, int]
    linkers: Sequence[str]
    """What may stand between two parts, such as "", "s" and "-"."""

    feature_names = FEATURES

    def prepare(self, input: Input) -> tuple[Input, None]:
        return self.lattice(StringAutomaton.of(input)), None

    @staticmethod
    def learn(counts: Mapping[str, int]) -> RareWords:
        """Learn from the count of each word. A linker must explain a fiftieth of the evident compounds."""
        common = {word.lower() for word, count in counts.items() if count >= _RARE and len(word) > _SHORTEST_PART}
        linkers: Counter[str] = Counter()
        for word in (word.lower() for word in counts if len(word) <= _LONGEST_WORD):
            cuts = [cut for cut in range(len(word)) if word[:cut] in common]
            found = [word[cut : cut + gap] for gap in range(3) for cut in cuts if word[cut + gap :] in common]
            linkers.update(found[:1])
        frequent = {linker for linker, count in linkers.items() if count >= max(3, linkers.total() / 50)}
        return RareWords(dict(counts), sorted(frequent | {"", "-"}))

    @cached_property
    def _forms(self) -> dict[str, str]:
        """The commonest way to write each word that is given in lower case."""
        return {word.lower(): word for word in sorted(self.counts, key=self.counts.__getitem__)}

    @cached_property
    def _sorted(self) -> list[str]:
        return sorted(self._forms)

    def _rarity(self, parts: Sequence[str]) -> float:
        return -sum(math.log10(self.counts[part]) for part in parts) / len(parts)

    def _segmentations(self, word: str, most: int) -> Iterator[tuple[str, ...]]:
        if most < _MOST_PARTS and word in self._forms:
            yield (self._forms[word],)
        for cut in range(_SHORTEST_PART, len(word) - _SHORTEST_PART + 1 if most > 1 else 0):
            if word[:cut] in self._forms:
                for linker in self.linkers:
                    if word.startswith(linker, cut) and len(word) - cut - len(linker) >= _SHORTEST_PART:
                        rests = self._segmentations(word[cut + len(linker) :], most - 1)
                        yield from ((self._forms[word[:cut]], *rest) for rest in rests)

    def _splits(self, word: str) -> list[tuple[str, ...]]:
        """The splits whose parts are commoner than the word, those with few and common parts first."""
        own = -math.log10(max(1, self.counts.get(word, 0)))
        splits = [
            parts
            for parts in dict.fromkeys(self._segmentations(word.lower(), _MOST_PARTS))
            if self._rarity(parts) < own
        ]
        return sorted(splits, key=lambda parts: len(parts) + self._rarity(parts))

    def _variants(self, word: str) -> list[tuple[int, str]]:
        """Commoner words that differ only in case or at the end, with the number of letters that differ."""
        lower = word.lower()
        stem = lower[: max(_SHORTEST_STEM, len(lower) - _LONGEST_ENDING)]
        first = bisect.bisect_left(self._sorted, stem)
        variants = []
        for other in self._sorted[first : bisect.bisect_left(self._sorted, stem + "\U0010ffff", first)]:
            shared, form = sum(takewhile(bool, map(str.__eq__, lower, other))), self._forms[other]
            is_close = other == lower or (shared >= _SHORTEST_STEM and len(other) - shared <= _LONGEST_ENDING)
            if is_close and self.counts[form] > self.counts.get(word, 0):
                variants.append((len(lower) + len(other) - 2 * shared, form))
        return sorted(variants, key=lambda variant: variant[0] + self._rarity(variant[1:]))

    def _is_candidate(self, word: str) -> bool:
        return self.counts.get(word, 0) < _RARE and len(word) <= _LONGEST_WORD and not any(map(str.isdigit, word))

    def split(self, word: str) -> tuple[str, ...]:
        """Return the one reading of a word that training uses."""
        return next(iter(self._splits(word) if self._is_candidate(word) else ()), (word,))

    def readings(self, word: str) -> list[Reading]:
        """Return the other ways to read a word, with their features."""
        if not self._is_candidate(word):
            return []
        splits = [(parts, {SPLIT: len(parts) - 1.0, RARITY: self._rarity(parts)}) for parts in self._splits(word)]
        variants = [
            ((form,), {VARIANT: 1.0, DISTANCE: float(distance), RARITY: self._rarity([form])})
            for distance, form in self._variants(word)
        ]
        return [*splits[:_READINGS], *variants[:_READINGS]]

    def lattice(self, sentence: StringAutomaton) -> StringAutomaton:
        """Add the other readings of each word. Only the sentence's own words can be passed through."""
        readings = [self.readings(word) for word in sentence.words]
        if not any(readings):
            return sentence
        arcs: list[tuple[int, str, dict[str, float], int, int, bool]] = []
        start = 0
        for position, (word, others) in enumerate(zip(sentence.words, readings, strict=True)):
            stop, inner = start + 1 + sum(len(parts) - 1 for parts, _ in others), start + 1
            arcs.append((start, word, {}, stop, position, True))
            for parts, features in others:
                states = [start, *range(inner, inner + len(parts) - 1), stop]
                inner += len(parts) - 1
                arcs += [
                    (states[i], p, {} if i else features, states[i + 1], position, False) for i, p in enumerate(parts)
                ]
            start = stop
        arcs.sort(key=lambda arc: arc[0])
        lattice = StringAutomaton.from_arcs([arc[:4] for arc in arcs], {start: {}})
        lattice.arcs["copyable"] = [arc[5] for arc in arcs]
        return replace(lattice, positions=[arc[4] for arc in arcs])
