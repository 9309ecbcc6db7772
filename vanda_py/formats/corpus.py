"""Parallel text, and word alignments in the Pharaoh format."""

from __future__ import annotations

import re
from collections.abc import Iterable, Sequence

from vanda_py.core.errors import FormatError, VandaError
from vanda_py.core.vocabulary import tokenize
from vanda_py.formats.text import PathLike, read_lines, write_atomically

Links = list[tuple[int, int]]

_BARS = re.compile(r"\|\|\|(?<![^ \t]\|\|\|)(?![^ \t])")  # With a blank or the line's end on each side.
LINK = re.compile(r"([0-9]{1,9})-([0-9]{1,9})")


def pair_up(files: Sequence[tuple[object, Sequence[str]]]) -> list[list[str]]:
    """Return the lines of (name, lines) pairs that must be equally long. Surplus blank lines at the end are dropped."""
    shortest_name, shortest = min(files, key=lambda file: len(file[1]))
    for name, lines in files:
        if any(map(tokenize, lines[len(shortest) :])):
            raise VandaError(f"{name} has {len(lines):,} lines, but {shortest_name} has {len(shortest):,}")
    return [list(lines[: len(shortest)]) for _, lines in files]


def read_parallel(*paths: PathLike) -> list[list[str]]:
    """Return the lines of files that are parallel line by line."""
    return pair_up([(path, read_lines(path)) for path in paths])


def read_bitext(path: PathLike) -> list[list[str]]:
    """Return the sources and targets of a file of `source ||| target` lines or tab-separated ones."""
    lines = read_lines(path)
    filled = [line for line in lines if line.strip(" \t")]
    with_bars, with_tabs = sum(bool(_BARS.search(line)) for line in filled), sum("\t" in line for line in filled)
    separator, name = (
        (_BARS, "|||, with a blank on each side,") if with_bars >= with_tabs else (re.compile("\t"), "tab")
    )
    sides: list[list[str]] = [[], []]
    for number, line in enumerate(lines, 1):
        parts = separator.split(line) if line.strip(" \t") else ["", ""]
        if len(parts) != 2:
            hint = "; give text that holds the separator as two files" * (len(parts) > 2)
            raise FormatError(f"expected one {name} between source and target{hint}", path, number, text=line)
        for side, part in zip(sides, parts, strict=True):
            side.append(part.strip(" \t"))
    return sides


def read_links(path: PathLike, sources: Sequence[str], targets: Sequence[str]) -> list[Links]:
    """Read one line of `source-target` positions for each pair, and check them against the sentences."""
    pairs = [f"{source} {target}" for source, target in zip(sources, targets, strict=True)]
    alignments: list[Links] = [[] for _ in sources]
    for index, line in enumerate(pair_up([(path, read_lines(path)), ("the corpus", pairs)])[0]):
        lengths = len(tokenize(sources[index])), len(tokenize(targets[index]))
        for token in tokenize(line):
            if not (match := LINK.fullmatch(token)):
                raise FormatError(f"{token!r} is not a link such as 0-1", path, index + 1)
            alignments[index].append(link := (int(match[1]), int(match[2])))
            for side, position, length in zip(("source", "target"), link, lengths, strict=True):
                if position >= length:
                    raise FormatError(f"link {token} is outside the pair: {side} length {length}", path, index + 1)
    return alignments


def format_links(links: Iterable[tuple[int, int]]) -> str:
    """Return one pair's line."""
    return " ".join([f"{source}-{target}" for source, target in links])


def write_links(alignments: Iterable[Links], path: PathLike) -> None:
    """Write one line for each pair."""
    with write_atomically(path) as file:
        file.writelines(format_links(links) + "\n" for links in alignments)
