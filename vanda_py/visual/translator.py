"""A trained network with its vocabularies: it translates, judges translations, and shows where it looks."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from vanda_py.core import limits
from vanda_py.core.vocabulary import tokenize
from vanda_py.errors import LimitError, VandaError
from vanda_py.runtime.arrays import Array
from vanda_py.visual.batches import batches, padded
from vanda_py.visual.corpus import checked_images
from vanda_py.visual.images import Image
from vanda_py.visual.network import Encoded, Network
from vanda_py.visual.pieces import BOUNDARY, PADDING, UNKNOWN, Pieces, Spelling
from vanda_py.visual.regions import Regions

MOST_PIECES = 1000
"""With `limits.PAIR_WORDS`, the length of the longest sentence that the network reads."""

_TREE_NODES = 384  # Attention within a tree is quadratic, so a full one is scored and another begun.


class Judgement(NamedTuple):
    """What the network says about one translation."""

    log_probability: float
    """To the base 10."""
    attention: Array
    """The supervised cross-lingual head's: [target word, special token and source words]."""


def _membership(words: Sequence[int]) -> Array:
    """Return [word, piece], with 1 where the piece belongs to the word."""
    belongs: Array = np.arange(words[-1] + 1 if words else 0)[:, None] == np.array(words, int)
    return belongs.astype(np.float32)


def _mean_by_word(rows: Array, words: Sequence[int]) -> Array:
    belongs = _membership(words)
    means: Array = belongs @ rows / belongs.sum(axis=1, keepdims=True)
    return means


@dataclass(frozen=True, eq=False)
class Translator:
    """The paper's model. It reads and writes tokenised text, and threads may share one."""

    network: Network
    source_pieces: Pieces
    target_pieces: Pieces
    regions: Regions
    system: str

    def spell(self, words: Sequence[str]) -> Spelling | None:
        """Return a source sentence in pieces, or None if it is too long for the network."""
        if len(words) > limits.PAIR_WORDS or sum(map(len, words)) > 20 * MOST_PIECES:
            return None
        spelling = self.source_pieces.spell(words)
        return spelling if len(spelling.pieces) <= MOST_PIECES else None

    def grids(self, images: Sequence[Image | None]) -> Tensor | None:
        """Return the regions of a batch's images, or None if it has none or the network reads none."""
        channels = self.network.shape.channels
        grids = [self.regions(image) for image in images if channels and image is not None]
        for image, grid in zip(images, grids, strict=False):
            if grid.shape[1] != channels:
                name = "an array" if isinstance(image, np.ndarray) else image
                raise VandaError(f"the regions of {name} have {grid.shape[1]:,} channels, but {channels:,} are needed")
        return torch.from_numpy(np.stack(grids)).to(self.network.device) if grids else None

    def encode(self, sources: Sequence[Spelling], images: Sequence[Image | None]) -> Encoded:
        """Encode a batch, with the special token before each sentence."""
        pieces = padded([[BOUNDARY, *source.pieces] for source in sources], self.network.device)
        return self.network.encode(pieces, self.grids(images))

    @torch.inference_mode()
    def attend(self, words: Sequence[str], image: Image | None) -> Array | None:
        """Return where each source word looks: [word, special token and cells], with rows that sum to 1.

        This is None without an image, for a network that reads none, and for a sentence that is too long.
        """
        source = self.spell(words) if image is not None else None
        if source is None or (attention := self.encode([source], [image]).attention) is None:
            return None
        return _mean_by_word(attention[0, 1:].exp().cpu().numpy(), source.words)

    @torch.inference_mode()
    def judge(
        self, words: Sequence[str], outputs: Sequence[Sequence[str]], image: Image | None = None
    ) -> list[Judgement] | None:
        """Judge translations of one sentence, or return None if it is too long. Common beginnings are read once."""
        if (source := self.spell(words)) is None:
            return None
        encoded, targets = self.encode([source], [image]), list(map(self.target_pieces.spell, outputs))
        columns = _membership([0, *(word + 1 for word in source.words)]).T
        judged: dict[int, Judgement] = {}
        pending = sorted(range(len(targets)), key=lambda number: targets[number].pieces, reverse=True)
        while pending:
            nodes: dict[tuple[int, int], int] = {(0, PADDING): 0}
            paths: dict[int, list[int]] = {}
            while pending and len(nodes) < _TREE_NODES:
                path = paths[pending[-1]] = [0]
                for piece in targets[pending.pop()].pieces:
                    path.append(nodes.setdefault((path[-1], piece), len(nodes)))
            following, ending, attention = self._read_tree(list(nodes), encoded)
            attention = attention @ columns
            for number, path in paths.items():
                total = float(following[path[1:]].sum() + ending[path[-1]]) / math.log(10)
                judged[number] = Judgement(total, _mean_by_word(attention[path[:-1]], targets[number].words))
        return [judged[number] for number in range(len(targets))]

    def _read_tree(self, nodes: list[tuple[int, int]], encoded: Encoded) -> tuple[Array, Array, Array]:
        """For each (parent, piece): its log probability, that of ending after it, and the attention after it."""
        ancestors = np.eye(len(nodes), dtype=bool)
        for node, (parent, _) in enumerate(nodes):
            ancestors[node] |= ancestors[parent]
        parents, pieces = torch.tensor([(0, BOUNDARY), *nodes[1:]], device=self.network.device).T
        states, attention = self.network.decode(pieces[None], encoded, torch.from_numpy(ancestors).to(pieces.device))
        scores = self.network.predict(states[0]).log_softmax(-1)
        following, ending = scores[parents, pieces].cpu().numpy(), scores[:, BOUNDARY].cpu().numpy()
        return following, ending, attention[0].exp().cpu().numpy()

    @torch.inference_mode()
    def translate(self, lines: Sequence[str], images: Sequence[Image | None] | None = None) -> list[str]:
        """Translate tokenised lines by greedy search, as the paper does."""
        images, sources = checked_images(images, lines), []
        for number, line in enumerate(lines, 1):
            if (source := self.spell(tokenize(line.rstrip("\r\n")))) is None:
                limit = f"{limits.PAIR_WORDS} words and {MOST_PIECES:,} pieces"
                raise LimitError(f"line {number}: the network translates at most {limit}")
            sources.append(source)
        outputs = [""] * len(lines)
        for batch in batches([len(each.pieces) for each in sources], [each is not None for each in images], 128):
            if numbers := [number for number in batch if sources[number].pieces]:
                encoded = self.encode([sources[n] for n in numbers], [images[n] for n in numbers])
                for number, pieces in zip(numbers, self._search(encoded), strict=True):
                    outputs[number] = " ".join(self.target_pieces.join(pieces))
        return outputs

    def _search(self, encoded: Encoded) -> list[list[int]]:
        allowed = 2 * encoded.visible.flatten(1).sum(dim=1) + 8
        pieces = torch.full((len(allowed), int(allowed.max()) + 1), BOUNDARY, device=allowed.device)
        active, length = torch.arange(len(allowed), device=allowed.device), 1
        while len(active):
            own = Encoded(encoded.states[active], encoded.visible[active], None)
            logits = self.network.predict(self.network.decode(pieces[active, :length], own)[0][:, -1])
            logits[:, [PADDING, UNKNOWN]] = -math.inf
            pieces[active, length] = best = logits.argmax(dim=-1)
            active, length = active[(best != BOUNDARY) & (length < allowed[active])], length + 1
        return pieces.tolist()
