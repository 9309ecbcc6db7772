"""Flickr30k Entities (Plummer et al. 2017), and the Japanese captions of Flickr30kEnt-JP (Nakayama et al. 2020)."""

from __future__ import annotations

import re
from typing import NamedTuple
from xml.etree import ElementTree

from vanda_py.errors import FormatError
from vanda_py.formats.files import PathLike, read_text

_OPENING = "[/EN#"
_PHRASE = re.compile(r"(?:([0-9]{1,3}):)?\[/EN#([0-9]{1,18})((?:/[^\s/\[\]]+)*)\s([^\[\]]*)\]")


class Box(NamedTuple):
    """A rectangle, in shares of the image's width and height, so that it survives resizing."""

    left: float
    top: float
    right: float
    bottom: float


class Phrase(NamedTuple):
    """A mention of the thing that a chain names. Chain 0 is not visual."""

    start: int
    """With `stop`, its characters in the caption's text."""
    stop: int
    chain: int
    types: tuple[str, ...]
    english: int | None
    """In a Japanese caption, the number of the English phrase that it translates."""


class Caption(NamedTuple):
    """One sentence, without its markup."""

    text: str
    phrases: list[Phrase]


def read_captions(path: PathLike) -> list[Caption]:
    """Read the sentences of one image. An empty line gives an empty caption, so that languages stay in step."""
    captions = []
    for number, line in enumerate(read_text(path).split("\n")[:-1], 1):
        masked = _PHRASE.sub(lambda match: " " * len(match[0]), line)
        if _OPENING in masked:
            raise FormatError(
                "expected a phrase such as [/EN#1/people a man]", path, number, masked.index(_OPENING) + 1, line
            )
        text, phrases, done = "", [], 0
        for match in _PHRASE.finditer(line):
            english, chain, types, words = match.groups()
            text, done = text + line[done : match.start()] + words, match.end()
            span = len(text) - len(words), len(text)
            phrases.append(Phrase(*span, int(chain), tuple(types.split("/")[1:]), int(english) if english else None))
        captions.append(Caption(text + line[done:], phrases))
    return captions


def read_boxes(path: PathLike) -> dict[int, list[Box]]:
    """Read the boxes of each chain of one image. Chains without a box are left out."""

    def number(text: str | None, name: str) -> int:
        if not re.fullmatch(r"\s*-?[0-9]{1,18}\s*", text or ""):
            raise FormatError(f"<{name}> must hold a whole number", path)
        return int(text or "")

    try:
        root = ElementTree.fromstring(read_text(path))
    except ElementTree.ParseError as error:
        raise FormatError(f"this is not XML: {str(error).partition(':')[0]}", path, error.position[0]) from None
    width, height = (number(root.findtext(f"size/{name}"), name) for name in ("width", "height"))
    if min(width, height) < 1:
        raise FormatError("the image's size must be positive", path)
    boxes: dict[int, list[Box]] = {}
    for thing in root.iterfind("object"):
        for corners in thing.iterfind("bndbox"):
            left, top, right, bottom = (number(corners.findtext(n), n) for n in ("xmin", "ymin", "xmax", "ymax"))
            if left > right or top > bottom:
                raise FormatError(f"the box from ({left}, {top}) to ({right}, {bottom}) is inside out", path)
            # Pixels count from 1, and both ends belong to the box.
            box = Box((left - 1) / width, (top - 1) / height, right / width, bottom / height)
            for name in thing.iterfind("name"):
                boxes.setdefault(number(name.text, "name"), []).append(box)
    return boxes
