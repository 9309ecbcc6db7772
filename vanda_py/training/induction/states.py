"""Finds states in derivations: the kinds of phrase, the slots that take them, and classes of both.

A kind is what a phrase means at its top, such as the root label of its tree. A slot is a place for a child,
such as below `agent`. Kinds that fill the same slots become one state, and so do slots that take the same kinds,
wherever that saves more in rules than it loses in likelihood.
"""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np

from vanda_py.core.vocabulary import Vocabulary
from vanda_py.runtime.arrays import Array
from vanda_py.training.induction.patterns import VARIABLES, Analysis, Pattern, parent_of, symbols_of


class Kind(NamedTuple):
    top: str
    is_word: bool


class Slot(NamedTuple):
    context: str
    """The label above the slot, or else a side of its rule."""
    place: int
    takes_label: bool = False


ROOT = Slot("", 0)


def kind_of(rule: Pattern, trees: bool) -> Kind:
    """Return the kind of the phrases that a rule makes."""
    if trees and rule.target[0] not in VARIABLES:
        return Kind(rule.target[0], rule.is_word)
    return Kind(rule.target if trees or symbols_of(rule.target) else " ".join(rule), rule.is_word)


def slots_of(rule: Pattern, trees: bool) -> list[Slot]:
    """Return the slot of each child."""
    slots = []
    for child, variable in enumerate(VARIABLES[: rule.rank]):
        if variable in rule.applied:
            slots.append(Slot(" ".join(rule), child, True))
            continue
        label, place = parent_of(rule.target, rule.target.index(variable)) if trees else (variable, 0)
        slots.append(
            Slot(rule.target if trees else " ".join(rule), child) if label in VARIABLES else Slot(label, place)
        )
    return slots


def uses_in(analyses: Iterable[Analysis], trees: bool) -> Counter[tuple[Slot, Pattern]]:
    """Count the rules in each slot. A filler hands its slot on to its child."""
    uses = Counter[tuple[Slot, Pattern]]()
    pending = [(ROOT, analysis) for analysis in analyses]
    while pending:
        slot, (rule, children) = pending.pop()
        uses[slot, rule] += 1
        pending += zip([slot] if rule.is_filler else slots_of(rule, trees), children, strict=True)
    return uses


class States:
    """The class of each slot and of each kind. The root has a class to itself.

    `link_cost` is the nats that it takes to say that a slot takes a kind. The more, the fewer classes.
    """

    def __init__(self, uses: Counter[tuple[Slot, Pattern]], trees: bool, link_cost: float) -> None:
        slots, kinds = Vocabulary([ROOT]), Vocabulary[Kind]()
        cells = Counter[tuple[int, int]]()
        for (slot, rule), count in uses.items():
            if not rule.is_filler:
                cells[slots.add(slot), kinds.add(kind_of(rule, trees))] += count
        table = np.zeros((len(slots), len(kinds)))
        table[tuple(zip(*cells, strict=True))] = list(cells.values())
        slot_sorts = np.array([-1 if slot == ROOT else slot.takes_label for slot in slots.names])
        rows, columns = _classes(table, slot_sorts, np.array([kind.is_word for kind in kinds.names]), link_cost)
        self.of_slot: dict[Slot, int] = dict(zip(slots.names, rows.tolist(), strict=True))
        self.of_kind: dict[Kind, int] = dict(zip(kinds.names, columns.tolist(), strict=True))


def _classes(table: Array, row_sorts: Array, column_sorts: Array, link_cost: float) -> tuple[Array, Array]:
    """Merge columns and rows in turn until neither pays. Only those of one sort may merge."""
    rows, columns = (np.arange(size) for size in table.shape)
    while True:
        shape = table.shape
        table, column_sorts, merged = _merge_rows(table.T, column_sorts, link_cost)
        columns = merged[columns]
        table, row_sorts, merged = _merge_rows(table.T, row_sorts, link_cost)
        rows = merged[rows]
        if table.shape == shape:
            return rows, columns


def _merge_rows(table: Array, sorts: Array, link_cost: float) -> tuple[Array, Array, Array]:
    """Let each row join the best class so far, the frequent rows first. Return the sums, sorts and classes."""
    sums, class_sorts, classes, count = np.zeros_like(table), np.zeros_like(sorts), np.zeros(len(table), int), 0
    for row in np.argsort(-table.sum(axis=1), kind="stable"):
        own, others = table[row], sums[:count]
        loss = _mixing(others.sum(axis=1), own.sum()) - _mixing(others, own).sum(axis=1)
        gains = (link_cost * np.count_nonzero(others * own, axis=1) - loss) * (class_sorts[:count] == sorts[row])
        classes[row] = gains.argmax() if gains.max(initial=0) > 0 else count
        count += classes[row] == count
        sums[classes[row]] += own
        class_sorts[classes[row]] = sorts[row]
    return sums[:count], class_sorts[:count], classes


def _mixing(first: Array, second: Array) -> Array:
    """Return the nats that it takes to tell two sets of events apart once they are mixed."""
    weighted = [count * np.log(np.maximum(count, 1)) for count in (first + second, first, second)]
    result: Array = weighted[0] - weighted[1] - weighted[2]
    return result


def interchangeable(rows: Iterable[Sequence[str]]) -> dict[str, tuple[str, ...]]:
    """Return for each item all those that a chain of shared rows connects it with."""
    groups: defaultdict[str, set[str]] = defaultdict(set)
    for row in rows:
        joined = set(row).union(*(groups[item] for item in row))
        groups.update(dict.fromkeys(joined, joined))
    return {item: tuple(sorted(group)) for item, group in groups.items()}
