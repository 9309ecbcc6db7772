# ruff: noqa: RUF001
"""The marked letters of menu entries, as in `_Copy`, `Sa&ve`, `~Open` and `复制(_C)`."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple

from vanda_py.text.steps import Pair, Step
from vanda_py.text.tokens import MARKS, Sentence, Token

_MARKERS = "_&~"
_KEYED = re.compile(rf"([^{_MARKERS}]*)([{_MARKERS}])([^\W_][^{_MARKERS}]*)")
_SHORT = 3  # Two longer words with a marker between them are a name, such as `file_name`.
_ANY_MARKER = re.compile(f"[{_MARKERS}]")


class _Key(NamedTuple):
    marker: str
    letter: str
    token: Token | None
    """The word that has the key, or None if it follows the text in brackets."""
    word: str
    """That word without the marker."""
    offset: int
    spelled: Sequence[Token]
    """The tokens that spell only the key."""

    @property
    def is_evident(self) -> bool:
        """A marker inside a word may also belong to a name, such as `file_name` or `AT&T`."""
        return self.offset == 0


def _candidates(sentence: Sentence) -> list[_Key]:
    tokens, keys = sentence.tokens, []
    for place, token in enumerate(tokens) if _ANY_MARKER.search(sentence.raw) else ():
        following = tokens[place + 1] if place + 1 < len(tokens) else token
        if token.text in _MARKERS and not following.gap and following.kind == "word" and following.text[0].isalpha():
            own, first, last, text = [token], place, place + 1, token.text + following.text
        else:
            own, first, last, text = [], place, place, token.text
        if tokens[last].kind != "word" or not (match := _KEYED.fullmatch(text)):
            continue
        before, marker, after = match.groups()
        if marker == "&" and ";" in sentence.raw[token.start : tokens[last].stop + 1]:
            continue  # An entity, such as &apos;s.
        around = [*tokens[max(0, first - 1) : first], *tokens[last + 1 : last + 2]]
        if len(text) == 2 and first > 1 and [each.text for each in around] in (["(", ")"], ["（", "）"]):
            keys.append(_Key(marker, after, None, "", 0, tokens[first - 1 : last + 2]))
        else:
            keys.append(_Key(marker, after[0], tokens[last], before + after, len(before), own))
    return keys


def _take_out(key: _Key, sentence: Sentence) -> None:
    if key.token:
        key.token.word = key.token.text = key.word
        if key.spelled:
            key.token.gap, key.token.opens = key.spelled[0].gap, key.spelled[0].opens
    sentence.tokens = [token for token in sentence.tokens if token not in key.spelled]


def _translated_keys(own: Sentence, other: Sentence) -> list[_Key]:
    return [key for key in _candidates(own) if key.is_evident or key.token.text not in other.raw]  # type: ignore[union-attr]


@dataclass(frozen=True)
class AccessKeys(Step, kind="access keys"):
    """Takes the key out of an input, and gives it to a letter of the output."""

    markers: str = ""
    """Those that the corpus uses. Any other counts only before a capital that opens a word."""
    words: Sequence[str] = ()
    """The source words in lower case, by which `Sho_w` is told from `file_name`."""
    places: Mapping[str, int] = field(default_factory=dict)
    """For a key's letter and a target word, where translators put the key."""
    in_brackets: bool = False
    """Whether translators put the key after the text."""

    @staticmethod
    def learn(pairs: Iterable[Pair]) -> AccessKeys:
        """Learn from pairs that are cut into tokens."""
        markers, styles, places, words = set[str](), Counter[bool](), Counter[tuple[str, int]](), set[str]()
        for source, target in pairs:
            words.update(source.words)
            ours = _translated_keys(source, target)
            theirs = _translated_keys(target, source) if len(ours) == 1 else []
            if len(theirs) == 1 and (key := ours[0]).marker == (other := theirs[0]).marker:
                markers.update(key.marker * (key.is_evident and key.word != other.word))
                styles[other.token is None] += 1
                if other.token:
                    places[key.letter.lower() + other.word.lower(), other.offset] += 1
        if not markers:
            return AccessKeys()
        known = sorted({word.lower().lstrip(_MARKERS) for word in words})
        commonest = {name: offset for (name, offset), _ in reversed(places.most_common())}
        return AccessKeys("".join(sorted(markers)), known, commonest, styles[True] > styles[False])

    @cached_property
    def _words(self) -> frozenset[str]:
        return frozenset(self.words)

    def _is_key(self, key: _Key) -> bool:
        if key.marker not in self.markers:
            return key.is_evident and key.letter.isupper() and not key.word[1:].isupper()
        halves = key.word[: key.offset].lower(), key.word[key.offset :].lower()
        is_name = not key.word.istitle() and all(len(half) > _SHORT and half in self._words for half in halves)
        return key.is_evident or (key.word.lower() in self._words and not is_name)

    def prepare(self, sentence: Sentence) -> None:
        if len(keys := list(filter(self._is_key, _candidates(sentence)))) == 1:
            _take_out(keys[0], sentence)
            sentence.notes["key"] = keys[0]

    def prepare_target(self, sentence: Sentence) -> None:
        if len(keys := _candidates(sentence)) == 1 and keys[0].marker in self.markers:
            _take_out(keys[0], sentence)

    def prepare_pair(self, source: Sentence, target: Sentence) -> None:
        for own, other in ((source, target), (target, source)) if self.markers else ():
            if len(keys := [key for key in _translated_keys(own, other) if key.marker in self.markers]) == 1:
                _take_out(keys[0], own)

    def finish(self, words: list[Token], sentence: Sentence) -> None:
        if not (key := sentence.notes.get("key")):
            return
        hosts = [word for word in words if word.kind == "word" and word.text[:1].isalnum()]
        hosts.sort(key=lambda word: key.token not in word.sources)
        is_copy = hosts and hosts[0].copied and hosts[0].text == key.word
        if hosts and not self.in_brackets and (key.token or self.markers):
            word, offset = (hosts[0], key.offset) if is_copy else self._place(key, hosts)
            word.text = word.text[:offset] + key.marker + word.text[offset:]
        else:
            _append(key, words)

    def _place(self, key: _Key, hosts: list[Token]) -> tuple[Token, int]:
        """The same letter keeps the keys of a menu apart, and a first letter is the easiest to see."""
        letter = key.letter.lower()
        for word in hosts:
            if (offset := self.places.get(letter + word.text.lower())) is not None:
                return word, offset
        found = [(word, offset) for word in hosts for offset, own in enumerate(word.text) if own.lower() == letter]
        initial = [(word, offset) for word, offset in found if offset == 0]
        return [*initial, *([] if key.token and key.is_evident else found), (hosts[0], 0)][0]


def _append(key: _Key, words: list[Token]) -> None:
    """Put the key in brackets after the text, but before a colon or an ellipsis."""
    place = len(words)
    while place > 1 and words[place - 1].kind in MARKS and words[place - 1].text[0] in ".…:：?？!！。":
        place -= 1
    typed = "".join(token.gap + token.text for token in key.spelled) if not key.token else ""
    text = typed.lstrip() or f"({key.marker}{key.letter.upper()})"
    words.insert(place, Token(text, text, key.spelled[0].gap if typed else "", sources=key.spelled, kind="span"))
