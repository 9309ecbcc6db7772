"""What the whole forest says about each node, before features are run on it."""

from __future__ import annotations

import numpy as np

from vanda_py.runtime.arrays import NONE, Array, record
from vanda_py.runtime.jit import kernel

OUTLOOK = record(
    inside=np.float64,
    loss=np.float64,  # How far the best derivation through the node is expected to fall short of the best of all.
    at_start=np.bool_,  # Whether the node's words open the output in every derivation.
)


@kernel
def survey(edges: Array, tails: Array, groups: Array, bundles: Array, outlooks: Array) -> None:
    """A Viterbi inside pass and an outside pass over ranked bundles. Losses hold for acyclic forests only."""
    for outlook in outlooks:
        outlook.inside, outlook.loss, outlook.at_start = -np.inf, np.inf, True
    for edge in edges:
        score = edge.score + bundles[edge.first_rule].gain
        for tail in range(edge.first_tail, edge.first_tail + edge.rank):
            score += outlooks[tails[tail]].inside
        outlooks[edge.head].inside = max(outlooks[edge.head].inside, score)
    outlooks[len(outlooks) - 1].loss = 0.0
    for group in range(len(groups) - 2, -1, -1):
        if groups[group].cyclic:
            for node in range(groups[group].first_node, groups[group + 1].first_node):
                outlooks[node].at_start = False
        for index in range(groups[group].first_edge, groups[group + 1].first_edge):
            edge = edges[index]
            head, bundle = outlooks[edge.head], bundles[edge.first_rule]
            loss, leader = (
                head.loss + head.inside - edge.score - bundle.gain,
                bundle.leader if head.at_start else NONE,
            )
            for tail in range(edge.first_tail, edge.first_tail + edge.rank):
                loss -= outlooks[tails[tail]].inside
            for child in range(edge.rank):
                outlook = outlooks[tails[edge.first_tail + child]]
                outlook.loss = min(outlook.loss, loss)
                outlook.at_start &= child == leader
