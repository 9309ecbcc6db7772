"""A corpus as arrays of word numbers."""

from __future__ import annotations

from collections.abc import Sequence
from functools import cached_property
from typing import NamedTuple

import numpy as np

from vanda_py.core import limits
from vanda_py.errors import VandaError, abridged, warn
from vanda_py.formats.corpus import Links, PackedLinks, number_words
from vanda_py.runtime.arrays import Array, Ragged


class Text(NamedTuple):
    """Tokenised lines."""

    words: list[str]
    lines: Ragged

    @staticmethod
    def of(lines: Sequence[str]) -> Text:
        """Number the words of some lines in the order in which they appear."""
        return lines.text if isinstance(lines, NumberedLines) else Text(*number_words(lines))

    @property
    def counts(self) -> Array:
        """How often each word occurs."""
        return np.bincount(self.lines.values, minlength=len(self.words))


class NumberedLines(list[str]):
    """Lines that are numbered once, however many stages read them. They must not change."""

    @cached_property
    def text(self) -> Text:
        """The lines as numbers."""
        return Text(*number_words(self))


def parallel_texts(sources: Sequence[str], targets: Sequence[str]) -> tuple[Text, Text]:
    """Number both sides of a parallel corpus."""
    if len(sources) != len(targets):
        raise VandaError(f"there are {len(sources):,} source lines, but {len(targets):,} target lines")
    return Text.of(sources), Text.of(targets)


def usable_pairs(source: Text, target: Text) -> Array:
    """Return the numbers of the pairs that can be aligned, and warn about the others."""
    shorter = np.minimum(source.lines.lengths, target.lines.lengths)
    longer = np.maximum(source.lines.lengths, target.lines.lengths)
    faults = {
        "an empty side": (shorter == 0) & (longer > 0),
        f"over {limits.PAIR_WORDS} words": longer > limits.PAIR_WORDS,
    }
    for fault, lines in faults.items():
        if lines.any():
            warn(f"pairs with {fault} get no links: line {abridged([str(n + 1) for n in np.flatnonzero(lines)])}")
    return np.flatnonzero((shorter > 0) & (longer <= limits.PAIR_WORDS))


def checked_links(source: Text, target: Text, alignments: Sequence[Links]) -> Ragged:
    """Return each pair's links, sorted and distinct. One outside its pair is an error."""
    packed = PackedLinks.of(alignments)
    packed.check(source.lines.lengths, target.lines.lengths)
    links = packed.rows
    owners, keys = links.owners, links.values["source"].astype(np.int64) << 32 | links.values["target"]
    next_pair = owners[1:] != owners[:-1]
    if (next_pair | (keys[1:] > keys[:-1])).all():
        return links
    order = np.lexsort((keys, owners))
    kept = np.append(True, next_pair | (np.diff(keys[order]) > 0))
    return Ragged(links.offsets, links.values.take(order)).where(kept)
