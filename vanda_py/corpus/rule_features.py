"""Spells out counted rules and gives them their features."""

from __future__ import annotations

from typing import Any, NamedTuple

import numpy as np

from vanda_py.core.grammar import FEATURE, LINK
from vanda_py.corpus.lexicon import SOURCE_SIDE, TARGET_SIDE, Lexicon, column_of, link_count
from vanda_py.corpus.occurrences import MAX_SOURCE_SYMBOLS, MAX_SPAN, AlignedCorpus, Spelling, spell
from vanda_py.runtime.arrays import Array, Ragged
from vanda_py.runtime.jit import inline, kernel
from vanda_py.runtime.machine import int64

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
"""The features of an extracted rule, in the order of `_values`, with weights from which tuning starts."""

LEARNED = "Learned"
"""One further feature: a rule's source words, times the square of how often learned pairs have repeated it."""

COUNTS = ("count", "source_count", "source_rules", "target_count", "target_rules")
"""What is counted of a rule: itself, and for each side all occurrences and the distinct rules that have it."""

_DISCOUNT = 0.75
_FEATURES = len(DEFAULT_WEIGHTS) + 1
_MOST_LINKS = MAX_SOURCE_SYMBOLS * MAX_SPAN
_USUAL_ROOM = 8


class Columns(NamedTuple):
    """The yields, links and features of rules, with room for more."""

    source_offsets: Array
    sources: Array
    target_offsets: Array
    targets: Array
    link_offsets: Array
    links: Array
    feature_offsets: Array
    features: Array

    @staticmethod
    def allocate(rules: int, surely: bool = True) -> Columns:
        """Make room for some rules. Unless `surely`, long ones may fill it sooner, which `has_room` tells."""
        long, linked = (MAX_SPAN, _MOST_LINKS) if surely else (_USUAL_ROOM, _USUAL_ROOM)
        rows = (MAX_SOURCE_SYMBOLS, np.int32), (long, np.int32), (linked, LINK), (_FEATURES, FEATURE)
        pairs = [(np.zeros(rules + 1, np.int64), np.empty(rules * size, dtype)) for size, dtype in rows]
        return Columns(*(array for pair in pairs for array in pair))

    def rows(self, count: int) -> list[Ragged]:
        """Return the sources, targets, links and features of the first rules, without copying them."""
        pairs = zip(self[::2], self[1::2], strict=True)
        return [Ragged(offsets[: count + 1], values[: offsets[count]]) for offsets, values in pairs]


class Speller(NamedTuple):
    """What `write_rule` works with."""

    lexicon: Lexicon
    discount: float
    spelling: Spelling
    sums: Array
    """For each side and word of a rule, the sum of the probabilities of its links, and their number."""

    @staticmethod
    def allocate(lexicon: Lexicon, smooth: bool) -> Speller:
        """Without `smooth`, probabilities are relative frequencies."""
        return Speller(lexicon, _DISCOUNT * smooth, Spelling.allocate(), np.empty((2, MAX_SPAN, 2)))


def spell_rules(corpus: AlignedCorpus, lexicon: Lexicon, rules: Array, smooth: bool) -> list[Ragged]:
    """Return the sources, targets, links and features of counted rules. Probabilities and counts are log10."""
    columns, counts = Columns.allocate(len(rules)), np.empty(len(rules), [(name, np.float64) for name in COUNTS])
    counts[:] = rules[list(COUNTS)]
    _write_rules(corpus, rules["occurrence"].copy(), counts, Speller.allocate(lexicon, smooth), columns)
    return [Ragged(offsets, values.copy()) for offsets, values in columns.rows(len(rules))]


@kernel
def _write_rules(corpus: AlignedCorpus, occurrences: Array, counts: Array, speller: Speller, columns: Columns) -> None:
    for number in range(len(occurrences)):
        write_rule(corpus, occurrences[number], counts[number], 0.0, speller, columns, number)


@inline
def has_room(columns: Columns, number: int, further: int) -> bool:
    """Say whether some further rules surely fit after the first `number`."""
    return bool(
        number + further < len(columns.source_offsets)
        and columns.target_offsets[number] + further * MAX_SPAN <= len(columns.targets)
        and columns.link_offsets[number] + further * _MOST_LINKS <= len(columns.links)
    )


@inline
def write_rule(
    corpus: AlignedCorpus, occurrence: Any, counts: Any, learned: float, speller: Speller, columns: Columns, number: int
) -> None:
    """Write rule `number`, after all before it."""
    lengths = spell(corpus, occurrence, speller.spelling)
    _append(columns.source_offsets, columns.sources, number, speller.spelling.source, lengths[0])
    _append(columns.target_offsets, columns.targets, number, speller.spelling.target, lengths[1])
    first = columns.link_offsets[number]
    for index in range(lengths[2]):
        link = columns.links[first + index]
        link.source, link.target = speller.spelling.links[index, 0], speller.spelling.links[index, 1]
    columns.link_offsets[number + 1] = first + lengths[2]
    stop = columns.feature_offsets[number]
    for name, value in enumerate(_values(occurrence, counts, learned, speller, lengths)):
        rounded = np.rint(value * 1e5) / 1e5
        columns.features[stop].name, columns.features[stop].value = name, rounded
        stop += rounded != 0
    columns.feature_offsets[number + 1] = stop


@inline
def _append(offsets: Array, values: Array, row: int, new: Array, length: int) -> None:
    for position in range(length):
        values[offsets[row] + position] = new[position]
    offsets[row + 1] = offsets[row] + length


@inline
def _values(occurrence: Any, counts: Any, learned: float, speller: Speller, lengths: tuple[int, int, int]) -> Any:
    _sum_links(speller, lengths)
    forward, unaligned_target = _lexical_weight(speller, int64(TARGET_SIDE), speller.spelling.target, lengths[1])
    backward, unaligned_source = _lexical_weight(speller, int64(SOURCE_SIDE), speller.spelling.source, lengths[0])
    last_gap = 0
    for symbol in speller.spelling.target[: lengths[1]]:
        last_gap = symbol if symbol < 0 else last_gap
    # Absolute discounting that backs off to the lexical estimate (Foster, Kuhn and Johnson 2006).
    own = counts.count - speller.discount
    return (
        np.log10((own + speller.discount * counts.source_rules * forward) / counts.source_count),
        np.log10((own + speller.discount * counts.target_rules * backward) / counts.target_count),
        np.log10(forward),
        np.log10(backward),
        np.log10(counts.count),
        1.0 * (counts.count == 1),
        1.0 * (counts.count == 2),
        1.0 * (counts.source_count == 1),
        1.0 * (occurrence.rank == 0),
        1.0 * (occurrence.rank == 1),
        1.0 * (occurrence.rank == 2),
        1.0 * (occurrence.rank == 2 and last_gap == ~0),
        unaligned_source,
        unaligned_target,
        learned * occurrence.words,
    )


@inline
def _sum_links(speller: Speller, lengths: tuple[int, int, int]) -> None:
    lexicon, spelling, sums = speller.lexicon, speller.spelling, speller.sums
    for side in range(2):
        for position in range(lengths[side]):
            sums[side, position, 0] = sums[side, position, 1] = 0.0
    for link in range(lengths[2]):
        i, j = spelling.links[link, 0], spelling.links[link, 1]
        source, target = spelling.source[i], spelling.target[j]
        count = link_count(lexicon, source, target)
        is_new = count == 0  # The link is in a learned pair alone, and counts as seen once.
        for side, position, given in ((TARGET_SIDE, j, source), (SOURCE_SIDE, i, target)):
            total = lexicon.totals[1 - side, column_of(lexicon, given)]
            sums[side, position, 0] += (count + is_new) / (total + is_new)
            sums[side, position, 1] += 1


@inline
def _lexical_weight(speller: Speller, side: int, symbols: Array, length: int) -> tuple[float, float]:
    """Average each word's probability over its links. Return the product, and the number of unaligned words."""
    lexicon, product, unaligned = speller.lexicon, 1.0, 0.0
    for position in range(length):
        if speller.sums[side, position, 1] > 0:
            product *= speller.sums[side, position, 0] / speller.sums[side, position, 1]
        elif symbols[position] >= 0:
            alone = lexicon.unlinked[side, column_of(lexicon, symbols[position])]
            product *= max(alone, 1) / max(lexicon.all_unlinked[side], 1)
            unaligned += 1
    return product, unaligned
