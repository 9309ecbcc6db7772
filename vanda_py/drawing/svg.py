"""Small pieces of SVG. They use no style sheet, so they look the same in a file, a notebook and Studio."""

from __future__ import annotations

import functools
import re
import unicodedata
from collections.abc import Sequence
from typing import NamedTuple
from xml.etree.ElementTree import Element, SubElement, tostring

from vanda_py.drawing.direction import has_leftward_letter
from vanda_py.text.tokens import GOES_ON, JOINER

FONT_SIZE = 15
CHIP_HEIGHT = 22
GAP = 40
NEUTRAL = "#7d8594"
# Mid-tones, which show on white and on black.
COLOURS = ("#2f7de1", "#e8710a", "#12a077", "#b054d8", "#d9a400", "#e0457b", "#0aa3c2")

_MARGIN = 6
_TIES = str.maketrans({JOINER: "\N{UNDERTIE}", GOES_ON: "\N{CHARACTER TIE}"})
_UNPRINTABLE = re.compile("[\x00-\x1f\x7f-\x9f\ud800-\udfff\ufffe\uffff\u202a-\u202e\u2066-\u2069]")
# Widths are in ems, and about those of common sans-serif fonts.
_LATIN_WIDTHS = {
    **dict.fromkeys(" iljI.,:;!'|", 0.28),
    **dict.fromkeys("frt()-⟨⟩₀₁₂₃₄₅₆₇₈₉", 0.38),
    **dict.fromkeys("cksvxyzJL", 0.52),
    **dict.fromkeys("mwMW@%→…", 0.88),
}
_CATEGORY_WIDTHS = {"Lu": 0.67, "Lo": 0.66, "Mc": 0.32}
_LEFTWARD_WIDTH, _USUAL_WIDTH = 0.52, 0.59


class Picture(NamedTuple):
    """A group of shapes between the origin and its size."""

    shapes: Element
    width: float
    height: float

    def svg(self, title: str, *, paper: bool = False) -> str:
        """Return an SVG document. It is black on white with `paper`, and otherwise has its page's colours."""
        width, height = round(self.width + 2 * _MARGIN), round(self.height + 2 * _MARGIN)
        root = Element("svg", xmlns="http://www.w3.org/2000/svg", viewBox=f"0 0 {width} {height}")
        family = "system-ui, 'Segoe UI', 'Noto Sans', sans-serif"
        _set(root, width=width, height=height, font_size=FONT_SIZE, font_family=family, fill="currentColor")
        _set(root, aria_label=legible(title))
        if paper:
            _set(root, color="#1b1f27")
            add(root, "rect", width=width, height=height, fill="white")
        add(root, "g", transform=f"translate({_MARGIN} {_MARGIN})").append(self.shapes)
        return tostring(root, "unicode")


def beside(pictures: Sequence[Picture]) -> Picture:
    """Return pictures from left to right."""
    shapes, x, height = Element("g"), 0.0, max(picture.height for picture in pictures)
    for picture in pictures:
        add(shapes, "g", transform=f"translate({x:.1f} {(height - picture.height) / 2:.1f})").append(picture.shapes)
        x += picture.width + GAP
    return Picture(shapes, x - GAP, height)


def above(pictures: Sequence[Picture]) -> Picture:
    """Return pictures from top to bottom."""
    shapes, y, width = Element("g"), 0.0, max(picture.width for picture in pictures)
    for picture in pictures:
        add(shapes, "g", transform=f"translate({(width - picture.width) / 2:.1f} {y:.1f})").append(picture.shapes)
        y += picture.height + GAP
    return Picture(shapes, width, y - GAP)


def printable(text: str) -> str:
    """Spell out the characters that XML forbids, or that a terminal would obey."""
    return _UNPRINTABLE.sub(lambda match: ascii(match[0])[1:-1], text)


def legible(text: str) -> str:
    """As `printable`, and with ties for the signs of touching words, which few fonts have."""
    return printable(text).translate(_TIES)


def _set(element: Element, **attributes: object) -> None:
    for name, value in attributes.items():
        element.set(name.strip("_").replace("_", "-"), f"{value:.1f}" if isinstance(value, float) else str(value))


def add(parent: Element, tag: str, text: str = "", /, **attributes: object) -> Element:
    """Append an element. In the name of an attribute, `_` stands for `-`."""
    element = SubElement(parent, tag)
    element.text = legible(text)
    _set(element, **attributes)
    return element


@functools.lru_cache(4096)
def _character_width(character: str) -> float:
    category = unicodedata.category(character)
    if category in ("Mn", "Me", "Cf"):
        return 0.0
    if unicodedata.east_asian_width(character) in "WF":
        return 1.0
    if has_leftward_letter(character):
        return _LEFTWARD_WIDTH
    return _LATIN_WIDTHS.get(character) or _CATEGORY_WIDTHS.get(category, _USUAL_WIDTH)


def text_width(text: str, size: float = FONT_SIZE) -> float:
    """Return the room that a legible text gets."""
    return size * sum(map(_character_width, text))


def fit(text: Element, width: float) -> None:
    """Hold a text to a width. The reader's fonts are unknown, so no estimate alone would do."""
    _set(text, textLength=max(width, 1.0), lengthAdjust="spacingAndGlyphs")


def write(parent: Element, text: str, size: float = FONT_SIZE, **attributes: object) -> None:
    """Append a text that is as wide as `text_width` says. One character is left alone, as stretching would show."""
    element, shown = add(parent, "text", text, font_size=size, **attributes), legible(text)
    if len(shown) > 1:
        fit(element, text_width(shown, size))


def with_notes(picture: Picture, notes: Sequence[str], size: float = 13) -> Picture:
    """Return a picture with some lines of text below it."""
    width, height = picture.width, picture.height + 6 * bool(notes)
    for note in notes:
        width, height = max(width, text_width(legible(note), size)), height + size + 6
        write(picture.shapes, note, size, class_="note", y=height - 5, opacity="0.75")
    return Picture(picture.shapes, width, height)


def chip_width(text: str, size: float = FONT_SIZE) -> float:
    """Return the width of what `chip` draws."""
    return max(text_width(legible(text), size) + 10, 21)


def chip(parent: Element, text: str, x: float, y: float, colour: str, *, word: bool = False, size: float = 12) -> None:
    """Draw a text around a point: a word on a patch of colour, or a label in a ring."""
    size, height = (FONT_SIZE, CHIP_HEIGHT) if word else (size, 19)
    width = chip_width(text, size)
    box = add(parent, "rect", x=x - width / 2, y=y - height / 2, width=width, height=height, rx=5 if word else 9)
    _set(box, fill=colour, fill_opacity="0.17" if word else "0.08", stroke="none" if word else colour)
    write(parent, text, size, x=x, y=y + 0.35 * size, text_anchor="middle")


def dashed(holder: Element, colour: str, hint: str) -> None:
    """Mark the chip in `holder` as standing for something else, which the hint names."""
    box, text = holder
    _set(box, stroke=colour, stroke_dasharray="3 2")
    _set(text, font_style="italic")
    _set(holder, aria_description=legible(hint))


def stroke(parent: Element, path: str, colour: str, **attributes: object) -> Element:
    """Draw a line."""
    return add(parent, "path", "", d=path, fill="none", stroke=colour, stroke_width=1.4, **attributes)
