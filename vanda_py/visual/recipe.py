"""The settings of training."""

from __future__ import annotations

from dataclasses import dataclass

from vanda_py.errors import VandaError

SYSTEMS = NMT, MNMT, SVA, SVA_SCA = ("nmt", "mnmt", "sva", "sva+sca")
"""Text alone; with visual attention; that attention supervised; cross-lingual attention supervised too."""


@dataclass(frozen=True)
class Recipe:
    """The defaults train on two cores, and were chosen on Multi30k's validation set."""

    system: str | None = None
    """One of `SYSTEMS`. The default is the last that the corpus has the data for."""
    width: int = 192
    inner_width: int = 384
    heads: int = 4
    layers: int = 3
    image_layers: int = 1
    pieces: int = 4000
    """The size of each language's vocabulary."""
    text_epochs: int = 16
    """Epochs on the text alone. They come first, and are the same for all systems."""
    epochs: int = 10
    """Epochs as the chosen system, while the learning rate falls to zero. The best of them is kept."""
    batch: int = 96
    """Sentence pairs in a step."""
    learning_rate: float = 0.002
    weight_decay: float = 0.1
    dropout: float = 0.2
    region_dropout: float = 0.3
    visual_weight: float = 0.05
    """The paper's first lambda."""
    cross_weight: float = 0.05
    """The paper's second lambda."""
    list_size: int = 100
    """How many distinct outputs of the grammar are rescored."""
    rounds: int = 2
    """Of tuning."""
    seed: int = 0

    def __post_init__(self) -> None:
        if self.system not in (None, *SYSTEMS):
            raise VandaError(f"unknown system {self.system!r}; there are {', '.join(SYSTEMS)}")
        for name in ("width", "inner_width", "heads", "layers", "pieces", "epochs", "batch", "list_size"):
            if getattr(self, name) < 1:
                raise VandaError(f"{name} must be at least 1")
        if self.width % 2 or self.width % self.heads:
            raise VandaError("the width must be even and a multiple of the number of heads")
        if not (0 <= self.dropout < 1 and 0 <= self.region_dropout < 1):
            raise VandaError("a dropout rate must be at least 0 and below 1")


PAPER = Recipe(
    width=512,
    inner_width=2048,
    heads=8,
    layers=6,
    image_layers=6,
    text_epochs=0,
    epochs=40,
    batch=128,
    learning_rate=0.0005,
    dropout=0.3,
)
"""The paper's sizes and epochs. It gives no learning rate or dropout, so those are ours."""
