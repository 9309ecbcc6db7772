"""Makes a synthetic parallel corpus of any size from Multi30k, with long sentences and a vocabulary that keeps growing.

A pair is two real pairs joined by a comma. Then linked content words change on both sides at once: half
become another linked pair of words, which makes new n-grams and rules, and a quarter get an ending from
an endless supply with Zipf's distribution, which makes new words. The text is for measuring costs only.
"""

from __future__ import annotations

import random
from collections import Counter
from collections.abc import Iterator, Sequence

import vanda_py as vp

_FUNCTION_WORDS = 100
_REPLACED, _INFLECTED = 0.5, 0.25
_TAIL = 1.0  # The share of endings past the n-th is about n to the minus this.


def _ending(rng: random.Random) -> str:
    """Spell a Zipf-distributed number in letters, since words with digits are never taken for compounds."""
    return "".join("qxzjvkwyfb"[int(digit)] for digit in str(int(rng.paretovariate(_TAIL))))


class Generator:
    """Draws pairs from real ones and their links."""

    def __init__(self, sources: Sequence[str], targets: Sequence[str], links: Sequence[list[tuple[int, int]]]) -> None:
        counts = Counter(word for line in sources for word in vp.tokenize(line))
        common = {word for word, _ in counts.most_common(_FUNCTION_WORDS)}
        self.clauses = []
        for source, target, own in zip(map(vp.tokenize, sources), map(vp.tokenize, targets), links, strict=True):
            rows, columns = Counter(i for i, _ in own), Counter(j for _, j in own)
            slots = [(i, j) for i, j in own if rows[i] == columns[j] == 1 and source[i] not in common]
            self.clauses.append((source, target, slots))
        self.words = [(source[i], target[j]) for source, target, slots in self.clauses for i, j in slots]

    def _clause(self, rng: random.Random) -> tuple[list[str], list[str]]:
        source, target, slots = rng.choice(self.clauses)
        source, target = list(source), list(target)
        for i, j in slots:
            words = rng.choice(self.words) if rng.random() < _REPLACED else (source[i], target[j])
            ending = _ending(rng) if rng.random() < _INFLECTED else ""
            source[i], target[j] = (word + ending for word in words)
        return source, target

    def pairs(self, count: int, seed: int) -> Iterator[list[str]]:
        """Yield source and target. A smaller count with the same seed gives the beginning of a larger one."""
        rng = random.Random(seed)
        for _ in range(count):
            sides = zip(self._clause(rng), self._clause(rng), strict=True)
            yield [" ".join([*(first[:-1] if first[-1:] == ["."] else first), ",", *second]) for first, second in sides]
