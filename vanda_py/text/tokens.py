"""What the text steps work on: a sentence as a row of tokens that remember where they came from."""

from __future__ import annotations

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal, NamedTuple

Kind = Literal["word", "number", "span", "tag", "mark", "unspaced", "wide mark"]
"""`unspaced` is a word of a script without blanks, and `wide mark` is the punctuation of such a script."""

MARKS = frozenset({"mark", "wide mark"})

JOINER, GOES_ON, BLANK, MASK_OPEN, MASK_CLOSE = RESERVED = "￭￫␣⟦⟧"
"""What the steps spell tokens with. In a user's text these are protected spans, so they stay text."""

_CHUNK = re.compile(r"([ \t\r\n]*)([^ \t\r\n]+)")


class Reading(NamedTuple):
    """Other words that the grammar may read in place of a token."""

    words: tuple[str, ...]
    features: Mapping[str, float]


@dataclass(slots=True, eq=False)
class Token:
    """A piece of an input or of an output."""

    word: str
    """What the grammar reads or wrote."""
    text: str
    """What the user typed or will see."""
    gap: str = " "
    """The spacing before it."""
    start: int = 0
    """With `stop`, where it stands in the raw text, in characters."""
    stop: int = 0
    kind: Kind = "word"
    sources: Sequence[Token] = ()
    """In an output, the input tokens that it translates. In a training pair, the one that it is tied to."""
    readings: Sequence[Reading] = ()
    copied: bool = False
    """Whether it passed through from the input."""
    opens: bool = False
    """Whether a sentence begins here, after another."""
    capital_by_place: bool = False
    """Whether its place would give any word a capital."""


@dataclass(slots=True, eq=False)
class Sentence:
    """The tokens of one sentence, and what the steps noted about it."""

    raw: str
    """The whole text that the sentence is a part of."""
    tokens: list[Token]
    is_split: bool = False
    """Whether it came as a list of words, which no step cuts again."""
    notes: dict[str, Any] = field(default_factory=dict)
    zones: list[tuple[int, int]] = field(default_factory=list)
    """Ranges of characters whose translation must stay in one piece."""
    ordered: Sequence[Token] = ()
    """Tokens whose translations should keep their order."""
    stays_whole: bool = False
    """Whether a step has ruled that the text is not to be split into sentences."""

    @staticmethod
    def of(text: str | Sequence[str]) -> Sentence:
        """Split a text at blanks, or take a list of words as it is."""
        raw = text if isinstance(text, str) else " ".join(text)
        return Sentence(raw, chunks(raw, 0, len(raw)), not isinstance(text, str))

    @property
    def words(self) -> list[str]:
        """What the grammar reads or writes."""
        return [token.word for token in self.tokens]


def chunks(raw: str, start: int, stop: int) -> list[Token]:
    """Return the runs between blanks, tabs and line breaks in a part of a text."""
    tokens = []
    for gap, text in _CHUNK.findall(raw[start:stop].rstrip(" \t\r\n")):
        first = start + len(gap)
        start = first + len(text)
        tokens.append(Token(text, text, gap, first, start))
    return tokens


def mask(name: str) -> str:
    """Return the word that stands for all tokens of a class."""
    return MASK_OPEN + name + MASK_CLOSE


LOST = mask("lost")
"""In training, a source token that must be in no rule that applies. No input has this word."""


def whole_words(line: str) -> list[str]:
    """Return the words of a line of tokens, with pieces and the parts around a hyphen put together."""
    line = line.replace(f"{GOES_ON} ", GOES_ON).replace(f" {JOINER}-{JOINER} ", "-")
    return line.replace(JOINER, "").split(" ") if line else []


def remove(tokens: list[Token], token: Token) -> None:
    """Take a token out. Its neighbours touch only if both touched it."""
    place = tokens.index(token)
    del tokens[place]
    if place < len(tokens):
        tokens[place].gap = max(token.gap, tokens[place].gap, key=len) if place else token.gap


def place_after(words: Sequence[Token], position: int) -> int:
    """Return the place in an output after the translation of the last input token before a character."""
    earlier = [(source.start, place) for place, word in enumerate(words, 1) for source in word.sources]
    return max((pair for pair in earlier if pair[0] < position), default=(0, 0))[1]


def tie(sources: Mapping[Token, object], targets: Mapping[Token, object]) -> tuple[list[Token], list[Token]]:
    """Tie tokens of a training pair that have equal keys, in their order. Return those of each side that are left."""
    waiting: dict[object, list[Token]] = {}
    for token, key in sources.items():
        waiting.setdefault(key, []).append(token)
    for token, key in targets.items():
        if waiting.get(key):
            token.sources = (waiting[key].pop(0),)
    return [token for row in waiting.values() for token in row], [token for token in targets if not token.sources]
