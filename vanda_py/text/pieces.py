"""Cuts words into the pieces that a corpus often has, by a unigram model (Kudo 2018) or by byte-pair encoding."""

from __future__ import annotations

import io
import math
from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from functools import cached_property
from itertools import accumulate, pairwise
from typing import Any

import numpy as np

from vanda_py.core.parts import Part
from vanda_py.runtime.arrays import Array
from vanda_py.text.scripts import EXTENDING, clusters, compiled

_LONGEST_TO_LEARN_FROM = 200


@dataclass(frozen=True, eq=False)
class Pieces(Part, kind="pieces"):
    """A SentencePiece model, as bytes."""

    model: Array

    @staticmethod
    def learn(counts: Mapping[str, int], size: int, longest: int = 16, method: str = "unigram") -> Pieces:
        """Learn at most `size` pieces of several characters from the count of each word."""
        import sentencepiece

        words = {word[:_LONGEST_TO_LEARN_FROM]: count for word, count in counts.items() if word.isprintable()}
        model = io.BytesIO()
        sentencepiece.SentencePieceTrainer.train(
            sentence_iterator=(word for word, count in words.items() for _ in range(count)),
            model_writer=model,
            model_type=method,
            max_sentencepiece_length=longest,
            vocab_size=len(set("".join(words))) + size + 1,
            hard_vocab_limit=False,
            character_coverage=1.0,
            normalization_rule_name="identity",
            add_dummy_prefix=False,
            split_by_unicode_script=False,
            bos_id=-1,
            eos_id=-1,
            num_threads=1,  # The same bytes on any machine.
            minloglevel=2,
        )
        return Pieces(np.frombuffer(model.getvalue(), np.uint8))

    @staticmethod
    def concise(counts: Mapping[str, int], sizes: Iterable[int]) -> Pieces:
        """Learn the model of that size with which the words and the pieces themselves take the fewest bits."""
        letter_bits = math.log2(len(set("".join(counts))) + 1)

        def bits(pieces: Pieces) -> float:
            used = Counter[str]()
            for word, count in counts.items():
                used.update(pieces.cut(word) * count)
            text = sum(count * math.log2(used.total() / count) for count in used.values())
            return text + letter_bits * sum(len(piece) + 1 for piece in used)

        # A unigram model needs more text to find its words.
        return min((Pieces.learn(counts, size, method="bpe") for size in sizes), key=bits)

    @cached_property
    def _processor(self) -> Any:
        import sentencepiece

        return sentencepiece.SentencePieceProcessor(model_proto=self.model.tobytes())

    def cut(self, word: str) -> list[str]:
        """Return the pieces of a word. No cut lies inside a grapheme cluster."""
        pieces: list[str] = self._processor.encode(word, out_type=str) if word.isprintable() else [word]
        if len(pieces) == 1 or "".join(pieces) != word:
            return [word]
        if not compiled(EXTENDING).search(word) and word.isalpha():
            return pieces
        cuts = set(accumulate(map(len, pieces))) & set(accumulate(map(len, clusters(word))))
        return [word[start:stop] for start, stop in pairwise([0, *sorted(cuts)])]
