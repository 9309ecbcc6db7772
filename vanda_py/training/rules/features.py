"""Spells out counted rules and gives them their features."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from vanda_py.core.grammar import FEATURE, LINK
from vanda_py.runtime.arrays import Array, Ragged, offsets_of, record
from vanda_py.runtime.jit import inline, kernel
from vanda_py.training.rules.occurrences import MAX_SOURCE_SYMBOLS, MAX_SPAN, AlignedCorpus, Spelling, spell

DEFAULT_WEIGHTS = {
    "TargetGivenSource": 6.0,
    "SourceGivenTarget": 4.0,
    "LexTargetGivenSource": 0.5,
    "LexSourceGivenTarget": 0.5,
    "Count": 0.0,
    "SeenOnce": -2.5,
    "SeenTwice": -1.0,
    "SourceSeenOnce": -2.0,
    "Phrase": 1.5,
    "OneGap": 1.0,
    "TwoGaps": -0.5,
    "Swap": -2.5,
    "UnalignedSource": 0.0,
    "UnalignedTarget": 2.0,
}
"""The features of an extracted rule, with weights from which tuning starts."""

_DISCOUNT = 0.75
_SHAPE = record(
    source=np.int32,
    target=np.int32,
    links=np.int32,
    swap=np.bool_,
    unaligned_source=np.int32,
    unaligned_target=np.int32,
    forward=np.float64,
    backward=np.float64,
)


class Lexicon(NamedTuple):
    """Word translation probabilities from the links. Row 0 is target given source, and row 1 the reverse."""

    keys: Array
    """`source << 32 | target`, sorted."""
    linked: Array
    unlinked: Array

    @staticmethod
    def of(corpus: AlignedCorpus) -> Lexicon:
        """Count the links, pairing each unaligned word with the empty word (Koehn, Och and Marcu 2003)."""
        pairs = Ragged(corpus.link_offsets, corpus.links).owners
        words, positions = (corpus.sources, corpus.targets), []
        for offsets, side in ((corpus.source_offsets, "source"), (corpus.target_offsets, "target")):
            positions.append(offsets[pairs] + corpus.links[side])
        keys, counts = np.unique(
            words[0][positions[0]].astype(np.int64) << 32 | words[1][positions[1]], return_counts=True
        )
        size = int(max(side.max(initial=0) for side in words)) + 1
        alone = np.array(
            [np.bincount(np.delete(own, at), minlength=size) for own, at in zip(words, positions, strict=True)]
        )
        givens = enumerate((keys >> 32, keys & 0xFFFFFFFF))
        linked = np.array([counts / (np.bincount(given, counts, size) + alone[side])[given] for side, given in givens])
        return Lexicon(keys, linked, alone[::-1] / np.maximum(alone[::-1].sum(axis=1, keepdims=True), 1))


class ScoredRules(NamedTuple):
    """The yields, links and features of some rules."""

    sources: Ragged
    targets: Ragged
    links: Ragged
    features: Ragged


def score_rules(corpus: AlignedCorpus, lexicon: Lexicon, rules: Array, smooth: bool) -> ScoredRules:
    """Return counted rules in full. Probabilities and counts are log10."""
    occurrences, shapes = rules["occurrence"].copy(), np.zeros(len(rules), _SHAPE)
    sources, targets = np.empty(len(rules) * MAX_SOURCE_SYMBOLS, np.int32), np.empty(len(rules) * MAX_SPAN, np.int32)
    links = np.empty(len(rules) * MAX_SOURCE_SYMBOLS * MAX_SPAN, LINK)
    _spell_all(
        corpus, lexicon, occurrences, Spelling.allocate(), np.empty((2, 2, MAX_SPAN)), shapes, sources, targets, links
    )
    counts, ranks = rules["count"], occurrences["rank"]

    def conditional(given: str, lexical: Array) -> Array:
        """Absolute discounting that backs off to the lexical estimate (Foster, Kuhn and Johnson 2006)."""
        discount = _DISCOUNT * smooth
        probabilities: Array = (counts - discount + discount * rules[f"{given}_rules"] * 10**lexical) / rules[
            f"{given}_count"
        ]
        return np.log10(probabilities)

    columns = {
        "TargetGivenSource": conditional("source", shapes["forward"]),
        "SourceGivenTarget": conditional("target", shapes["backward"]),
        "LexTargetGivenSource": shapes["forward"],
        "LexSourceGivenTarget": shapes["backward"],
        "Count": np.log10(counts),
        "SeenOnce": counts == 1,
        "SeenTwice": counts == 2,
        "SourceSeenOnce": rules["source_count"] == 1,
        "Phrase": ranks == 0,
        "OneGap": ranks == 1,
        "TwoGaps": ranks == 2,
        "Swap": shapes["swap"],
        "UnalignedSource": shapes["unaligned_source"],
        "UnalignedTarget": shapes["unaligned_target"],
    }
    table = np.column_stack([columns[name] for name in DEFAULT_WEIGHTS]).round(5)
    owners, names = np.nonzero(table)
    features = np.empty(len(names), FEATURE)
    features["name"], features["value"] = names, table[owners, names]
    parts = [
        Ragged(offsets_of(shapes[name]), values[: shapes[name].sum()].copy())
        for name, values in (("source", sources), ("target", targets), ("links", links))
    ]
    return ScoredRules(parts[0], parts[1], parts[2], Ragged.from_owners(owners, features, len(rules)))


@inline
def _lexical_weight(lexicon: Lexicon, direction: int, symbols: Array, length: int, sums: Array) -> tuple[float, int]:
    """Average each word's probability over its links. Return the log10 product and the unaligned words."""
    product, unaligned = 1.0, 0
    for position in range(length):
        if sums[direction, 1, position] > 0:
            product *= sums[direction, 0, position] / sums[direction, 1, position]
        elif symbols[position] >= 0:
            product *= lexicon.unlinked[direction, symbols[position]]
            unaligned += 1
    return np.log10(product), unaligned


@kernel
def _spell_all(
    corpus: AlignedCorpus,
    lexicon: Lexicon,
    occurrences: Array,
    spelling: Spelling,
    sums: Array,
    shapes: Array,
    sources: Array,
    targets: Array,
    links: Array,
) -> None:
    source_count = target_count = link_count = 0
    for index in range(len(occurrences)):
        shape = shapes[index]
        shape.source, shape.target, shape.links = spell(corpus, occurrences[index], spelling)
        for position in range(shape.source):
            sources[source_count + position] = spelling.source[position]
            sums[1, 0, position] = sums[1, 1, position] = 0.0
        for position in range(shape.target):
            targets[target_count + position] = spelling.target[position]
            sums[0, 0, position] = sums[0, 1, position] = 0.0
            if spelling.target[position] < 0:
                shape.swap = occurrences[index].rank == 2 and spelling.target[position] == ~0
        for link in range(shape.links):
            i, j = spelling.links[link, 0], spelling.links[link, 1]
            links[link_count + link].source, links[link_count + link].target = i, j
            key, low, size = np.int64(spelling.source[i]) << 32 | spelling.target[j], 0, len(lexicon.keys)
            while size > 1:
                low += size // 2 * (lexicon.keys[low + size // 2] <= key)
                size -= size // 2
            for direction, position in ((0, j), (1, i)):
                sums[direction, 0, position] += lexicon.linked[direction, low]
                sums[direction, 1, position] += 1
        shape.forward, shape.unaligned_target = _lexical_weight(lexicon, 0, spelling.target, shape.target, sums)
        shape.backward, shape.unaligned_source = _lexical_weight(lexicon, 1, spelling.source, shape.source, sums)
        source_count, target_count, link_count = (
            source_count + shape.source,
            target_count + shape.target,
            link_count + shape.links,
        )
