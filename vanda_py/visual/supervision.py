"""What the supervised heads should attend to: the matrices of the paper's sections 3.2 and 3.3."""

from __future__ import annotations

import html
import re
import unicodedata
from collections.abc import Sequence
from itertools import accumulate, pairwise
from pathlib import Path

import numpy as np

from vanda_py.errors import FormatError
from vanda_py.formats.corpus import Links
from vanda_py.formats.entities import Box, Caption, read_boxes, read_captions
from vanda_py.formats.files import PathLike
from vanda_py.runtime.arrays import Array
from vanda_py.visual.grid import CELLS, cells_of

WordBoxes = list[list[Box]]
"""The boxes of each word of a sentence."""


def _letters(text: str) -> str:
    """What is left of a text whatever its tokenisation, escaping, case and masking of numbers."""
    letters = filter(str.isalnum, unicodedata.normalize("NFKC", html.unescape(text)).casefold())
    return re.sub(r"\d+", "0", "".join(letters))


def _chains(caption: Caption, words: Sequence[str]) -> list[list[int]] | None:
    """Return the chains of each word, if the words spell the caption."""
    spelled = list(map(_letters, words))
    if not any(spelled) or "".join(spelled) != _letters(caption.text):
        return None
    spans = [(*(len(_letters(caption.text[:end])) for end in (p.start, p.stop)), p.chain) for p in caption.phrases]
    return [
        [chain for start, stop, chain in spans if chain and max(start, first) < min(stop, last)]
        for first, last in pairwise(accumulate(map(len, spelled), initial=0))
    ]


class Entities:
    """A folder with `Annotations/ID.xml` and `Sentences/ID.txt`, where ID is the stem of an image's file name.

    `captions` is a further folder of `ID.txt` files, such as the Japanese ones.
    """

    def __init__(self, folder: PathLike, captions: PathLike | None = None) -> None:
        self._boxes = Path(folder, "Annotations")
        self._captions = [Path(folder, "Sentences"), *([Path(captions)] if captions else [])]
        for needed in (self._boxes, *self._captions):
            if not needed.is_dir():
                raise FormatError("there is no such folder, and the annotations need it", needed)

    def boxes(self, image: PathLike, words: Sequence[str]) -> WordBoxes | None:
        """Return the boxes of each word, or None if the words are none of the image's annotated captions."""
        name = Path(image).stem
        if (annotations := self._boxes / f"{name}.xml").exists():
            for path in (folder / f"{name}.txt" for folder in self._captions):
                for caption in read_captions(path) if path.exists() else ():
                    if (chains := _chains(caption, words)) is not None:
                        boxes = read_boxes(annotations)
                        return [[box for chain in own for box in boxes.get(chain, ())] for own in chains]
        return None

    def source_boxes(
        self, image: PathLike, source: Sequence[str], target: Sequence[str], links: Links
    ) -> WordBoxes | None:
        """As `boxes` for the source. If only the target is annotated, its boxes cross over along the links."""
        if (own := self.boxes(image, source)) is not None or (theirs := self.boxes(image, target)) is None:
            return own
        projected: WordBoxes = [[] for _ in source]
        for here, there in links:
            projected[here] += [box for box in theirs[there] if box not in projected[here]]
        return projected


def _equal_shares(linked: Array) -> Array:
    """Put the special token before the columns, give it the rows without a link, and make each row sum to 1."""
    matrix = np.column_stack([~linked.any(axis=1), linked]).astype(np.float32)
    shares: Array = matrix / matrix.sum(axis=1, keepdims=True)
    return shares


def visual_supervision(boxes: WordBoxes) -> Array:
    """Return [word, special token and cells]. A word shares its attention equally among the cells of its boxes."""
    return _equal_shares(np.array([cells_of(own) for own in boxes], bool).reshape(len(boxes), CELLS))


def cross_supervision(links: Links, source_words: Sequence[int], target_words: Sequence[int]) -> Array:
    """Return [target piece, special token and source pieces], given the position of each piece's word."""
    linked = np.zeros((max(target_words, default=0) + 1, max(source_words, default=0) + 1), bool)
    for source, target in links:
        linked[target, source] = True
    return _equal_shares(linked[np.ix_(target_words, source_words)])
