"""The settings of training."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Literal

from vanda_py.core import limits
from vanda_py.errors import VandaError


@dataclass(frozen=True)
class Recipe:
    """The settings of `train`."""

    symmetrize: str = "posterior"
    max_rules: int | Literal["auto"] | None = "auto"
    """None keeps all, and "auto" three million, or one and a half for each source word if that is more."""
    smooth: bool = True
    table_limit: int = 30
    order: int = 5
    prune: tuple[int, ...] | None = None
    """As for `estimate_lm`. By default, a text of a million words or more loses long n-grams that it has once."""
    classes: int = 100
    """The number of word classes for a second language model, or 0 for none."""
    class_order: int = 7
    class_prune: tuple[int, ...] = (0, 0, 0, 1)
    rare_words: bool = True
    """Whether rare source words are also read as compounds and as forms of known words."""
    context_lexicon: bool = True
    rounds: int = 8
    pop_limit: int = 100
    seed: int = 0

    def __post_init__(self) -> None:
        if not all(1 <= order <= limits.NGRAM_ORDER for order in (self.order, self.class_order)):
            raise VandaError(f"the order must be from 1 to {limits.NGRAM_ORDER}")
