"""A corpus as arrays of word numbers."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from vanda_py.core import limits
from vanda_py.core.arrays import Array, Ragged
from vanda_py.core.errors import VandaError, abridged, warn
from vanda_py.core.grammar import LINK
from vanda_py.formats.corpus import Links
from vanda_py.formats.tokens import split_tokens


class Text(NamedTuple):
    """Tokenised lines."""

    words: list[str]
    lines: Ragged

    @staticmethod
    def of(lines: Sequence[str]) -> Text:
        """Number the words of some lines in the order in which they appear."""
        if isinstance(lines, str):
            raise VandaError("expected a list of lines, not one string")
        block = "".join([line.rstrip("\r\n") + "\n" for line in lines]).encode()
        if block.count(b"\n") != len(lines):
            raise VandaError("a sentence has a line break inside it")
        return Text(*split_tokens(block, len(lines)))

    @property
    def counts(self) -> Array:
        """How often each word occurs."""
        return np.bincount(self.lines.values, minlength=len(self.words))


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
    if len(alignments) != source.lines.size:
        raise VandaError(f"there are {source.lines.size:,} sentence pairs, but {len(alignments):,} lines of links")
    links = Ragged.from_rows([sorted({(i, j) for i, j in each}) for each in alignments], LINK)
    for side, text in (("source", source), ("target", target)):
        lengths = text.lines.lengths[links.owners]
        if (outside := (links.values[side] < 0) | (links.values[side] >= lengths)).any():
            first = outside.argmax()
            link = "-".join(map(str, links.values[first].tolist()))
            raise VandaError(
                f"line {links.owners[first] + 1}: link {link} is outside the pair: {side} length {lengths[first]}"
            )
    return links
