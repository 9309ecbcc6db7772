"""What all documents share: passages of text, in which short tags stand in for the markup."""

from __future__ import annotations

import re
from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from typing import Literal, NamedTuple

from vanda_py.formats.bitext import Languages

Translate = Callable[[str], str | None]
"""Gives the translation of a passage, or None to leave it."""

STAND_IN = re.compile(r"(</?g[0-9]+>|<x[0-9]+/>)")


class Document(ABC):
    """A file with text to translate."""

    languages: Languages = (None, None)
    """The source and target language, where the file names them."""
    kept = 0
    """How many entries had a translation already."""
    left = 0
    """How many entries or passages `filled` has left as they were."""

    @abstractmethod
    def filled(self, translate: Translate, language: str | None = None) -> bytes:
        """Return the file with translations into `language`, and all else as it was."""

    def passages(self) -> list[str]:
        """Return the distinct texts that `filled` will ask for."""
        asked: dict[str, None] = {}
        self.filled(asked.setdefault)
        return list(asked)

    def pairs(self) -> Iterator[tuple[str, str]]:
        """Yield the finished translations that the file holds, each after its source."""
        yield from ()


class Mark(NamedTuple):
    """A piece of markup. One that opens and one that closes belong together if they have one key."""

    markup: str
    role: Literal["open", "close", "empty"] = "empty"
    key: str = ""


class Passage:
    """Text with markup inside it. A translator sees `<g1>`, `</g1>` and `<x2/>`, and no attribute or code."""

    def __init__(self, pieces: Sequence[str | Mark], escape: Callable[[str], str], like: Passage | None = None) -> None:
        """`escape` turns text into markup. Marks get the numbers that they have in the passage `like`."""
        self._escape = escape
        self._numbers: dict[tuple[str, int], int] = dict(like._numbers) if like else {}
        self._markup: dict[str, str] = {}
        pieces = [part for piece in pieces for part in self._without_lookalikes(piece)]
        closings, counts = _closings(pieces), Counter[str]()
        texts = [piece if isinstance(piece, str) else "" for piece in pieces]
        for index, piece in enumerate(pieces):
            if isinstance(piece, Mark) and not texts[index]:
                counts[piece.key] += 1
                number = self._numbers.setdefault((piece.key, counts[piece.key]), len(self._numbers) + 1)
                if index in closings:
                    texts[index], texts[closings[index]] = f"<g{number}>", f"</g{number}>"
                else:
                    texts[index] = f"<x{number}/>"
            if isinstance(piece, Mark):
                self._markup[texts[index]] = piece.markup
        self.text = "".join(texts)

    def _without_lookalikes(self, piece: str | Mark) -> list[str | Mark]:
        """Text that looks like a stand-in gets one itself, so that it stays text."""
        if isinstance(piece, Mark):
            return [piece]
        return [Mark(self._escape(part)) if STAND_IN.fullmatch(part) else part for part in STAND_IN.split(piece)]

    def restored(self, translation: str) -> str:
        """Return a translation as markup. Only what was markup in the source can become markup."""
        return "".join(self._markup.get(part) or self._escape(part) for part in STAND_IN.split(translation))


def _closings(pieces: Sequence[str | Mark]) -> dict[int, int]:
    """Return the place of the closing mark for each opening one that has one, properly nested."""
    closings: dict[int, int] = {}
    opened: list[tuple[str, int]] = []
    for index, piece in enumerate(pieces):
        if isinstance(piece, Mark) and piece.role == "open":
            opened.append((piece.key, index))
        elif isinstance(piece, Mark) and piece.role == "close":
            depth = next((depth for depth in reversed(range(len(opened))) if opened[depth][0] == piece.key), None)
            if depth is not None:
                closings[opened[depth][1]] = index
                del opened[depth:]
    return closings


def has_same_marks(source: str, translation: str) -> bool:
    """Say whether a translation has each stand-in of its source once, and each pair inside the same others."""

    def places(text: str) -> list[tuple[str, str]]:
        around, found = [""], []
        for mark in STAND_IN.findall(text):
            found.append((mark, around[-1]))
            if mark.startswith("<g"):
                around.append(mark)
            elif mark.startswith("</g") and len(around) > 1:
                around.pop()
        return sorted(found)

    return places(source) == places(translation)


def has_words(text: str) -> bool:
    """Say whether a passage has anything to translate."""
    return any(map(str.isalpha, STAND_IN.sub("", text)))


def split_margins(text: str, blanks: str | None = None) -> tuple[str, str, str]:
    """Return the blanks before a text, the text without them, and the blanks after it."""
    start = len(text) - len(text.lstrip(blanks))
    core = text[start:].rstrip(blanks)
    return text[:start], core, text[start + len(core) :]
