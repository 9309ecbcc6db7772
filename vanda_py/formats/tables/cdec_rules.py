"""The lines of the rule tables of cdec and Joshua.

[X] ||| yu [X,1] you [X,2] ||| have [X,2] with [X,1] ||| Cost=0.5 ||| 0-2 2-0
"""

from __future__ import annotations

import re

import numpy as np

from vanda_py.core.grammar import FEATURE
from vanda_py.core.vocabulary import Vocabulary
from vanda_py.formats.files import parse_numbers
from vanda_py.formats.tables.hiero import Table
from vanda_py.formats.tables.rule_lines import SEPARATOR, LineReader, read_links, split_fields
from vanda_py.formats.tokens import TokenBlock
from vanda_py.runtime.arrays import NONE, Array, Ragged

_FIELDS = 6
HEAD = re.compile(r"\[([^\[\],]+)\]")
SOURCE_CHILD = re.compile(r"\[([^\[\],]+)(?:,([0-9]{1,9}))?\]")
TARGET_CHILD = re.compile(r"\[(?:([^\[\],]+),)?([1-9][0-9]{0,8})\]")
# A separator that touches a word, or a nonterminal as Moses writes it.
SUSPECT = re.compile(r"^\|\|\|[^|]|[^|]\|\|\|$|^\[[A-Z][^\[\]]*\]\[[A-Z][^\[\]]*\]$")
_MOSES = "this looks like a rule of Moses; use --dialect moses"

# A token of either side: a word has only `word`; a child has `state`, `index` or both.
_TOKEN = np.dtype([("word", np.int32), ("state", np.int32), ("index", np.int32)])


class CdecReader(LineReader):
    """Joshua differs in its bare numbers, and takes every token in brackets for a nonterminal."""

    def read(self, block: TokenBlock, table: str) -> Table:
        head, source, target, features, links, separators = split_fields(block, _FIELDS)
        heads = block.convert(block.lines.values[block.lines.offsets[:-1]], self._head)
        wrong = (heads == NONE) | (head.lengths != 1)
        if wrong.any():
            line = int(wrong.argmax())
            is_moses = head.lengths[line] > 1 and HEAD.fullmatch(block.words(line)[head.lengths[line] - 1])
            block.fail(line, _MOSES if is_moses else "a rule must begin with one label in brackets, such as [X]")
        block.refuse(separators.lengths >= _FIELDS, f"a rule has at most {_FIELDS} fields")
        children, sources = self._read_source(block, source)
        targets = self._read_target(block, target, children)
        return Table(
            heads,
            block.line_numbers,
            children,
            sources,
            targets,
            self._read_features(block, features, table),
            read_links(block, links, source.lengths, target.lengths),
        )

    def _head(self, text: str) -> int:
        match = HEAD.fullmatch(text)
        return self.states.add(match[1]) if match else NONE

    def _tokens(
        self, block: TokenBlock, side: Ragged, child: re.Pattern[str], symbols: Vocabulary[tuple[str, int]]
    ) -> tuple[Array, Array, Ragged]:
        """Return a side's symbols, the positions of the children among them, and the children's tokens."""

        def classify(text: str) -> tuple[int, int, int]:
            if match := child.fullmatch(text):
                return NONE, self.states.add(match[1]) if match[1] else NONE, int(match[2] or NONE)
            return symbols.add((text, 0)), NONE, NONE

        texts, indices = block.distinct(side.values)
        suspects = np.array([bool(SUSPECT.search(text)) for text in texts], bool)
        if suspects.any():
            first = int(suspects[indices].argmax())
            glued = SEPARATOR in texts[indices[first]]
            block.fail(int(side.owners[first]), "||| needs a blank on each side" if glued else _MOSES)
        tokens = np.fromiter(map(classify, texts), _TOKEN, len(texts))
        words = tokens["word"][indices]
        places = np.flatnonzero(words == NONE)
        return words, places, Ragged(np.searchsorted(places, side.offsets), tokens[indices[places]])

    def _read_source(self, block: TokenBlock, side: Ragged) -> tuple[Ragged, Ragged]:
        symbols, places, children = self._tokens(block, side, SOURCE_CHILD, self.symbols[0])
        positions, given = children.positions, children.values["index"]
        reason = "the nonterminals of the source side must be numbered 1, 2, ... from the left"
        block.refuse((given != NONE) & (given != positions + 1), reason, children.owners)
        symbols[places] = ~positions
        return Ragged(children.offsets, children.values["state"].copy()), Ragged(side.offsets, symbols)

    def _read_target(self, block: TokenBlock, side: Ragged, children: Ragged) -> Ragged:
        pattern = SOURCE_CHILD if self.dialect.reserved else TARGET_CHILD
        symbols, places, uses = self._tokens(block, side, pattern, self.symbols[1])
        reason = (
            "the target side must use each nonterminal of the source side once, as "
            + "[1] or " * (pattern is TARGET_CHILD)
            + "[X,1]"
        )
        block.refuse(uses.lengths != children.lengths, reason)
        lines, index, state = uses.owners, uses.values["index"] - 1, uses.values["state"]
        block.refuse((index < 0) | (index >= children.lengths[lines]), reason, lines)
        slots = children.offsets[lines] + index
        block.refuse(np.bincount(slots, minlength=len(slots)) != 1, reason, lines)
        reason = "a nonterminal has different labels on the two sides"
        block.refuse((state != NONE) & (state != children.values[slots]), reason, lines)
        symbols[places] = ~index
        return Ragged(side.offsets, symbols)

    def _feature_table(self, texts: list[str]) -> Array:
        """Parse `name=value`, or a bare value, whose name is NONE."""
        cuts = [text.find("=") + 1 for text in texts]
        names = [text[:cut] for text, cut in zip(texts, cuts, strict=True)]
        ids = {name: self.features.add(name[:-1]) if name else NONE for name in dict.fromkeys(names)}
        table = np.empty(len(texts), FEATURE)
        table["name"] = np.fromiter(map(ids.get, names), np.int32, len(names))
        table["value"] = parse_numbers([text[cut:] if cut != 1 else "" for text, cut in zip(texts, cuts, strict=True)])
        return table

    def _read_features(self, block: TokenBlock, field: Ragged, table: str) -> Ragged:
        texts, indices = block.distinct(field.values)
        entries = Ragged(field.offsets, indices)
        if ";" in "".join(texts):
            pieces: Vocabulary[str] = Vocabulary()
            rows = [[pieces.add(piece) for piece in text.split(";") if piece] for text in texts]
            texts, entries = pieces.names, entries.substitute(Ragged.from_rows(rows))
        parsed = self._feature_table(texts)
        wrong, lines = np.isnan(parsed["value"])[entries.values], entries.owners
        if wrong.any():
            text = texts[entries.values[wrong.argmax()]]
            block.refuse(wrong, f"{text!r} is neither a finite number nor name=number", lines)
        values = parsed.take(entries.values)
        bare = np.flatnonzero(values["name"] == NONE)
        if len(bare):
            positions = entries.positions[bare]
            if self.dialect.has_costs:
                positions, values["value"][bare] = (
                    entries.where(values["name"] == NONE).positions,
                    0 - values["value"][bare],
                )
            names = np.zeros(positions.max() + 1, np.int32)
            for position in np.flatnonzero(np.bincount(positions)):
                names[position] = self.features.add(f"{table}_{position}")
            values["name"][bare] = names[positions]
        features, keys = Ragged(entries.offsets, values), lines.astype(np.int64) << 32 | values["name"]
        if (np.diff(np.sort(keys)) == 0).any():
            # As in cdec, the last of two values for one name counts.
            keep = np.zeros(len(keys), bool)
            keep[~np.unique(keys[::-1], return_index=True)[1]] = True
            return features.where(keep)
        return features
