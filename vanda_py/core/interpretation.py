"""An interpretation is a tree homomorphism into an algebra (Koller and Kuhlmann 2011)."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, TypeVar

import numpy as np

from vanda_py.core.algebra import Algebra, DiscontinuousAlgebra, PartialAlgebra
from vanda_py.core.terms import Image, Term, Variable, rewrite
from vanda_py.core.vocabulary import ANY_WORD, ANY_WORD_ID, Vocabulary
from vanda_py.runtime.arrays import Array, Ragged

Value = TypeVar("Value")

WILDCARD = Term("\n")
"""In an image: any one input word. No file can spell it, since no label spans lines."""


_BAD_CHILD = 1 << 30


def new_symbols() -> Vocabulary[tuple[str, int]]:
    """Return an empty signature of (label, arity) pairs. The wildcard always has number 0."""
    return Vocabulary([(WILDCARD.label, 0)])


def strictly(apply: Callable[[str, list[Any]], Any]) -> Callable[[str, list[Any]], Any]:
    """Return operations whose result is None wherever an argument is."""
    return lambda label, arguments: None if any(each is None for each in arguments) else apply(label, arguments)


@dataclass(frozen=True, eq=False)
class Interpretation:
    """The image of every rule of a grammar, and the algebra that evaluates them.

    In `images` and `yields`, a negative number `~i` stands for child `i`.
    """

    algebra: Algebra
    symbols: Vocabulary[tuple[str, int]]
    images: Ragged
    """The symbols of each rule's image, in preorder."""
    stored_yields: Ragged | None = None
    """The yields, where a file has them ready."""

    def extended(self, images: Sequence[Image]) -> Interpretation:
        """Return this interpretation with the images of further rules."""
        symbols = Vocabulary(self.symbols.names)
        rows = []
        for image in images:
            row, pending = [], [image]
            while pending:
                node = pending.pop()
                if isinstance(node, Term):
                    symbol = node.label, len(node.children)
                    row.append(symbols.ids.get(symbol) or symbols.add(symbol))
                    pending += node.children[::-1]
                else:
                    row.append(~node.child if 0 <= node.child < _BAD_CHILD else ~_BAD_CHILD)
            rows.append(row)
        return Interpretation(self.algebra, symbols, Ragged.stack([self.images, Ragged.from_rows(rows)]))

    def select(self, rules: Array) -> Interpretation:
        """Return this interpretation for the given rules only, with just the symbols that they use."""
        return Interpretation.stack([Interpretation(self.algebra, self.symbols, self.images.take(rules))])

    @staticmethod
    def stack(parts: Sequence[Interpretation]) -> Interpretation:
        """Put the images of several interpretations over one algebra after one another."""
        symbols, images = new_symbols(), []
        for part in parts:
            values, numbers = part.images.values, np.zeros(len(part.symbols), np.int32)
            numbers[np.maximum(values, 0)] = True
            used = np.flatnonzero(numbers)
            numbers[used] = [symbols.add(part.symbols.names[symbol]) for symbol in used.tolist()]
            images.append(Ragged(part.images.offsets, np.where(values < 0, values, numbers[np.maximum(values, 0)])))
        return Interpretation(parts[0].algebra, symbols, Ragged.stack(images))

    def fold(
        self, rule: int, apply: Callable[[str, list[Value]], Value], children: Sequence[Value], word: str
    ) -> Value:
        """Compute bottom-up over a rule's image, whose leaves come from right to left. `word` is the wildcard's."""
        symbols = self.symbols.names
        stack: list[Value] = []
        for symbol in reversed(self.images.row(rule)):
            if symbol < 0:
                stack.append(children[~symbol])
                continue
            label, arity = symbols[symbol]
            if arity:
                stack[-arity:] = [apply(label, stack[: -arity - 1 : -1])]
            else:
                stack.append(apply(label if symbol != ANY_WORD_ID else word, []))
        return stack[0]

    def image(self, rule: int, rank: int) -> Image:
        """Return the image of a rule as a term."""
        children: list[Image] = [Variable(child) for child in range(rank)]
        return self.fold(rule, Term, children, WILDCARD.label)

    def evaluate(self, rule: int, children: Sequence[Any], word: str) -> Any:
        """Return a rule's value, given its children's values and the word that its wildcard matched."""
        apply = self.algebra.evaluate
        return self.fold(rule, strictly(apply) if isinstance(self.algebra, PartialAlgebra) else apply, children, word)

    @cached_property
    def _spellings(self) -> tuple[Vocabulary[str], Ragged]:
        words = Vocabulary([ANY_WORD])
        rows = [[ANY_WORD_ID]] + [
            [] if arity else [words.add(word) for word in self.algebra.words(label)]
            for label, arity in self.symbols.names[1:]
        ]
        return words, Ragged.from_rows(rows)

    @property
    def words(self) -> Vocabulary[str]:
        """The words of the yields."""
        return self._spellings[0]

    @cached_property
    def yields(self) -> Ragged:
        """The words and children of each rule's image, left to right."""
        if self.stored_yields:
            return self.stored_yields
        spellings = self._spellings[1]
        children = np.arange(self.images.values.min(initial=0), 0, dtype=np.int32)
        # A child `~i` indexes from the end, where it finds itself.
        table = Ragged.stack([spellings, Ragged(np.arange(len(children) + 1), children)])
        return self.images.substitute(table)

    def nonlinear(self, ranks: Array) -> tuple[Array, Array]:
        """Say for each rule whether its image omits a child, and whether it repeats one."""
        mentioned = self.images.where(self.images.values < 0)
        pairs = mentioned.owners.astype(np.int64) << 32 | ~mentioned.values
        repeats = _repeats(pairs, len(ranks))
        deleting = mentioned.lengths - repeats < ranks
        if isinstance(self.algebra, DiscontinuousAlgebra) and repeats.any():
            # Different components of a child are no copies. In preorder, a projection stands just before its child.
            picked = np.array([self.algebra.component(label) or 0 for label, _ in self.symbols.names])
            before = np.roll(self.images.values, 1)[self.images.values < 0]
            repeats = _repeats(pairs | picked[np.maximum(before, 0)] << 16, len(ranks))
        return deleting, repeats > 0

    @cached_property
    def outlines(self) -> Ragged:
        """Like `yields`, but two derivations that spell the same outline have the same value.

        Operations that leave a trace in the value appear as brackets, numbered after the words. If the
        algebra `has_outlines`, the converse holds too.
        """
        if all(self.algebra.is_sequence(label) for label, arity in self.symbols.names if arity):
            return self.yields
        tokens: Vocabulary[str | tuple[str, bool]] = Vocabulary(self.words.names)

        shown = self.algebra.shown

        def outline(node: Image, parts: list[list[int]]) -> list[int]:
            if isinstance(node, Variable):
                return [~node.child]
            if not parts:
                return [ANY_WORD_ID if node == WILDCARD else tokens.add(shown(node.label) or ("", False))]
            inside = [token for part in parts for token in part]
            if self.algebra.is_sequence(node.label):
                return inside
            return [tokens.add((shown(node.label), True)), *inside, tokens.add((")", False))]

        rank = -int(self.images.values.min(initial=0))
        return Ragged.from_rows([rewrite(self.image(r, rank), outline) for r in range(self.images.size)])


def _repeats(keys: Array, rules: int) -> Array:
    """Count for each rule, whose number is the upper half of its keys, how many of them are surplus copies."""
    keys = np.sort(keys)
    return np.bincount(keys[1:][keys[1:] == keys[:-1]] >> 32, minlength=rules)
