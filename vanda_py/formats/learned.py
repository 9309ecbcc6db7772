"""The file of learned pairs: a source, a tab and a target on each line, the newest last.

A tab or line break inside a text is written as the picture that Unicode has for it, so nothing else needs an escape.
"""

from __future__ import annotations

import re
from collections.abc import Iterator

from vanda_py.errors import FormatError
from vanda_py.formats.files import PathLike

LEARNED_FILE = "learned.tsv"

_MEANINGS = {"␉": "\t", "␊": "\n", "␍": "\r"}
_ESCAPE = "␛"
_WRITING = str.maketrans(
    {character: picture for picture, character in _MEANINGS.items()}
    | {picture: _ESCAPE + picture for picture in (*_MEANINGS, _ESCAPE)}
)
_PICTURE = re.compile("␛([␉␊␍␛])|[␉␊␍]")


def format_pair(source: str, target: str) -> str:
    """Return the line for a pair, with its line end."""
    return f"{source.translate(_WRITING)}\t{target.translate(_WRITING)}\n"


def parse_pairs(text: str, path: PathLike, first_line: int = 1) -> Iterator[tuple[int, str, str]]:
    """Yield the number, source and target of each line that is not blank."""
    for number, line in enumerate(text.split("\n"), first_line):
        if line.strip(" \t"):
            sides = [_PICTURE.sub(lambda m: m[1] or _MEANINGS[m[0]], side) for side in line.rstrip("\t").split("\t")]
            if len(sides) != 2 or not all(side.strip() for side in sides):
                raise FormatError("expected a source, one tab and its translation", path, number, text=line)
            yield number, sides[0], sides[1]
