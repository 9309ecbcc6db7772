"""What the lines of all rule tables share: fields, links, and the vocabularies that they fill."""

from __future__ import annotations

from abc import ABC, abstractmethod

import numpy as np

from vanda_py.core.grammar import LINK
from vanda_py.core.interpretation import new_symbols
from vanda_py.core.vocabulary import Vocabulary
from vanda_py.formats import corpus
from vanda_py.formats.tables.dialects import Dialect
from vanda_py.formats.tables.hiero import Table
from vanda_py.formats.tokens import TokenBlock
from vanda_py.runtime.arrays import NONE, Array, Ragged, offsets_of, ranges

SEPARATOR = "|||"


class LineReader(ABC):
    """Numbers the states, features and words of the lines that it reads."""

    def __init__(self, dialect: Dialect) -> None:
        self.dialect, self.states = dialect, Vocabulary([dialect.goal])
        self.features: Vocabulary[str] = Vocabulary()
        self.symbols = new_symbols(), new_symbols()

    @abstractmethod
    def read(self, block: TokenBlock, table: str) -> Table:
        """Return the rules of some lines. Bare numbers are named after `table`."""


def split_fields(block: TokenBlock, count: int) -> list[Ragged]:
    """Return all but the last of `count` fields, which is ignored, and then the separators."""
    lines = block.lines
    separators = np.flatnonzero(lines.values == (block.types.index(SEPARATOR) if SEPARATOR in block.types else NONE))
    firsts = np.searchsorted(separators, lines.offsets)
    counts, line_stops = np.diff(firsts), lines.offsets[1:]
    if counts.min() < 2:
        line = int((counts < 2).argmax())
        hint = "; a grammar in Alto's format must be named *.irtg" * (block.words(line)[0] == "interpretation")
        block.fail(line, f"expected '[X] ||| source ||| target', with blanks around each |||{hint}")
    fields, starts = [], lines.offsets[:-1]
    for field in range(count - 1):
        stops = np.where(field < counts, separators[np.minimum(firsts[:-1] + field, len(separators) - 1)], line_stops)
        lengths = np.maximum(stops - starts, 0)
        fields.append(Ragged(offsets_of(lengths), lines.values[ranges(starts, lengths)]))
        starts = stops + 1
    return [*fields, Ragged(firsts, separators)]


def read_links(block: TokenBlock, field: Ragged, source_lengths: Array, target_lengths: Array) -> Ragged:
    """Return the links of each rule."""

    def parse(text: str) -> tuple[int, int]:
        match = corpus.LINK.fullmatch(text)
        return (int(match[1]), int(match[2])) if match else (NONE, NONE)

    links, lines = block.convert(field.values, parse, LINK), field.owners
    block.refuse(links["source"] == NONE, "the field after the features must hold links such as 0-1", lines)
    outside = (links["source"] >= source_lengths[lines]) | (links["target"] >= target_lengths[lines])
    block.refuse(outside, "a link points outside the rule", lines)
    return Ragged(field.offsets, links)
