"""Finds the Hiero rules of aligned sentence pairs (Chiang 2007), under the constraints of cdec's extractor.

A phrase pair is tight: its edge words are aligned. A rule is a phrase pair less at most two smaller
ones, which are not adjacent in the source, and it keeps an aligned word. A gap at the edge of a
rule is the smallest that fits, so that the same words count once.
"""

from __future__ import annotations

from typing import Any, NamedTuple

import numpy as np

from vanda_py.runtime.arrays import NONE, OUT_OF_SPACE, Array, record
from vanda_py.runtime.jit import inline, kernel
from vanda_py.runtime.machine import int64

MAX_SPAN = 15
MAX_SOURCE_SYMBOLS = 5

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
FINGERPRINT = record(source=np.uint64, target=np.uint64, rule=np.uint64, links=np.uint32)


class AlignedCorpus(NamedTuple):
    """Offsets and values of the two sides and of the links, which are sorted and distinct."""

    source_offsets: Array
    sources: Array
    target_offsets: Array
    targets: Array
    link_offsets: Array
    links: Array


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
    source_length = _spell_source(corpus, occurrence, spelling)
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
def _spell_source(corpus: AlignedCorpus, occurrence: Any, spelling: Spelling) -> int:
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
def _mix(code: Any, value: int) -> Any:
    code = (code ^ np.uint64(value + 3)) * np.uint64(0x9E3779B97F4A7C15)
    return (code ^ (code >> np.uint64(32))) * np.uint64(0xD6E8FEB86659FD93)


@inline
def _hash(symbols: Array, length: int) -> Any:
    code = np.uint64(1)
    for position in range(length):
        code = _mix(code, int64(symbols[position]))
    return code


@kernel
def hash_sources(corpus: AlignedCorpus, occurrences: Array, spelling: Spelling, hashes: Array) -> None:
    """Write the `source` of each occurrence's fingerprint, which is much less work than the whole."""
    for index in range(len(occurrences)):
        hashes[index] = _hash(spelling.source, _spell_source(corpus, occurrences[index], spelling))


@kernel
def fingerprint(corpus: AlignedCorpus, occurrences: Array, spelling: Spelling, prints: Array) -> None:
    """Write the fingerprint of each occurrence."""
    for index in range(len(occurrences)):
        source_length, target_length, link_count = spell(corpus, occurrences[index], spelling)
        source = _hash(spelling.source, source_length)
        rule, target, links = _mix(source, int64(-3)), np.uint64(1), np.uint64(1)
        for position in range(target_length):
            symbol = int64(spelling.target[position])
            target, rule = _mix(target, max(symbol, -1)), _mix(rule, symbol)
        for link in range(link_count):
            links = _mix(links, spelling.links[link, 0] * MAX_SPAN + spelling.links[link, 1])
        own = prints[index]
        own.source, own.target, own.rule, own.links = source, target, rule, links >> np.uint64(32)


@inline
def _find_phrases(corpus: AlignedCorpus, pair: int, reach: Array, tight: Array, aligned: Array) -> int:
    """Mark the source spans of phrase pairs, count the aligned words before each position, and return the length."""
    length: int = corpus.source_offsets[pair + 1] - corpus.source_offsets[pair]
    for position in range(max(length, corpus.target_offsets[pair + 1] - corpus.target_offsets[pair])):
        reach[0, position] = reach[2, position] = 256
        reach[1, position] = reach[3, position] = NONE
    for index in range(corpus.link_offsets[pair], corpus.link_offsets[pair + 1]):
        i, j = corpus.links[index].source, corpus.links[index].target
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


@kernel
def find_occurrences(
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
