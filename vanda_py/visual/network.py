"""The multimodal Transformer of Nishihara et al. (2020), "Supervised Visual Attention for Multimodal NMT"."""

from __future__ import annotations

import math
from dataclasses import dataclass
from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn import functional

from vanda_py.visual.grid import CELLS
from vanda_py.visual.hardware import working_type
from vanda_py.visual.pieces import PADDING

_SPARE_NOISE = 1 << 20


@dataclass(frozen=True)
class Shape:
    """The sizes of a network."""

    source_pieces: int
    target_pieces: int
    width: int
    inner_width: int
    heads: int
    layers: int
    image_layers: int
    channels: int
    """Of a region, or 0 for a network that reads only text."""


class Encoded(NamedTuple):
    """A batch of source sentences."""

    states: Tensor
    visible: Tensor
    """False for padding."""
    attention: Tensor | None
    """If there are images, the supervised head's log attention: [sentence, piece, special token and cells]."""


class Dropout(nn.Module):
    """Dropout that cuts its masks from one long one: on a processor, drawing each anew takes a third of a step."""

    def __init__(self, rate: float) -> None:
        super().__init__()
        self.rate, self._noise = rate, torch.empty(0)

    def reset(self) -> None:
        """Forget the mask, so that what follows depends only on the random seed."""
        self._noise = torch.empty(0)

    def forward(self, states: Tensor) -> Tensor:
        if not (self.training and self.rate):
            return states
        size = states.numel()
        if len(self._noise) < size + _SPARE_NOISE:
            kept = torch.rand(size + 2 * _SPARE_NOISE, device=states.device) >= self.rate
            self._noise = (kept / (1 - self.rate)).to(states.dtype)
        start = int(torch.randint(len(self._noise) - size, ()))
        return states * self._noise[start : start + size].view(states.shape)


class _Attention(nn.Module):
    def __init__(self, shape: Shape) -> None:
        super().__init__()
        self.heads, self.norm = shape.heads, nn.LayerNorm(shape.width)
        self.query, self.output = nn.Linear(shape.width, shape.width), nn.Linear(shape.width, shape.width)
        self.key_value = nn.Linear(shape.width, 2 * shape.width, bias=False)

    def forward(
        self, states: Tensor, memory: Tensor | None, visible: Tensor | None, watched: bool = False
    ) -> tuple[Tensor, Tensor | None]:
        """Attend to `memory`, or to the states themselves. If `watched`, also give the first head's log attention."""
        states = self.norm(states)
        query = self.query(states).unflatten(-1, (self.heads, -1)).transpose(1, 2)
        pairs = self.key_value(states if memory is None else memory)
        key, value = pairs.unflatten(-1, (2, self.heads, -1)).permute(2, 0, 3, 1, 4)
        # On short sentences and a processor, the fused function of PyTorch makes training twice as slow.
        scores = (query * query.shape[-1] ** -0.5) @ key.transpose(2, 3)
        if visible is not None:
            scores = torch.where(visible, scores, -1e4)
        mixed = scores.softmax(-1).to(value.dtype) @ value
        return self.output(mixed.transpose(1, 2).flatten(2)), scores[:, 0].float().log_softmax(-1) if watched else None


class _Layer(nn.Module):
    """Self-attention, attention to a memory if there is one, and a feed-forward network."""

    def __init__(self, shape: Shape, dropout: Dropout, has_memory: bool) -> None:
        super().__init__()
        self.dropout, self.own = dropout, _Attention(shape)
        self.other = _Attention(shape) if has_memory else None
        self.feed_forward = nn.Sequential(
            nn.LayerNorm(shape.width),
            nn.Linear(shape.width, shape.inner_width),
            nn.ReLU(),
            nn.Linear(shape.inner_width, shape.width),
        )

    def forward(
        self, states: Tensor, visible: Tensor | None, memory: Tensor | None, memory_visible: Tensor | None, last: bool
    ) -> tuple[Tensor, Tensor | None]:
        states, attention = states + self.dropout(self.own(states, None, visible)[0]), None
        if self.other and memory is not None:
            seen, attention = self.other(states, memory, memory_visible, last)
            states = states + self.dropout(seen)
        return states + self.dropout(self.feed_forward(states)), attention


class _Stack(nn.Module):
    def __init__(self, shape: Shape, dropout: Dropout, layers: int, has_memory: bool) -> None:
        super().__init__()
        self.dropout, self.norm = dropout, nn.LayerNorm(shape.width)
        self.layers = nn.ModuleList(_Layer(shape, dropout, has_memory) for _ in range(layers))

    def forward(
        self,
        states: Tensor,
        visible: Tensor | None = None,
        memory: Tensor | None = None,
        memory_visible: Tensor | None = None,
    ) -> tuple[Tensor, Tensor | None]:
        states, attention = self.dropout(states), None
        for number, layer in enumerate(self.layers, 1):
            states, attention = layer(states, visible, memory, memory_visible, number == len(self.layers))
        return self.norm(states), attention


class _ImageEncoder(nn.Module):
    def __init__(self, shape: Shape, dropout: Dropout, region_dropout: float) -> None:
        super().__init__()
        self.region_dropout = Dropout(region_dropout)
        self.projection = nn.Linear(shape.channels, shape.width)
        self.places = nn.Parameter(torch.randn(CELLS, shape.width) * 0.3)
        self.special = nn.Parameter(torch.randn(1, 1, shape.width))
        self.stack = _Stack(shape, dropout, shape.image_layers, has_memory=False)

    def forward(self, regions: Tensor) -> Tensor:
        regions = functional.layer_norm(regions.to(working_type(regions.device)), regions.shape[-1:])
        states, _ = self.stack(self.projection(self.region_dropout(regions)) + self.places)
        return torch.cat([self.special.expand(len(states), -1, -1), states], dim=1)


class Network(nn.Module):
    """An image encoder, a source encoder that attends to it, and a decoder. Layers normalise their input.

    The supervised heads are the first of the last encoder layer and of the last decoder layer.
    """

    def __init__(self, shape: Shape, dropout: float = 0.0, region_dropout: float = 0.0) -> None:
        super().__init__()
        self.shape, drop = shape, Dropout(dropout)
        self.source_embedding = nn.Embedding(shape.source_pieces, shape.width)
        self.target_embedding = nn.Embedding(shape.target_pieces, shape.width)
        self.image_encoder = _ImageEncoder(shape, drop, region_dropout) if shape.channels else None
        self.encoder = _Stack(shape, drop, shape.layers, has_memory=bool(shape.channels))
        self.decoder = _Stack(shape, drop, shape.layers, has_memory=True)
        for embedding in (self.source_embedding, self.target_embedding):
            nn.init.normal_(embedding.weight, std=0.5 * shape.width**-0.5)
        for layer in self.encoder.modules():
            # Visual attention starts silent, so that a network trained on text loses nothing by gaining it.
            if isinstance(layer, _Layer) and layer.other:
                nn.init.zeros_(layer.other.output.weight)
                nn.init.zeros_(layer.other.output.bias)

    @property
    def device(self) -> torch.device:
        """Where the weights are."""
        return self.source_embedding.weight.device

    def _embed(self, embedding: nn.Embedding, pieces: Tensor, positions: Tensor) -> Tensor:
        half = self.shape.width // 2
        angles = positions[:, None] * torch.exp(torch.arange(half, device=self.device) * (-math.log(10_000) / half))
        states: Tensor = embedding(pieces) * self.shape.width**0.5 + torch.cat([angles.sin(), angles.cos()], dim=-1)
        return states

    def encode(self, sources: Tensor, regions: Tensor | None) -> Encoded:
        """Encode padded sentences. Without `regions`, [sentence, cell, channel], visual attention is skipped."""
        image = self.image_encoder(regions) if self.image_encoder and regions is not None else None
        states = self._embed(self.source_embedding, sources, torch.arange(sources.shape[1], device=self.device))
        visible = (sources != PADDING)[:, None, None]
        states, attention = self.encoder(states, visible, image)
        return Encoded(states, visible, attention)

    def decode(self, targets: Tensor, encoded: Encoded, ancestors: Tensor | None = None) -> tuple[Tensor, Tensor]:
        """Return the state after each piece, and the supervised head's log attention to the source pieces.

        With `ancestors`, the pieces are the nodes of a prefix tree, and row i marks node i and those above it.
        """
        if ancestors is None:
            ancestors = torch.ones(targets.shape[1], targets.shape[1], dtype=torch.bool, device=self.device).tril()
        states = self._embed(self.target_embedding, targets, ancestors.sum(dim=1) - 1)
        result: tuple[Tensor, Tensor] = self.decoder(states, ancestors, encoded.states, encoded.visible)
        return result

    def predict(self, states: Tensor) -> Tensor:
        """Return the logits of the next piece."""
        return functional.linear(states, self.target_embedding.weight)
