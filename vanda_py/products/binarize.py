"""Synchronous binarization, after Büchse, Koller and Vogler (2013) and Zhang et al. (2006).

Two children merge into one if, in every interpretation, they stand side by side with no other
child between them. Merging greedily binarizes every permutation that can be binarized.
"""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import replace
from itertools import combinations, pairwise

import numpy as np

from vanda_py.core.algebra import Algebra
from vanda_py.core.arrays import NONE, Ragged
from vanda_py.core.grammar import Binarization, Grammar, Rule
from vanda_py.core.interpretation import WILDCARD
from vanda_py.core.terms import Image, Term, Variable, preorder, rewrite, variables

# While a rule is cut up, this label marks a sequence of any length.
_SEQUENCE = "\n\n"

_Piece = tuple[tuple[int, int], dict[str, Image]]


def binarize(grammar: Grammar) -> Grammar:
    """Return a grammar with the same derivations, scores and values in which rules have at most two children.

    A rule that cannot be cut up, such as the permutation 2-4-1-3 or one that copies a child, stays
    as it is. Derivations are reported in the rules of `grammar`.
    """
    if grammar.binarization or grammar.max_rank <= 2:
        return grammar
    joining = {name: each.algebra.joining() for name, each in grammar.interpretations.items()}
    algebras = {name: algebra for name, algebra in joining.items() if algebra is not None}
    if len(algebras) < len(joining) or _would_change_values(grammar, algebras):
        return grammar
    assembly = _Assembly(grammar, algebras)
    for number in np.flatnonzero((grammar.children.lengths > 2) & ~grammar.glue).tolist():
        rule = grammar.rule(number)
        if pieces := _cut(rule, algebras):
            assembly.add(number, rule, pieces)
    return assembly.grammar() if assembly.rules else grammar


def _would_change_values(grammar: Grammar, algebras: Mapping[str, Algebra]) -> bool:
    """Say whether the grammar uses the joining operation as an ordinary label."""
    return any(
        arity and each.algebra.is_sequence(label) != algebras[name].is_sequence(label)
        for name, each in grammar.interpretations.items()
        for label, arity in each.symbols.names
    )


def _flattened(image: Image, algebra: Algebra) -> Image:
    """Dissolve sequence operations into their parents, under one sequence at the top."""

    def flatten(node: Image, parts: list[list[Image]]) -> list[Image]:
        if isinstance(node, Variable) or not parts:
            return [node]
        children = [child for part in parts for child in part]
        return children if algebra.is_sequence(node.label) else [Term(node.label, children)]

    return Term(_SEQUENCE, rewrite(image, flatten))


def _merge(image: Image, pair: tuple[int, int], merged: int) -> tuple[Image, Image] | None:
    """Cut out the run of siblings that holds just the pair. Return the rest and the run, or None."""
    present = {child for child in variables(image) if child in pair}
    run: list[Image] = []

    def cut(node: Image, parts: list[tuple[Image, set[int]]]) -> tuple[Image, set[int]]:
        if isinstance(node, Variable):
            return node, {node.child}
        children, below = [part[0] for part in parts], set[int]().union(*(part[1] for part in parts))
        holders = [index for index, part in enumerate(parts) if part[1] & present]
        if holders and not run:
            first, stop = holders[0], holders[-1] + 1
            if set[int]().union(*(part[1] for part in parts[first:stop])) == present:
                run.extend(children[first:stop])
                children[first:stop] = [Variable(merged)]
        return Term(node.label, children), below

    rest = rewrite(image, cut)[0]
    return (rest, Term(_SEQUENCE, run)) if run or not present else None


def _cut(rule: Rule, algebras: Mapping[str, Algebra]) -> list[_Piece] | None:
    """Return the pieces of a rule, innermost first, or None. Piece `i` is known as child `rank + i`."""
    images = {name: _flattened(image, algebras[name]) for name, image in rule.images.items()}
    for image in images.values():
        if len(set(variables(image))) < len(variables(image)) or WILDCARD in preorder(image):
            return None
    pieces: list[_Piece] = []
    remaining = list(range(len(rule.children)))
    while len(remaining) > 2:
        merged = len(rule.children) + len(pieces)
        # Neighbours in an image that has every child are the only pairs worth trying.
        complete = next((order for order in map(variables, images.values()) if len(order) == len(remaining)), None)
        for pair in pairwise(complete) if complete else combinations(remaining, 2):
            cuts = {name: cut for name, image in images.items() if (cut := _merge(image, pair, merged))}
            if len(cuts) == len(images):
                break
        else:
            return None
        pieces.append((pair, {name: run for name, (_, run) in cuts.items()}))
        images = {name: rest for name, (rest, _) in cuts.items()}
        remaining = [child for child in remaining if child not in pair] + [merged]
    pieces.append(((remaining[0], remaining[1]), images))
    return pieces


class _Assembly:
    """Collects pieces as rules. Equal inner pieces of different rules share one state."""

    def __init__(self, grammar: Grammar, algebras: Mapping[str, Algebra]) -> None:
        self.source, self.algebras = grammar, algebras
        self.rules: list[Rule] = []
        self.origins: list[int] = []
        self.slots: list[list[int]] = []
        self.inner_states: dict[object, str] = {}
        self.prefix = "_part"
        while any(name.startswith(self.prefix) for name in (*grammar.states.names, *grammar.label_names.names)):
            self.prefix += "_"

    def _image(self, name: str, flat: Image, pair: tuple[int, int]) -> Image:
        def restore(node: Image, children: list[Image]) -> Image:
            if isinstance(node, Variable):
                return Variable(pair.index(node.child))
            return self.algebras[name].join(children) if node.label == _SEQUENCE else Term(node.label, children)

        return rewrite(flat, restore)

    def add(self, number: int, rule: Rule, pieces: list[_Piece]) -> None:
        states, rank = list(rule.children), len(rule.children)
        for index, (pair, flat_images) in enumerate(pieces, 1):
            images = {name: self._image(name, flat, pair) for name, flat in flat_images.items()}
            children = tuple(states[child] for child in pair)
            slots = [child if child < rank else NONE for child in pair]
            if index == len(pieces):
                self._append(Rule(rule.head, rule.label, children, images, rule.features), number, slots)
                break
            key = (children, *slots, *images.values())
            if key not in self.inner_states:
                state = self.inner_states[key] = f"{self.prefix}{len(self.inner_states) + 1}"
                self._append(Rule(state, state, children, images), NONE, slots)
            states.append(self.inner_states[key])

    def _append(self, rule: Rule, origin: int, slots: list[int]) -> None:
        self.rules.append(rule)
        self.origins.append(origin)
        self.slots.append(slots)

    def grammar(self) -> Grammar:
        source = self.source
        kept = np.setdiff1d(np.arange(len(source)), self.origins)
        base = source.select(kept)
        joining = {name: replace(each, algebra=self.algebras[name]) for name, each in base.interpretations.items()}
        own_slots = Ragged(base.children.offsets, base.children.positions.astype(np.int32))
        binarization = Binarization(
            source,
            np.concatenate([kept, self.origins]).astype(np.int32),
            Ragged.stack([own_slots, Ragged.from_rows(self.slots)]),
        )
        return replace(replace(base, interpretations=joining).extended(self.rules), binarization=binarization)
