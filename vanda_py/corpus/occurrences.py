"""Finds the Hiero rules of aligned sentence pairs (Chiang 2007), under the constraints of cdec's extractor.

A phrase pair is tight: its edge words are aligned. A rule is a phrase pair less at most two smaller
ones, which are not adjacent in the source, and it keeps an aligned word. A gap at the edge of a
rule is the smallest that fits, so that the same words count once.
"""

from __future__ import annotations

from typing import Any, NamedTuple

import numpy as np

from vanda_py.runtime.arrays import NONE, OUT_OF_SPACE, Array, Ragged, Scratch, copy_records, record
from vanda_py.runtime.jit import inline, kernel
from vanda_py.runtime.machine import int64

MAX_SPAN = 15
MAX_SOURCE_SYMBOLS = 5
MAX_GAPS = 2

EMPTY_KEY = np.uint64(1)
"""The key of a side without symbols."""

# A pair that is linked has at most `limits.PAIR_WORDS` words on a side.
SHORT_LINK = record(source=np.uint8, target=np.uint8)

# Where a rule stands in the corpus: `start` to `stop` in the source, less the gaps.
OCCURRENCE = record(
    pair=np.int32,
    start=np.uint8,
    stop=np.uint8,
    gap1_start=np.uint8,
    gap1_stop=np.uint8,
    gap2_start=np.uint8,
    gap2_stop=np.uint8,
    rank=np.uint8,
    words=np.uint8,  # In the source.
)
# Sides are known by 64-bit hashes until the rules that are kept get spelled out. `target` ignores
# the order of the gaps, and `rule` does not.
FINGERPRINT = record(source=np.uint64, target=np.uint64, rule=np.uint64, links=np.uint32, is_composed=np.bool_)

_FOUND = Scratch(lambda size: np.empty(size, OCCURRENCE), 1 << 14)


class AlignedCorpus(NamedTuple):
    """Offsets and values of the two sides and of the links, which are sorted and distinct."""

    source_offsets: Array
    sources: Array
    target_offsets: Array
    targets: Array
    link_offsets: Array
    links: Array

    @staticmethod
    def of(sources: Ragged, targets: Ragged, links: Ragged) -> AlignedCorpus:
        """Pack pairs, none of which has links if it is longer than a link can count."""
        return AlignedCorpus(*sources, *targets, links.offsets, links.values.astype(SHORT_LINK))

    @staticmethod
    def empty() -> AlignedCorpus:
        """Return a corpus without pairs."""
        return AlignedCorpus.of(Ragged.from_rows([]), Ragged.from_rows([]), Ragged.from_rows([], SHORT_LINK))


class Spelling(NamedTuple):
    """One rule. Gaps are `~0` and `~1`, and links are positions in the two sides."""

    source: Array
    target: Array
    links: Array
    places: Array
    """Working space: where each word of the two phrases stands in the rule, or NONE."""

    @staticmethod
    def allocate() -> Spelling:
        sides = np.empty(MAX_SOURCE_SYMBOLS, np.int32), np.empty(MAX_SPAN, np.int32)
        return Spelling(*sides, np.empty((MAX_SOURCE_SYMBOLS * MAX_SPAN, 2), np.int32), np.empty((2, 256), np.int32))


@inline
def spell(corpus: AlignedCorpus, occurrence: Any, spelling: Spelling) -> tuple[int, int, int]:
    """Write out a rule, and return the lengths of its source, target and links."""
    pair, places = occurrence.pair, spelling.places
    first_link, stop_link = corpus.link_offsets[pair], corpus.link_offsets[pair + 1]
    low = low1 = low2 = 256
    high = high1 = high2 = 0
    for index in range(first_link, stop_link):
        i, j = corpus.links[index].source, int64(corpus.links[index].target)
        if occurrence.start <= i < occurrence.stop:
            low, high = min(low, j), max(high, j + 1)
            if occurrence.gap1_start <= i < occurrence.gap1_stop:
                low1, high1 = min(low1, j), max(high1, j + 1)
            elif occurrence.gap2_start <= i < occurrence.gap2_stop:
                low2, high2 = min(low2, j), max(high2, j + 1)
    source_length = spell_source(corpus, occurrence, spelling)
    target_length = _spell_side(
        corpus.targets, corpus.target_offsets[pair], (low, high), (low1, high1, low2, high2), spelling.target, places[1]
    )
    link_count = 0
    for index in range(first_link, stop_link):
        link = corpus.links[index]
        if occurrence.start <= link.source < occurrence.stop and places[0, link.source] != NONE:
            spelling.links[link_count, 0], spelling.links[link_count, 1] = (
                places[0, link.source],
                places[1, link.target],
            )
            link_count += 1
    return source_length, target_length, link_count


@inline
def spell_source(corpus: AlignedCorpus, occurrence: Any, spelling: Spelling) -> int:
    """Write out a rule's source side alone, and return its length."""
    gaps = (
        int64(occurrence.gap1_start),
        int64(occurrence.gap1_stop),
        int64(occurrence.gap2_start),
        int64(occurrence.gap2_stop),
    )
    first, span = corpus.source_offsets[occurrence.pair], (int64(occurrence.start), int64(occurrence.stop))
    return _spell_side(corpus.sources, first, span, gaps, spelling.source, spelling.places[0])


@inline
def _spell_side(
    words: Array, first: int, span: tuple[int, int], gaps: tuple[int, int, int, int], symbols: Array, places: Array
) -> int:
    length = 0
    for position in range(span[0], span[1]):
        gap = 0 if gaps[0] <= position < gaps[1] else 1 if gaps[2] <= position < gaps[3] else NONE
        places[position] = length if gap == NONE else NONE
        if gap == NONE or position == gaps[2 * gap]:
            symbols[length] = words[first + position] if gap == NONE else ~gap
            length += 1
    return length


@inline
def extend_key(key: Any, symbol: int) -> Any:
    """Return the key of a side with one more symbol."""
    key = (key ^ np.uint64(symbol + 3)) * np.uint64(0x9E3779B97F4A7C15)
    return (key ^ (key >> np.uint64(32))) * np.uint64(0xD6E8FEB86659FD93)


@inline
def key_of(symbols: Array, length: int) -> Any:
    """Return the key of a side."""
    key = EMPTY_KEY
    for position in range(length):
        key = extend_key(key, int64(symbols[position]))
    return key


@inline
def rule_key(spelling: Spelling, source_length: int, target_length: int) -> Any:
    """Return the key of both sides of a rule together."""
    key = extend_key(key_of(spelling.source, source_length), int64(-3))
    for position in range(target_length):
        key = extend_key(key, int64(spelling.target[position]))
    return key


@kernel
def hash_sources(corpus: AlignedCorpus, occurrences: Array, spelling: Spelling, hashes: Array) -> None:
    """Write the `source` of each occurrence's fingerprint, which is much less work than the whole."""
    for index in range(len(occurrences)):
        hashes[index] = key_of(spelling.source, spell_source(corpus, occurrences[index], spelling))


@inline
def _is_composed(spelling: Spelling, lengths: tuple[int, int, int]) -> bool:
    """Say whether a rule is only a smaller one with a phrase glued to it.

    Both sides then have the same gap at the same edge, and beside it a linked word or the other gap.
    """
    is_composed = False
    for i, j, step in ((0, 0, 1), (lengths[0] - 1, lengths[1] - 1, -1)):
        if spelling.source[i] < 0 and spelling.source[i] == spelling.target[j]:
            source_is_tight, target_is_tight = False, spelling.target[j + step] < 0
            for link in range(lengths[2]):
                source_is_tight |= spelling.links[link, 0] == i + step
                target_is_tight |= spelling.links[link, 1] == j + step
            is_composed |= source_is_tight and target_is_tight
    return is_composed


@kernel
def fingerprint(corpus: AlignedCorpus, occurrences: Array, spelling: Spelling, prints: Array) -> None:
    """Write the fingerprint of each occurrence."""
    for index in range(len(occurrences)):
        lengths = spell(corpus, occurrences[index], spelling)
        target = links = EMPTY_KEY
        for position in range(lengths[1]):
            target = extend_key(target, max(int64(spelling.target[position]), -1))
        for link in range(lengths[2]):
            links = extend_key(links, spelling.links[link, 0] * MAX_SPAN + spelling.links[link, 1])
        own = prints[index]
        own.source, own.rule = key_of(spelling.source, lengths[0]), rule_key(spelling, lengths[0], lengths[1])
        own.target, own.links, own.is_composed = target, links >> np.uint64(32), _is_composed(spelling, lengths)


@inline
def _find_phrases(corpus: AlignedCorpus, pair: int, reach: Array, tight: Array, aligned: Array) -> int:
    """Mark the source spans of phrase pairs, count the aligned words before each position, and return the length."""
    length: int = corpus.source_offsets[pair + 1] - corpus.source_offsets[pair]
    if corpus.link_offsets[pair] == corpus.link_offsets[pair + 1]:
        return 0  # Such a pair may be longer than the arrays.
    for position in range(max(length, corpus.target_offsets[pair + 1] - corpus.target_offsets[pair])):
        reach[0, position] = reach[2, position] = 256
        reach[1, position] = reach[3, position] = NONE
    for index in range(corpus.link_offsets[pair], corpus.link_offsets[pair + 1]):
        i, j = int64(corpus.links[index].source), int64(corpus.links[index].target)
        reach[0, i], reach[1, i], reach[2, j], reach[3, j] = (
            min(reach[0, i], j),
            max(reach[1, i], j),
            min(reach[2, j], i),
            max(reach[3, j], i),
        )
    aligned[0] = 0
    for start in range(length):
        aligned[start + 1] = aligned[start] + (reach[1, start] != NONE)
        low, high = 256, NONE
        for stop in range(start + 1, min(length, start + MAX_SPAN) + 1):
            low, high = min(low, reach[0, stop - 1]), max(high, reach[1, stop - 1])
            consistent = reach[1, start] != NONE and reach[1, stop - 1] != NONE and high - low < MAX_SPAN
            for j in range(low, high + 1 if consistent else 0):
                consistent &= start <= reach[2, j] and reach[3, j] < stop
            tight[start, stop] = consistent
    return length


@inline
def _is_gap(tight: Array, start: int, stop: int, gap_start: int, gap_stop: int) -> bool:
    """Say whether a span is a phrase inside another and, if it is at the edge, could be no smaller."""
    if not tight[gap_start, gap_stop]:
        return False
    for cut in range(gap_start + 1, gap_stop):
        if gap_start == start and tight[cut, gap_stop] and tight[cut, stop]:
            return False
        if gap_stop == stop and tight[gap_start, cut] and tight[start, cut]:
            return False
    return True


def occurrences_in(corpus: AlignedCorpus, pairs: Array) -> Array:
    """Return the occurrences of rules in some pairs."""
    space = np.empty((4, 256), np.int64), np.empty((256, 256), bool), np.empty(256, np.int64)

    def attempt(found: Array) -> Array | None:
        count = _find_occurrences(corpus, pairs, *space, found)
        return None if count == OUT_OF_SPACE else copy_records(found[:count])

    refusal, usual = "some sentence pairs have more than {limit:,} rules", min(500 * len(pairs), 1 << 20)
    return _FOUND.run(attempt, limit=1 << 28, refusal=refusal, at_least=usual)  # type: ignore[no-any-return]


@kernel
def _find_occurrences(
    corpus: AlignedCorpus, pairs: Array, reach: Array, tight: Array, aligned: Array, found: Array
) -> int:
    """Write the occurrences of rules in some pairs, and return their number."""
    count = 0
    for pair in pairs:
        length = _find_phrases(corpus, pair, reach, tight, aligned)
        for start in range(length):
            for stop in range(start + 1, min(length, start + MAX_SPAN) + 1):
                if not tight[start, stop]:
                    continue
                if count + MAX_SPAN**3 > len(found):
                    return OUT_OF_SPACE
                # An absent gap is the empty span at `stop`.
                for a in range(start, min(stop, start + MAX_SOURCE_SYMBOLS) + 1):
                    for b in range(a + (a < stop), stop + 1):
                        if a < stop and not _is_gap(tight, start, stop, a, b):
                            continue
                        for c in range(b + (b < stop), min(stop, b + MAX_SOURCE_SYMBOLS) + 1):
                            for d in range(max(c + (c < stop), stop - MAX_SOURCE_SYMBOLS), stop + 1):
                                rank = (a < stop) + (c < stop)
                                words = stop - start - (b - a) - (d - c)
                                kept = (
                                    aligned[stop] - aligned[d] + aligned[c] - aligned[b] + aligned[a] - aligned[start]
                                )
                                if words + rank > MAX_SOURCE_SYMBOLS or not kept:
                                    continue
                                if c == stop or _is_gap(tight, start, stop, c, d):
                                    new = found[count]
                                    new.pair, new.start, new.stop, new.rank, new.words = pair, start, stop, rank, words
                                    new.gap1_start, new.gap1_stop, new.gap2_start, new.gap2_stop = a, b, c, d
                                    count += 1
    return count
