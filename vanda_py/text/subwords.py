"""Pieces of words, for languages with so many forms that much of any new text is unknown (Sennrich et al. 2016)."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import ClassVar, Self

from vanda_py.text.pieces import Pieces
from vanda_py.text.rare_words import is_name
from vanda_py.text.scripts import compiled, kind_of
from vanda_py.text.steps import Step
from vanda_py.text.tokens import GOES_ON, Reading, Sentence, Token

SUBWORDS = "Subwords"

_COMMON = 5  # A word that is seen so often stays whole.
_WORDS_FOR_A_PIECE = 30
_LONGEST_WORD = 60


def can_be_cut(word: str) -> bool:
    """Say whether a word is made of letters alone, in a script with blanks."""
    return len(word) <= _LONGEST_WORD and kind_of(word) == "word" and bool(compiled(r"[\p{L}\p{M}]+").fullmatch(word))


class Cutter(Step):
    """A step that cuts the words of one side."""

    side: ClassVar[str]

    @classmethod
    def learn(cls, counts: Mapping[str, int], names: Iterable[str]) -> Self:
        """Learn from the count of each word. Names stay whole."""
        raise NotImplementedError

    def cut(self, word: str) -> tuple[str, ...]:
        """Return the pieces of a word. Each but the last says that the word goes on."""
        raise NotImplementedError

    def _cut_all(self, sentence: Sentence) -> None:
        sentence.tokens = [
            token if piece == token.word else replace(token, word=piece)
            for token in sentence.tokens
            for piece in self.cut(token.word)
        ]


class TargetCutter(Cutter):
    """The grammar writes target words in pieces, and so can make words that the corpus lacks."""

    side = "target"

    def joined(self, start: str, piece: str) -> str | None:
        """Return the word that goes on with a piece, or None if that piece cannot follow."""
        return start + piece if can_be_cut(piece) else None

    def prepare_target(self, sentence: Sentence) -> None:
        self._cut_all(sentence)

    def finish(self, words: list[Token], sentence: Sentence) -> None:
        whole: list[Token] = []
        goes_on = False
        for word in words:
            piece = word.word.removesuffix(GOES_ON)
            if goes_on and not word.copied and (text := self.joined(whole[-1].word, piece)):
                sources = list(dict.fromkeys([*whole[-1].sources, *word.sources]))
                whole[-1] = replace(whole[-1], word=text, text=text, sources=sources)
            else:
                whole.append(word if piece == word.word else replace(word, word=piece, text=piece))
            goes_on = piece != word.word
        words[:] = whole


@dataclass(frozen=True, eq=False)
class _Subwords(Cutter):
    pieces: Pieces
    whole: Sequence[str]
    """The words that are not cut: common ones, and names."""

    @classmethod
    def learn(cls, counts: Mapping[str, int], names: Iterable[str]) -> Self:
        words = {word: count for word, count in counts.items() if can_be_cut(word)}
        pieces = Pieces.learn(words, sum(words.values()) // _WORDS_FOR_A_PIECE, method="bpe")
        return cls(pieces, sorted({*names, *(word for word, count in words.items() if count >= _COMMON)}))

    @cached_property
    def _whole(self) -> frozenset[str]:
        return frozenset(self.whole)

    def cut(self, word: str) -> tuple[str, ...]:
        if word in self._whole or not can_be_cut(word):
            return (word,)
        *firsts, last = self.pieces.cut(word)
        return *(piece + GOES_ON for piece in firsts), last


class SourceSubwords(_Subwords, kind="source subwords"):
    """Training cuts rare source words. In an input the pieces are another reading, so the word can still be copied."""

    side = "source"
    feature_names = (SUBWORDS,)

    def prepare(self, sentence: Sentence) -> None:
        for token in sentence.tokens:
            if len(pieces := self.cut(token.word)) > 1 and not is_name(token):
                token.readings = [*token.readings, Reading(pieces, {SUBWORDS: 1.0})]

    def prepare_pair(self, source: Sentence, target: Sentence) -> None:
        self._cut_all(source)


class TargetSubwords(_Subwords, TargetCutter, kind="target subwords"):
    """Cuts rare target words into common pieces."""
