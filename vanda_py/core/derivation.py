"""One derivation, and everything that can be read off it."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import cached_property
from itertools import accumulate
from typing import Any, NamedTuple, TypeVar

import numpy as np

from vanda_py.core import limits
from vanda_py.core.algebra import DiscontinuousAlgebra
from vanda_py.core.display import Displayed
from vanda_py.core.forest import STEP, Forest
from vanda_py.core.grammar import Rule
from vanda_py.core.readout import Origin
from vanda_py.core.terms import Image, Term, Variable, fold, rewrite
from vanda_py.core.vocabulary import ANY_WORD
from vanda_py.errors import LimitError
from vanda_py.runtime.arrays import NONE, Array, Ragged

Value = TypeVar("Value")


class _Node(NamedTuple):
    """An application of one of the user's rules."""

    rule: int
    rank: int
    word: str


class Application(NamedTuple):
    """A node of a derivation tree."""

    rule: Rule
    children: tuple[int, ...]
    """Where the children stand in `Derivation.nodes`."""
    score: float
    """That of the rule's own features."""
    word: str | None
    """What the rule's wildcard read, if it has one."""


class _Batch:
    """The steps of some derivations of one forest."""

    def __init__(self, steps: list[Array]) -> None:
        self._steps = steps
        self._strings: dict[str, list[str]] = {}

    def strings(self, origin: Origin, on: str) -> list[str]:
        if on not in self._strings:
            self._strings[on] = origin.strings(_packed(self._steps), on)
        return self._strings[on]


class Derivation(Displayed):
    """A tree of rules with its score. It is reported in the user's own rules, even after `binarize`."""

    def __init__(self, forest: Forest, steps: Array, score: float) -> None:
        self.score = score
        """The dot product of `features` with their weights."""
        self.origin, self.steps = Origin.of(forest), steps
        self._batch, self._row = _Batch([steps]), 0

    @staticmethod
    def of_one_search(forest: Forest, found: Sequence[tuple[Array, float]]) -> list[Derivation]:
        """Return a derivation for each pair of steps and score. Their strings will be spelled all at once."""
        batch, derivations = _Batch([steps for steps, _ in found]), [Derivation(forest, *each) for each in found]
        for row, derivation in enumerate(derivations):
            derivation._batch, derivation._row = batch, row
        return derivations

    @cached_property
    def _nodes(self) -> list[_Node]:
        words, arcs = self.origin.input.words, self.origin.matches["arc"][self.steps["match"]].tolist()
        nodes = [
            _Node(rule, rank, words[arc] if arc != NONE else ANY_WORD)
            for (rule, rank, _), arc in zip(self.steps.tolist(), arcs, strict=True)
        ][1:]
        return self._unbinarized(nodes) if self.origin.grammar.binarization else nodes

    def _unbinarized(self, pieces: list[_Node]) -> list[_Node]:
        assert self.origin.grammar.binarization is not None
        _, origins, slots = self.origin.grammar.binarization

        # A piece gives the (slot, subtree) pairs that it gathers; a top piece gives its own subtree.
        def gather(piece: _Node, parts: list[Any]) -> Any:
            gathered: list[tuple[int, Any]] = []
            for slot, part in zip(slots.row(piece.rule), parts, strict=True):
                gathered += part if slot == NONE else [(slot, part)]
            if origins[piece.rule] == NONE:
                return gathered
            children = [subtree for _, subtree in sorted(gathered, key=lambda pair: pair[0])]
            return _Node(int(origins[piece.rule]), len(children), piece.word), children

        nodes, pending = [], [fold(pieces, _rank, gather)]
        while pending:
            node, children = pending.pop()
            nodes.append(node)
            pending += reversed(children)
        return nodes

    def _fold(self, combine: Callable[[_Node, list[Value]], Value]) -> Value:
        return fold(self._nodes, _rank, combine)

    def value(self, on: str | None = None) -> Any:
        """Return the value in an interpretation: a `str` for strings, a `Term` for trees.

        The default is the first interpretation other than the input's.
        """
        grammar = self.origin.grammar.original
        on = on or grammar.other_than(self.origin.source)
        self._refuse_huge_value(on)
        if grammar.interpretation(on).algebra.has_string_values:
            return self._batch.strings(self.origin, on)[self._row]
        evaluate = grammar.interpretation(on).evaluate
        return self._fold(lambda node, children: evaluate(node.rule, children, node.word))

    def _refuse_huge_value(self, on: str) -> None:
        grammar = self.origin.grammar.original
        if len(grammar.nonlinear(on)[1]):
            images = grammar.interpretation(on).images

            def size(node: _Node, children: list[int]) -> int:
                own = sum(children[~symbol] if symbol < 0 else 1 for symbol in images.row(node.rule))
                if own > limits.VALUE_SYMBOLS:
                    raise LimitError(f"the value has more than {limits.VALUE_SYMBOLS:,} words and nodes")
                return own

            self._fold(size)

    @property
    def tree(self) -> Term:
        """The derivation tree, over rule labels."""
        label = self.origin.grammar.original.label
        return self._fold(lambda node, children: Term(label(node.rule), children))

    @property
    def rules(self) -> list[Rule]:
        """The rules, in preorder."""
        return [self.origin.grammar.original.rule(node.rule) for node in self._nodes]

    @cached_property
    def _children(self) -> list[tuple[int, ...]]:
        children: list[tuple[int, ...]] = [()] * len(self._nodes)

        def remember(index: int, below: list[int]) -> int:
            children[index] = tuple(below)
            return index

        fold(range(len(self._nodes)), lambda index: self._nodes[index].rank, remember)
        return children

    @property
    def nodes(self) -> list[Application]:
        """The applications of the rules, in preorder."""
        scores = self.origin.grammar.original.scores
        return [
            Application(rule, children, float(scores[node.rule]), None if node.word == ANY_WORD else node.word)
            for node, rule, children in zip(self._nodes, self.rules, self._children, strict=True)
        ]

    @cached_property
    def features(self) -> dict[str, float]:
        """The value of each feature: those of the rules, of the input and of every output product."""
        names, values = self.origin.features(steps_of([self]))
        return dict(zip(names, values[0].tolist(), strict=True))

    def alignment(
        self, source: str | None = None, target: str | None = None, *, as_read: bool = False
    ) -> list[tuple[int, int]]:
        """Return the sorted links between word positions in the yields of two interpretations.

        The defaults are the input's interpretation and that of `value`. A rule without links of
        its own links each of its source words to each of its target words. Where the input lists
        readings of a sentence, positions are the sentence's or, with `as_read`, the chosen reading's.
        """
        grammar = self.origin.grammar.original
        source = source or self.origin.source
        target = target or grammar.other_than(source)
        sources, targets = self._positions(source), self._positions(target)
        linked = list(grammar.interpretations)[:2]
        links: set[tuple[int, int]] = set()
        for node, own_sources, own_targets in zip(self._nodes, sources, targets, strict=True):
            pairs = grammar.links.row(node.rule) if {source, target} == set(linked) else []
            if source == target:
                pairs = [(place, place) for place in own_sources]
            elif not pairs:
                pairs = [(here, there) for here in own_sources for there in own_targets]
            elif source != linked[0]:
                pairs = [pair[::-1] for pair in pairs]
            for here, there in pairs:
                links.update((i, j) for i in own_sources.get(here, ()) for j in own_targets.get(there, ()))
        if self.origin.input.positions is not None and source == self.origin.source != target and not as_read:
            positions = sorted(self.origin.input.positions[arc] for arc in self.origin.arcs(self.steps).values)
            links = {(positions[i], j) for i, j in links}
        return sorted(links)

    def _positions(self, on: str) -> list[dict[int, list[int]]]:
        """For each node, where each word of its image ends up in the whole."""
        positions: list[dict[int, list[int]]] = [{} for _ in self._nodes]
        algebra = self.origin.grammar.interpretation(on).algebra
        has_no_order = not algebra.keeps_order and not isinstance(algebra, DiscontinuousAlgebra)
        as_given = has_no_order and on == self.origin.source and self.origin.input.words
        for position, (index, place) in enumerate(self._read_words(on) if as_given else self.word_origins(on)):
            positions[index].setdefault(place, []).append(position)
        return positions

    def _read_words(self, on: str) -> list[tuple[int, int]]:
        """As `word_origins`, but in the order of the input, since a graph can be written in many."""
        interpretation, origins = self.origin.grammar.interpretation(on), dict[int, tuple[int, int]]()
        for index, arcs in enumerate(self.origin.arcs(self.steps).rows()[1:]):
            symbols = interpretation.yields.row(self._nodes[index].rule)
            places = {interpretation.words.names[symbol]: at for at, symbol in enumerate(symbols) if symbol >= 0}
            origins |= {arc: (index, places.get(self.origin.input.words[arc], NONE)) for arc in arcs}
        return [origins[arc] for arc in sorted(origins)]

    def word_origins(self, on: str) -> list[tuple[int, int]]:
        """Return, for each word of the value, its node and its place in the yield of that node's image."""
        interpretation = self.origin.grammar.original.interpretation(on)
        if not interpretation.algebra.keeps_order:
            return self._traced_words(on)
        origins, pending = [], [(0, NONE)]
        while pending:
            index, place = pending.pop()
            if place != NONE:
                origins.append((index, place))
                continue
            image, children = list(enumerate(interpretation.yields.row(self._nodes[index].rule))), self._children[index]
            pending += [(children[~s], NONE) if s < 0 else (index, at) for at, s in reversed(image)]
        return origins

    def _traced_words(self, on: str) -> list[tuple[int, int]]:
        """Evaluate with each word replaced by its origin, and see where the algebra puts it."""
        interpretation = self.origin.grammar.original.interpretation(on)
        algebra = interpretation.algebra

        def evaluate(index: int, children: list[Any]) -> Any:
            rule = self._nodes[index].rule
            places = [at for at, symbol in enumerate(interpretation.yields.row(rule)) if symbol >= 0]

            # Leaves come from right to left.
            def apply(node: Image, arguments: list[Any]) -> Any:
                if isinstance(node, Variable):
                    return children[node.child]
                if arguments:
                    return None if any(each is None for each in arguments) else algebra.evaluate(node.label, arguments)
                marks = [f"{index}:{places.pop()}" for _ in algebra.words(node.label)]
                return algebra.with_words(node.label, marks[::-1])

            return rewrite(interpretation.image(rule, len(children)), apply)

        value = fold(range(len(self._nodes)), lambda index: self._nodes[index].rank, evaluate)
        return [(int(index), int(place)) for index, place in (mark.split(":") for mark in algebra.words_of(value))]

    def __repr__(self) -> str:
        return f"<Derivation {str(self.value())!r}, score {self.score:.6g}>"


def steps_of(derivations: Sequence[Derivation]) -> Ragged:
    """Pack derivations of one forest for the methods of their `origin`."""
    return _packed([derivation.steps for derivation in derivations])


def _packed(rows: list[Array]) -> Ragged:
    steps = rows[0] if len(rows) == 1 else np.frombuffer(bytearray().join(row.tobytes() for row in rows), STEP)
    return Ragged(np.array([0, *accumulate(map(len, rows))], np.int64), steps)


def _rank(node: _Node) -> int:
    return node.rank
