"""The plausible ways to cut one pair into rules, as a hypergraph over its pieces.

A rule is a piece with some smaller pieces cut out of it. A piece that occurs several times in the target may be
cut out everywhere at once, which gives a rule that copies its child.
"""

from __future__ import annotations

import functools
from collections import defaultdict
from collections.abc import Iterator
from typing import NamedTuple

from vanda_py.training.induction.patterns import VARIABLES, parent_of, symbols_of
from vanda_py.training.induction.pieces import Piece

MOST_WORDS = 4
"""In a rule with children."""
_SHORT_SIDE, _BEAM_OF_A_SIDE = 3, 4
"""Each source side of up to this length keeps so many choices of children."""
_LEAST_BEAM, _WORK = 5, 400
"""Longer ones share a beam for each rank. It is wider where a piece holds few others."""
_WORD_BADNESS, _CHILD_BADNESS, _LEFT_OVER_BADNESS, _DOUBT_BADNESS = 0.2, 0.7, 0.5, 2.0


class Cut(NamedTuple):
    """One way to derive a piece, in the numbers of pieces."""

    piece: int
    rule: tuple[str, str]
    children: tuple[int, ...]


# The left part of a rule: its badness, its source side, how many words that has, a bit for each place of the
# target that is cut out, the children, and where each child starts in the target. A class would double the time.
_Partial = tuple[float, str, int, int, tuple[int, ...], tuple[tuple[int, ...], ...]]


def cuts_of(source: str, pieces: list[Piece], trees: bool) -> Iterator[Cut]:
    """Yield the cuts of each piece in turn."""
    silent = [number for number, piece in enumerate(pieces) if not piece.stop]
    for number, (start, stop, target, *_) in enumerate(pieces):
        phrase = source[start:stop]
        yield Cut(number, (phrase, target), ())
        if not phrase:
            continue
        for child in silent if len(phrase) <= MOST_WORDS and len(target) > 1 else ():
            if pieces[child].target in target:
                first = VARIABLES[0]
                yield Cut(number, (phrase + first, target.replace(pieces[child].target, first)), (child,))
        for _, side, words, _, children, starts in _sides(source, pieces, number, trees):
            rest = _without(target, [pieces[child].target for child in children], starts)
            if children and _is_allowed(words, rest, trees):
                yield Cut(number, (side, rest), children)


def _sides(source: str, pieces: list[Piece], number: int, trees: bool) -> list[_Partial]:
    """Build the rules of a piece from left to right, keeping at each place those that leave the least in the rule."""
    first, last, target, *_ = pieces[number]
    starting = defaultdict(list)
    for child, piece in enumerate(pieces[:number]):
        is_smaller = piece.stop - piece.start < last - first or (trees and len(piece.target) < len(target))
        if first <= piece.start < piece.stop <= last and is_smaller:
            starting[piece.start].append(child)
    beam = max(_LEAST_BEAM, _WORK // (1 + sum(map(len, starting.values()))))
    partials: defaultdict[int, list[_Partial]] = defaultdict(list, {first: [(0.0, "", 0, 0, (), ())]})
    for place in range(first, last):
        kept = _best(partials[place], beam, trees)
        partials[place + 1] += [
            (badness + _WORD_BADNESS, side + source[place], words + 1, taken, children, starts)
            for badness, side, words, taken, children, starts in kept
            if words < MOST_WORDS
        ]
        for child in starting[place]:
            partials[pieces[child].stop] += _with_child(kept, child, pieces[child], target)
    return _best(partials[last], 2 * beam, trees)


def _with_child(partials: list[_Partial], child: int, piece: Piece, target: str) -> Iterator[_Partial]:
    for mask, own in _placements(target, piece.target, piece.can_label):
        step = _CHILD_BADNESS + piece.crossing + _DOUBT_BADNESS * piece.doubt
        step -= _LEFT_OVER_BADNESS * len(symbols_of(piece.target)) * len(own)
        for badness, side, words, taken, children, starts in partials:
            if not mask & taken and len(children) < len(VARIABLES):
                longer = side + VARIABLES[len(children)]
                yield badness + step, longer, words, taken | mask, (*children, child), (*starts, own)


@functools.lru_cache(maxsize=1 << 16)
def _placements(target: str, part: str, can_label: bool) -> list[tuple[int, tuple[int, ...]]]:
    """Return some ways to cut a part out of a target: a bit for each place that it takes, and its starts."""
    starts, start = [], target.find(part)
    while start >= 0:
        if can_label or not target.startswith("(", start + len(part)):
            starts.append(start)
        start = target.find(part, start + len(part))
    choices = [tuple(starts), *((start,) for start in starts[:2] + starts[-1:])] if starts else []
    if len(part) > 1 and target.endswith(part):  # This one may overlap the one before it.
        choices.append((len(target) - len(part),))
    bits = (1 << len(part)) - 1
    return [(sum(bits << start for start in choice), choice) for choice in dict.fromkeys(choices)]


def _best(partials: list[_Partial], beam: int, trees: bool) -> list[_Partial]:
    """Keep some for each short side and each rank, or those that take much early on would crowd out the rest."""
    if len(partials) <= _BEAM_OF_A_SIDE:
        return partials
    kept, room = [], dict[object, int]()
    for partial in sorted(partials):
        _, side, _, taken, children, _ = partial
        shape = (len(children), taken.bit_count() if trees and len(children) > 2 else 0)
        bucket, size = (side, _BEAM_OF_A_SIDE) if len(side) <= _SHORT_SIDE else (shape, beam)
        room[bucket] = room.get(bucket, size) - 1
        if room[bucket] >= 0:
            kept.append(partial)
    return kept


def _without(target: str, parts: list[str], starts: tuple[tuple[int, ...], ...]) -> str:
    rest = list(target)
    for variable, part, own in zip(VARIABLES, parts, starts, strict=False):
        for start in own:
            rest[start : start + len(part)] = [variable] + [""] * (len(part) - 1)
    return "".join(rest)


@functools.lru_cache(maxsize=1 << 16)
def _is_allowed(words: int, target: str, trees: bool) -> bool:
    if len(target) == 1:  # A filler is one word.
        return words == 1
    if not words and not symbols_of(target) and any(target.count(variable) > 1 for variable in VARIABLES):
        return False  # Something must call for a copy.
    # Applying any word to any phrase would be short, but would hide from the states what goes with what.
    below = (place for place in range(1, len(target)) if target[place] in VARIABLES)
    return not (trees and any(parent_of(target, place)[0] in VARIABLES for place in below))
