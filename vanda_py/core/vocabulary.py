"""Numbering of words and other names, and the one definition of a token."""

from __future__ import annotations

from collections.abc import Hashable, Iterable
from typing import Generic, TypeVar

Name = TypeVar("Name", bound=Hashable)

ANY_WORD = ""
"""The wildcard of a pass-through rule. No real word is empty."""

ANY_WORD_ID = 0


def tokenize(text: str) -> list[str]:
    """Split at spaces and tabs, and nowhere else: a no-break space is part of its word."""
    return list(filter(None, text.replace("\t", " ").split(" ")))


class Vocabulary(Generic[Name]):
    """Numbers names from 0 in the order in which they are first seen."""

    def __init__(self, names: Iterable[Name] = ()) -> None:
        self.names = list(dict.fromkeys(names))
        self.ids = dict(zip(self.names, range(len(self.names)), strict=True))

    def __len__(self) -> int:
        return len(self.names)

    def add(self, name: Name) -> int:
        """Return the number of a name, giving it the next one if it is new."""
        number = self.ids.setdefault(name, len(self.names))
        if number == len(self.names):
            self.names.append(name)
        return number
