"""The parts of a pair that may be phrases: a span of the source with a part of the target that few links leave."""

from __future__ import annotations

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from vanda_py.runtime.arrays import Array
from vanda_py.training.induction.association import Association, Links
from vanda_py.training.induction.patterns import Pattern, subtrees, symbols_of

_MOST_CROSSING, _LEAST_SUPPORT = 1.0, 0.1
"""The weight of the links that may leave a piece, and of those that it must hold."""
_PARTS_OF_A_SPAN, _MOST_DOUBT = 3, 0.7
_MOST_PIECES = 300
_LABEL_LINK = 0.2
"""Both ends of a span need so strong a link with a label to stand for it alone."""
_SILENT_LINK = 0.6
"""A leaf with no link as strong as this may go unspoken."""
_TIE_BREAK = 1e-3


class Piece(NamedTuple):
    start: int
    stop: int
    target: str
    crossing: float = 0.0
    """The weight of the links that leave it."""
    doubt: float = 0.0
    """How much worse its target looks than the best one for its span."""
    can_label: bool = False
    """Whether it may stand for the label of an inner node."""


def pieces_of(pair: Pattern, links: Links, association: Association, trees: bool) -> list[Piece]:
    """Return pieces from small to large. The silent ones, which have no words, come first, and the pair is last."""
    strongest = dict(zip(links.labels, links.weights.max(axis=0).tolist(), strict=True))
    leaves = [label for label in links.labels if trees and f"{label}(" not in pair.target]
    silent = [Piece(0, 0, leaf) for leaf in leaves if strongest[leaf] < _SILENT_LINK]
    spoken = list(_spoken(pair, links, association, trees))
    best = set(sorted(spoken, key=lambda piece: piece.crossing + piece.doubt)[:_MOST_PIECES])
    return [*silent, *filter(best.__contains__, spoken), Piece(0, len(pair.source), pair.target)]


def _spoken(pair: Pattern, links: Links, association: Association, trees: bool) -> Iterator[Piece]:
    spans, parts = _spans(len(pair.source))[:-1], _parts(pair.target, trees)
    for (start, stop), crossings in zip(spans, _crossings(pair, links, spans, parts), strict=True):
        phrase, possible = pair.source[start:stop], np.flatnonzero(crossings <= _MOST_CROSSING).tolist()
        badness = {
            n: float(crossings[n]) - association.overlap(phrase, parts[n]) - _TIE_BREAK * len(parts[n])
            for n in possible
        }
        best = sorted(possible, key=badness.__getitem__)[:_PARTS_OF_A_SPAN]
        ends = links.words.index(phrase[0]), links.words.index(phrase[-1])
        for n in sorted(best, key=lambda n: len(parts[n])):
            part, doubt = parts[n], badness[n] - badness[best[0]]
            can_label = len(part) == 1 and links.weights[ends, links.labels.index(part)].min() >= _LABEL_LINK
            if doubt <= _MOST_DOUBT:
                yield Piece(start, stop, part, float(crossings[n]), doubt, can_label)


def _spans(length: int) -> list[tuple[int, int]]:
    return [(start, start + size) for size in range(1, length + 1) for start in range(length - size + 1)]


def _parts(target: str, trees: bool) -> list[str]:
    parts = [target[start:stop] for start, stop in (subtrees(target) if trees else _spans(len(target)))]
    return list(dict.fromkeys([*parts, *symbols_of(target)]))


def _crossings(pair: Pattern, links: Links, spans: list[tuple[int, int]], parts: list[str]) -> Array:
    """Weigh the links that have one end inside a span or part and one outside, for each span and part.

    A symbol that occurs twice may be on both sides. A part may be cut out once, or wherever it occurs.
    """
    (source, target), (words, labels, weights) = pair, links
    words_in = _holds([source[start:stop] for start, stop in spans], words)
    words_out = _holds([source[:start] + source[stop:] for start, stop in spans], words)
    labels_in = _holds(parts, labels)
    labels_maybe_out = _holds([target.replace(part, "", 1) for part in parts], labels)
    labels_surely_out = _holds([target.replace(part, "") for part in parts], labels)

    def linked(with_words: Array, with_labels: Array) -> Array:
        total: Array = with_words @ weights @ with_labels.T
        return total

    seen_from_inside = linked(words_in, 1 - labels_in) + linked(1 - words_in, labels_in)
    seen_from_outside = linked(words_out, 1 - labels_maybe_out) + linked(1 - words_out, labels_surely_out)
    return np.where(linked(words_in, labels_in) < _LEAST_SUPPORT, np.inf, (seen_from_inside + seen_from_outside) / 2)


def _holds(texts: list[str], symbols: str) -> Array:
    return np.array([[symbol in text for symbol in symbols] for text in texts], float).reshape(-1, len(symbols))
