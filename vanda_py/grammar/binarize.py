"""Synchronous binarization, after Büchse, Koller and Vogler (2013) and Zhang et al. (2006).

Two children merge into one if, in every interpretation, they stand side by side with no other
child between them. Merging greedily binarizes every permutation that can be binarized.
"""

from __future__ import annotations

import functools
from collections.abc import Mapping, Sequence
from dataclasses import replace
from itertools import combinations, pairwise

import numpy as np

from vanda_py.core.algebra import Algebra
from vanda_py.core.grammar import Binarization, Grammar
from vanda_py.core.interpretation import Interpretation
from vanda_py.core.terms import Term, Variable, preorder
from vanda_py.core.vocabulary import ANY_WORD_ID, Vocabulary
from vanda_py.runtime.arrays import NONE, Array, Ragged

# While a rule is cut up, an image is a list of siblings in brackets: leaves, `~i` for child `i`,
# `_OPEN + symbol` and `_CLOSE`. Sequence operations are dissolved into their parents.
_OPEN, _CLOSE = 1 << 31, 1 << 32
_Tokens = list[int]
_Piece = tuple[tuple[int, int], list[_Tokens]]


def binarize(grammar: Grammar) -> Grammar:
    """Return a grammar with the same derivations, scores and values in which rules have at most two children.

    A rule that cannot be cut up, such as the permutation 2-4-1-3 or one that copies a child, stays
    as it is. Derivations are reported in the rules of `grammar`.
    """
    if grammar.binarization or grammar.max_rank <= 2:
        return grammar
    return grammar.derived("binarized", lambda: _under_weights_of(grammar, pieces_of(grammar)))


def pieces_of(grammar: Grammar, stored: Grammar | None = None) -> Grammar:
    """Return the binarized grammar under any weights. Rules are cut up once, unless the pieces were stored."""
    return grammar.derived_from_rules("pieces", lambda: _binarized(grammar) if stored is None else stored)


def _under_weights_of(grammar: Grammar, pieces: Grammar) -> Grammar:
    return pieces.with_weights(grammar.weights) if pieces.binarization else grammar


def _binarized(grammar: Grammar) -> Grammar:
    joining = {name: each.algebra.joining() for name, each in grammar.interpretations.items()}
    algebras = {name: algebra for name, algebra in joining.items() if algebra is not None}
    if len(algebras) < len(joining) or _would_change_values(grammar, algebras):
        return grammar
    wide = np.flatnonzero((grammar.children.lengths > 2) & ~grammar.glue)
    sides = [_Side(each, algebras[name]) for name, each in grammar.interpretations.items()]
    assembly = _Assembly(grammar, sides)
    columns = [map(side.tokens, side.old.images.take(wide).rows()) for side in sides]
    for number, children, *images in zip(wide.tolist(), grammar.children.take(wide).rows(), *columns, strict=True):
        if pieces := _cut(len(children), images):
            assembly.add(number, children, pieces)
    return assembly.grammar() if assembly.origins else grammar


def _would_change_values(grammar: Grammar, algebras: Mapping[str, Algebra]) -> bool:
    """Say whether the grammar uses the joining operation as an ordinary label."""
    return any(
        arity and each.algebra.is_sequence(label) != algebras[name].is_sequence(label)
        for name, each in grammar.interpretations.items()
        for label, arity in each.symbols.names
    )


class _Side:
    """Turns the images of one interpretation into tokens, and the tokens of pieces into images."""

    def __init__(self, old: Interpretation, algebra: Algebra) -> None:
        self.old, self.algebra, self.symbols = old, algebra, Vocabulary(old.symbols.names)
        self.is_sequence = [algebra.is_sequence(label) for label, _ in old.symbols.names]
        self.images: list[list[int]] = []
        self._joined = functools.cache(self._join)

    def tokens(self, image: list[int]) -> _Tokens:
        tokens: _Tokens = []
        unfinished: list[list[int]] = []
        for symbol in image:
            if symbol >= 0 and (arity := self.symbols.names[symbol][1]):
                unfinished.append([symbol, arity])
                tokens += () if self.is_sequence[symbol] else (_OPEN + symbol,)
                continue
            tokens.append(symbol)
            while unfinished and unfinished[-1][1] == 1:
                tokens += () if self.is_sequence[unfinished.pop()[0]] else (_CLOSE,)
            if unfinished:
                unfinished[-1][1] -= 1
        return tokens

    def _join(self, count: int) -> list[int]:
        term = self.algebra.join([Variable(part) for part in range(count)])
        return [
            self.symbols.add((n.label, len(n.children))) if isinstance(n, Term) else ~n.child for n in preorder(term)
        ]

    def add(self, tokens: _Tokens, pair: tuple[int, int]) -> None:
        symbols, starts = list[int](), list[int]()
        above: list[list[int]] = []
        for token in tokens:
            if token == _CLOSE:
                count, starts = len(starts), above.pop()
                label, arity = self.symbols.names[symbols[starts[-1]]]
                if count != arity:
                    symbols[starts[-1]] = self.symbols.add((self.algebra.with_arity(label, count), count))
                continue
            starts.append(len(symbols))
            symbols.append(~pair.index(~token) if token < 0 else token % _OPEN)
            if token >= _OPEN:
                above.append(starts)
                starts = []
        parts = [symbols[start:stop] for start, stop in pairwise([*starts, len(symbols)])]
        self.images.append(
            [each for symbol in self._joined(len(parts)) for each in (parts[~symbol] if symbol < 0 else (symbol,))]
        )


def _merge(image: _Tokens, pair: tuple[int, int], merged: int) -> tuple[_Tokens, _Tokens] | None:
    """Cut out the run of siblings that holds just the pair. Return the rest and the run, or None."""
    places = sorted(image.index(~child) for child in pair if ~child in image)
    if not places:
        return image, []
    start, stop, depth, lowest = places[0], places[-1] + 1, 0, 0
    for token in image[start:stop]:
        depth += _step(token)
        lowest = min(lowest, depth)
    while depth > lowest:
        depth, stop = depth + _step(image[stop]), stop + 1
    while lowest < 0:
        lowest, start = lowest + _step(image[start - 1]), start - 1
    run = image[start:stop]
    return ([*image[:start], ~merged, *image[stop:]], run) if len(_children(run)) == len(places) else None


def _step(token: int) -> int:
    return 0 if token < _OPEN else -1 if token == _CLOSE else 1


def _children(image: _Tokens) -> list[int]:
    return [~token for token in image if token < 0]


def _cut(rank: int, images: list[_Tokens]) -> list[_Piece] | None:
    """Return the pieces of a rule, innermost first, or None. Piece `i` is known as child `rank + i`."""
    for image in images:
        if len(set(children := _children(image))) < len(children) or ANY_WORD_ID in image:
            return None
    pieces: list[_Piece] = []
    remaining = list(range(rank))
    while len(remaining) > 2:
        merged = rank + len(pieces)
        # Neighbours in an image that has every child are the only pairs worth trying.
        complete = next((order for order in map(_children, images) if len(order) == len(remaining)), None)
        for pair in pairwise(complete) if complete else combinations(remaining, 2):
            cuts = [cut for image in images if (cut := _merge(image, pair, merged))]
            if len(cuts) == len(images):
                break
        else:
            return None
        pieces.append((pair, [run for _, run in cuts]))
        images = [rest for rest, _ in cuts]
        remaining = [child for child in remaining if child not in pair] + [merged]
    pieces.append(((remaining[0], remaining[1]), images))
    return pieces


class _Assembly:
    """Collects pieces as rules. Equal inner pieces of different rules share one state."""

    def __init__(self, grammar: Grammar, sides: Sequence[_Side]) -> None:
        self.source, self.sides = grammar, sides
        self.origins: list[int] = []
        self.children: list[list[int]] = []
        self.slots: list[list[int]] = []
        self.inner_states: dict[object, int] = {}

    def add(self, number: int, children: list[int], pieces: list[_Piece]) -> None:
        states, rank = list(children), len(children)
        for index, (pair, images) in enumerate(pieces, 1):
            own, slots = [states[child] for child in pair], [child if child < rank else NONE for child in pair]
            if index < len(pieces):
                key = (*own, *slots, *(tuple(~pair.index(~t) if t < 0 else t for t in image) for image in images))
                is_new = key not in self.inner_states
                states.append(self.inner_states.setdefault(key, len(self.source.states) + len(self.inner_states)))
                if not is_new:
                    continue
            self.origins.append(number if index == len(pieces) else NONE)
            self.children.append(own)
            self.slots.append(slots)
            for side, image in zip(self.sides, images, strict=True):
                side.add(image, pair)

    def grammar(self) -> Grammar:
        source, prefix = self.source, "_part"
        while any(name.startswith(prefix) for name in (*source.states.names, *source.label_names.names)):
            prefix += "_"
        names = [f"{prefix}{number}" for number in range(1, len(self.inner_states) + 1)]
        kept = np.delete(np.arange(len(source)), [origin for origin in self.origins if origin != NONE])
        origins = np.append(kept, self.origins).astype(np.int32)
        is_inner, children = origins == NONE, source.children.take(kept)

        def column(values: Array, first_inner: int) -> Array:
            result: Array = values[origins]
            result[is_inner] = first_inner + np.arange(len(names))
            return result

        def rows(old: Ragged, numbers: Array) -> Ragged:
            return Ragged(np.append(old.offsets, old.offsets[-1]), old.values).take(numbers % (len(source) + 1))

        return replace(
            source,
            states=Vocabulary([*source.states.names, *names]),
            heads=column(source.heads, len(source.states)),
            children=Ragged.stack([children, Ragged.from_rows(self.children)]),
            label_names=Vocabulary([*source.label_names.names, *names]),
            labels=column(source.labels, len(source.label_names)),
            glue=source.glue[origins] & ~is_inner,
            features=rows(source.features, origins),
            links=rows(source.links, np.append(kept, [NONE] * len(self.origins))),
            interpretations={
                name: Interpretation(
                    side.algebra,
                    side.symbols,
                    Ragged.stack([side.old.images.take(kept), Ragged.from_rows(side.images)]),
                )
                for name, side in zip(source.interpretations, self.sides, strict=True)
            },
            binarization=Binarization(
                source,
                origins,
                Ragged.stack(
                    [Ragged(children.offsets, children.positions.astype(np.int32)), Ragged.from_rows(self.slots)]
                ),
            ),
        )
