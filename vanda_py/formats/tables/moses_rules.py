"""The lines of Moses' hierarchical rule tables.

yu [X][X] you [X][X] [X] ||| have [X][X] with [X][X] [X] ||| 0.6 0.2 ||| 1-3 3-1
"""

from __future__ import annotations

import re
from collections.abc import Mapping

import numpy as np

from vanda_py.core.grammar import FEATURE
from vanda_py.formats.files import parse_numbers
from vanda_py.formats.tables.dialects import Dialect
from vanda_py.formats.tables.glue import PHRASE
from vanda_py.formats.tables.hiero import Table
from vanda_py.formats.tables.rule_lines import LineReader, read_links, split_fields
from vanda_py.formats.tokens import TokenBlock
from vanda_py.runtime.arrays import NONE, Array, Ragged

LABEL = re.compile(r"\[([^\[\]]+)\]")
CHILD = re.compile(r"\[([^\[\]]+)\]\[([^\[\]]+)\]")
LOWEST_SCORE = -100.0
_FIELDS = 7
_UNLABELLED = -2


class MosesReader(LineReader):
    """A state is a target label. Source labels other than X would need a parsed input."""

    def __init__(self, dialect: Dialect, weights: Mapping[str, float]) -> None:
        super().__init__(dialect)
        self.weights = weights

    def read(self, block: TokenBlock, table: str) -> Table:
        source, target, scores, links, _, sparse, _ = split_fields(block, _FIELDS)
        heads = self._heads(block, source, target)
        source, target = (side.where(side.positions < side.lengths[side.owners] - 1) for side in (source, target))
        (words, states), (target_words, target_states) = (
            self._side(block, side, index) for index, side in enumerate((source, target))
        )
        children = Ragged(source.offsets, states).where(states != NONE)
        words[states != NONE] = ~children.positions

        pairs = read_links(block, links, source.lengths, target.lengths)
        here, there = (
            side.offsets[pairs.owners] + pairs.values[name] for side, name in ((source, "source"), (target, "target"))
        )
        block.refuse(states[here] != target_states[there], "a link joins a nonterminal to something else", pairs.owners)
        is_child = states[here] != NONE
        for side, own, linked in ((source, states, here), (target, target_states, there)):
            wrong = np.bincount(linked[is_child], minlength=len(own)) != (own != NONE)
            block.refuse(wrong, "each nonterminal needs exactly one link in the fourth field", side.owners)
        target_words[there[is_child]] = words[here[is_child]]
        features = self._scores(block, scores, table).beside(self._sparse(block, sparse, table))
        sides = Ragged(source.offsets, words), Ragged(target.offsets, target_words)
        return Table(heads, block.line_numbers, children, *sides, features, pairs.where(~is_child))

    def _heads(self, block: TokenBlock, source: Ragged, target: Ragged) -> Array:
        def state(text: str) -> int:
            match = LABEL.fullmatch(text)
            return self.states.add(match[1]) if match else NONE

        reason = "each side must end in its label, such as [X]"
        block.refuse((source.lengths == 0) | (target.lengths == 0), reason)
        own, heads = (block.convert(side.values[side.offsets[1:] - 1], state) for side in (source, target))
        block.refuse((own != NONE) & (source.lengths == 1), "this is no rule of Moses; use --dialect cdec or joshua")
        block.refuse((own == NONE) | (heads == NONE), reason)
        block.refuse(own != self.states.add(PHRASE), f"a source label other than [{PHRASE}] needs a parsed input")
        return heads

    def _side(self, block: TokenBlock, side: Ragged, index: int) -> tuple[Array, Array]:
        """Return each token's symbol if it is a word, and its state if it is a child."""

        def classify(text: str) -> tuple[int, int]:
            if match := CHILD.fullmatch(text):
                return NONE, self.states.add(match[2]) if match[1] == PHRASE else _UNLABELLED
            return (self.symbols[index].add((text, 0)), NONE) if "|" not in text else (NONE, NONE)

        tokens = block.convert(side.values, classify, np.dtype((np.int32, 2)))
        block.refuse(
            tokens[:, 1] == _UNLABELLED, f"a source label other than [{PHRASE}] needs a parsed input", side.owners
        )
        block.refuse(
            (tokens == NONE).all(axis=1), "| separates factors, which are not supported; write &#124;", side.owners
        )
        return tokens[:, 0].copy(), tokens[:, 1].copy()

    def _scores(self, block: TokenBlock, field: Ragged, table: str) -> Ragged:
        texts, indices = block.distinct(field.values)
        probabilities = parse_numbers(texts)
        block.refuse(
            ~(probabilities >= 0)[indices], "a score must be a probability, not a logarithm or name", field.owners
        )
        weighted = sum(bool(re.fullmatch(rf"{re.escape(table)}(_[0-9]+)?", name)) for name in self.weights)
        count = weighted or int(field.lengths[0])
        block.refuse(field.lengths != count, f"expected {count} scores" + f", as {table} has weights" * bool(weighted))
        names = np.array(
            [self.features.add(self.dialect.column(table, index, count)) for index in range(count)], np.int32
        )
        features = np.empty(len(indices), FEATURE)
        with np.errstate(divide="ignore"):
            features["name"], features["value"] = (
                np.tile(names, field.size),
                np.log(probabilities).clip(LOWEST_SCORE)[indices],
            )
        return Ragged(field.offsets, features)

    def _sparse(self, block: TokenBlock, field: Ragged, table: str) -> Ragged:
        reason = "the sixth field must hold pairs of a name and a number"
        block.refuse(field.lengths % 2 == 1, reason)
        texts, indices = block.distinct(field.values[1::2])
        features = Ragged(field.offsets // 2, np.empty(len(indices), FEATURE))
        features.values["name"] = block.convert(field.values[::2], lambda name: self.features.add(f"{table}_{name}"))
        features.values["value"] = parse_numbers(texts)[indices]
        block.refuse(np.isnan(features.values["value"]), reason, features.owners)
        return features
