"""Decompositions of trees. A state is a run of siblings, given by the places before and after it."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import ClassVar

from vanda_py.algebras.spans import CONCATENATE
from vanda_py.core.algebra import Algebra
from vanda_py.core.automaton import StringAutomaton
from vanda_py.core.decomposition import (
    ANY_LEAF,
    Clause,
    Decomposition,
    Facts,
    Operation,
    OperationScheme,
    goal_relation,
    listed_rules,
)
from vanda_py.core.grammar import Grammar
from vanda_py.core.interpretation import WILDCARD
from vanda_py.core.terms import Image, Term
from vanda_py.errors import VandaError


@dataclass(frozen=True)
class Siblings(OperationScheme):
    """An operation lines its arguments up and, unless it is a sequence, puts a node above them."""

    algebra: Algebra
    widths: ClassVar[tuple[int, ...]] = (2,)

    def operation(self, label: str, arity: int) -> Operation:
        if not arity:
            leaf = ANY_LEAF if label == WILDCARD.label else ("leaf", self.algebra.shown(label))
            return Operation([Clause("ab", [(leaf, "ab")])])
        if self.algebra.is_sequence(label):
            return Operation([Clause("ab", [(0, "ab")])], [CONCATENATE])
        return Operation([Clause("cd", [(0, "ab"), (("node", self.algebra.shown(label)), "abcd")])], [CONCATENATE])


Placed = tuple[Term, int, int]
"""A node, the place before it, and that before its first child. The place after a node is the next number."""


def place_nodes(trees: tuple[Image, ...]) -> Iterator[Placed]:
    """Yield the nodes of a list of trees in preorder. The list lies between the places 0 and `len(trees)`."""
    pending, free = list(enumerate(trees))[::-1], len(trees) + 1
    while pending:
        place, node = pending.pop()
        if not isinstance(node, Term):
            raise VandaError(f"a tree cannot hold the variable {node}")
        yield node, place, free
        if node.children:
            pending += list(enumerate(node.children, free))[::-1]
            free += len(node.children) + 1


def tree_facts(nodes: list[Placed], width: int = 4) -> tuple[Facts, StringAutomaton]:
    """Return the facts about the nodes of a tree, and its yield."""
    facts = Facts(width)
    words: list[str] = []
    for node, place, below in nodes:
        if node.children:
            facts.add(("node", node.label), below, below + len(node.children), place, place + 1)
        elif node.label:
            facts.add(("leaf", node.label), place, place + 1, arc=len(words))
            facts.add(ANY_LEAF, place, place + 1, arc=len(words))
            words.append(node.label)
        else:
            facts.add(("leaf", ""), place, place + 1)
    return facts, StringAutomaton.from_sentence(words)


def automaton_rules(automaton: Grammar, shown: Callable[[str], str] = str) -> Decomposition:
    """Accept the derivation trees of a grammar, with their scores. An image's label counts as `shown` has it."""
    labels = map(automaton.label, range(len(automaton)))
    rules = zip(automaton.heads.tolist(), labels, automaton.children.rows(), automaton.scores.tolist(), strict=True)
    return listed_rules(rules, automaton.finals, shown)


def automaton_facts(automaton: Grammar) -> Facts:
    """Return the facts about a tree automaton. A rule applies at each place where its state is a child."""
    facts = Facts()
    facts.add(goal_relation(2), 0, 1)
    firsts = (automaton.children.offsets + 2).tolist()
    places: dict[int, list[int]] = {final: [0] for final in automaton.finals}
    for rule in range(len(automaton)):
        for place, child in enumerate(automaton.children.row(rule), firsts[rule] + rule):
            places.setdefault(child, []).append(place)
    heads = automaton.heads.tolist()
    facts.require_room(sum(len(places.get(head, ())) for head in heads))
    for rule, (head, score) in enumerate(zip(heads, automaton.scores.tolist(), strict=True)):
        label, first, stop = automaton.label(rule), firsts[rule] + rule, firsts[rule + 1] + rule
        for place in places.get(head, ()):
            if first == stop:
                facts.add(("leaf", label), place, place + 1, score=score)
            else:
                facts.add(("node", label), first, stop, place, place + 1, score=score)
    return facts
