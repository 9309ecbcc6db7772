"""How much work cube pruning spends on a node. All constants of the search are here."""

from __future__ import annotations

import math
from typing import NamedTuple

import numpy as np

from vanda_py.core import limits
from vanda_py.core.forest import Forest
from vanda_py.features.scoring import Scoring
from vanda_py.runtime.jit import inline

DEFAULT_POP_LIMIT = 200
_UNLIMITED = (1 << 31) - 1

# Chosen on Multi30k's validation set. None depends on the scale of the scores.
LOSS_WEIGHT = 1.25  # How much a node's expected loss narrows its beam.
_SURE_SHARE = 16  # The beam takes effect after one in so many of the pop limit.
_HANDICAP = 0.2  # The successors of a pop that only repeats an item are put back by this part of the beam,
_LAG_HANDICAP = 0.5  # or, without a beam, by this part of its lag behind the item.


class Budget(NamedTuple):
    """A node stops at `most` pops or, after `least`, when its candidates fall out of the beam."""

    least: int
    most: int
    beam: float


def budget_for(forest: Forest, scoring: Scoring, pop_limit: int | None, beam: float | None) -> Budget:
    """The beam widens with the pop limit. Small forests go without it, as do features that context cannot change."""
    most = min(pop_limit, limits.FOREST_EDGES) if pop_limit and scoring.stateful else _UNLIMITED
    if beam is None or not scoring.swing or forest.edge_count <= most or forest.is_cyclic:
        return Budget(most, most, math.inf)
    width = beam * scoring.swing * math.log(most + 1) / math.log(DEFAULT_POP_LIMIT + 1)
    return Budget(most // _SURE_SHARE, most, width)


@inline
def handicap_after_repeat(budget: Budget, lag: float) -> float:
    """Return by how much to put back the successors of a pop that lags behind the item that it derives again."""
    return _HANDICAP * budget.beam if budget.beam < np.inf else _LAG_HANDICAP * lag
