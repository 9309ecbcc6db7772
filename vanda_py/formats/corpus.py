"""Parallel text, and word alignments in the Pharaoh format."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import pairwise
from typing import overload

import numpy as np

from vanda_py.core import grammar
from vanda_py.core.lines import require_lines
from vanda_py.core.vocabulary import tokenize
from vanda_py.errors import FormatError, VandaError
from vanda_py.formats.files import PathLike, read_lines, write_atomically
from vanda_py.formats.tokens import split_tokens
from vanda_py.runtime.arrays import Array, Ragged

Links = list[tuple[int, int]]

LINK = re.compile(r"([0-9]{1,9})-([0-9]{1,9})")
_CHUNK_PAIRS = 10_000


def pair_up(files: Sequence[tuple[object, Sequence[str]]]) -> list[list[str]]:
    """Return the lines of (name, lines) pairs that must be equally long. Surplus blank lines at the end are dropped."""
    require_lines("each text", *(lines for _, lines in files))
    shortest_name, shortest = min(files, key=lambda file: len(file[1]))
    for name, lines in files:
        if any(map(tokenize, lines[len(shortest) :])):
            raise VandaError(f"{name} has {len(lines):,} lines, but {shortest_name} has {len(shortest):,}")
    return [list(lines[: len(shortest)]) for _, lines in files]


def read_parallel(*paths: PathLike) -> list[list[str]]:
    """Return the lines of files that are parallel line by line."""
    return pair_up([(path, read_lines(path)) for path in paths])


def number_words(lines: Sequence[str]) -> tuple[list[str], Ragged]:
    """Return the words of some lines in the order in which they appear, and each line as their numbers."""
    require_lines("the text", lines)
    block = b"".join([line.rstrip("\r\n").encode() + b"\n" for line in lines])
    if block.count(b"\n") != len(lines):
        raise VandaError("a sentence has a line break inside it")
    return split_tokens(block, len(lines))


class PackedLinks(Sequence[Links]):
    """The links of many pairs. It reads like a list of lists of tuples, in an eighth of the memory."""

    def __init__(self, rows: Ragged) -> None:
        self.rows = rows

    @staticmethod
    def of(alignments: Iterable[Links]) -> PackedLinks:
        """Pack each pair's (source, target) positions, unless they are packed."""
        if isinstance(alignments, PackedLinks):
            return alignments
        require_lines("the links", alignments)
        return PackedLinks(Ragged.from_rows([[(i, j) for i, j in links] for links in alignments], grammar.LINK))

    @staticmethod
    def read(path: PathLike, sources: Sequence[str], targets: Sequence[str]) -> PackedLinks:
        """Read one line of `source-target` positions for each pair, and check them against the sentences."""
        words = [number_words(side)[1].lengths for side in (sources, targets)]
        filled = ["pair" * bool(i + j) for i, j in zip(*(side.tolist() for side in words), strict=True)]
        tokens, lines = number_words(pair_up([(path, read_lines(path)), ("the corpus", filled)])[0])
        distinct = np.empty(len(tokens), grammar.LINK)
        for number, token in enumerate(tokens):
            if not (match := LINK.fullmatch(token)):
                line = int(lines.owners[(lines.values == number).argmax()]) + 1
                raise FormatError(f"{token!r} is not a link such as 0-1", path, line)
            distinct[number] = int(match[1]), int(match[2])
        offsets = np.pad(lines.offsets, (0, len(sources) - lines.size), "edge")
        links = PackedLinks(Ragged(offsets, distinct.take(lines.values)))
        links.check(words[0], words[1], path)
        return links

    def check(self, source_lengths: Array, target_lengths: Array, path: PathLike | None = None) -> None:
        """Refuse a link that lies outside its pair."""
        if len(self) != len(source_lengths):
            raise VandaError(f"there are {len(source_lengths):,} sentence pairs, but {len(self):,} lines of links")
        owners, links, faults = self.rows.owners, self.rows.values, []
        for side, lengths in (("source", source_lengths), ("target", target_lengths)):
            outside = np.flatnonzero((links[side] < 0) | (links[side] >= lengths[owners]))
            faults += [(first, side, lengths[owners[first]]) for first in outside[:1]]
        if faults:
            first, side, length = min(faults)
            reason = f"link {format_links([links[first].item()])} is outside the pair: {side} length {length}"
            line = int(owners[first]) + 1
            raise FormatError(reason, path, line) if path else VandaError(f"line {line}: {reason}")

    def lines(self) -> Iterator[str]:
        """Yield each pair's line in the Pharaoh format, without its line end."""
        for bounds, links in self._chunks():
            distinct, numbers = np.unique(links.view(np.int64), return_inverse=True)
            names = np.array([format_links([link]) for link in distinct.view(grammar.LINK).tolist()], object)
            tokens = names[numbers].tolist()
            yield from [" ".join(tokens[start:stop]) for start, stop in bounds]

    def _chunks(self) -> Iterator[tuple[Iterable[tuple[int, int]], Array]]:
        for first in range(0, len(self), _CHUNK_PAIRS):
            offsets = self.rows.offsets[first : first + _CHUNK_PAIRS + 1]
            yield pairwise((offsets - offsets[0]).tolist()), self.rows.values[offsets[0] : offsets[-1]]

    def __len__(self) -> int:
        return self.rows.size

    def __iter__(self) -> Iterator[Links]:
        for bounds, links in self._chunks():
            tuples = links.tolist()
            yield from [tuples[start:stop] for start, stop in bounds]

    @overload
    def __getitem__(self, index: int) -> Links: ...
    @overload
    def __getitem__(self, index: slice) -> PackedLinks: ...
    def __getitem__(self, index: int | slice) -> Links | PackedLinks:
        pairs = range(len(self))[index]
        return self.rows.row(pairs) if isinstance(pairs, int) else PackedLinks(self.rows.take(np.array(pairs, int)))


def read_links(path: PathLike, sources: Sequence[str], targets: Sequence[str]) -> list[Links]:
    """Return what `PackedLinks.read` does, as lists."""
    return list(PackedLinks.read(path, sources, targets))


def format_links(links: Iterable[tuple[int, int]]) -> str:
    """Return one pair's line."""
    return " ".join([f"{source}-{target}" for source, target in links])


def write_links(alignments: Iterable[Links], path: PathLike) -> None:
    """Write one line for each pair."""
    with write_atomically(path) as file:
        file.writelines(line + "\n" for line in PackedLinks.of(alignments).lines())
