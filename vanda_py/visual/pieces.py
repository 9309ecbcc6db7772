"""Byte-pair encoding (Sennrich et al. 2016) of tokenised text."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from typing import NamedTuple

from tokenizers import Tokenizer, models, trainers

from vanda_py.core.vocabulary import tokenize

PADDING, BOUNDARY, UNKNOWN = range(3)
"""BOUNDARY opens both sides, where it is the source's special token, and closes the target."""

# No word holds these characters or the blank that opens each word, so no text is mistaken for them.
_RESERVED = ["\t\t", "\t\n", "\t"]


class Spelling(NamedTuple):
    """A sentence in pieces."""

    pieces: list[int]
    words: list[int]
    """The position of each piece's word."""


class Pieces:
    """The vocabulary of one language."""

    def __init__(self, tokenizer: Tokenizer) -> None:
        self.tokenizer, self._model = tokenizer, tokenizer.model

    @staticmethod
    def learn(sentences: Iterable[Sequence[str]], size: int) -> Pieces:
        """Learn at most `size` pieces, or as many as there are characters."""
        tokenizer = Tokenizer(models.BPE(unk_token=_RESERVED[UNKNOWN]))
        trainer = trainers.BpeTrainer(vocab_size=size, min_frequency=2, special_tokens=_RESERVED, show_progress=False)
        tokenizer.train_from_iterator((" " + word for words in sentences for word in words), trainer)
        return Pieces(tokenizer)

    def __len__(self) -> int:
        return int(self.tokenizer.get_vocab_size())

    def spell(self, words: Sequence[str]) -> Spelling:
        """Cut words into pieces."""
        spelling = Spelling([], [])
        for position, word in enumerate(words):
            for token in self._model.tokenize(" " + word):
                spelling.pieces.append(token.id)
                spelling.words.append(position)
        return spelling

    def join(self, pieces: Iterable[int]) -> list[str]:
        """Return the words that some pieces spell."""
        return tokenize("".join(self.tokenizer.id_to_token(piece) or "" for piece in pieces if piece > UNKNOWN))
