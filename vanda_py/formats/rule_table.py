"""Synchronous context-free rule tables in cdec's format.

[X] ||| yu [X,1] you [X,2] ||| have [2] with [1] ||| Cost=0.5 ||| 0-2 2-0
"""

from __future__ import annotations

import re
from collections.abc import Iterable, Mapping

import numpy as np

from vanda_py.core.arrays import NONE, Array, Ragged, offsets_of, ranges
from vanda_py.core.errors import warn
from vanda_py.core.grammar import FEATURE, LINK, Grammar
from vanda_py.core.interpretation import new_symbols
from vanda_py.core.vocabulary import Vocabulary
from vanda_py.formats import corpus
from vanda_py.formats.hiero import GOAL, Table
from vanda_py.formats.text import PathLike, parse_numbers
from vanda_py.formats.tokens import TokenBlock, read_tokens

SEPARATOR = "|||"
_FIELDS = 6
HEAD = re.compile(r"\[([^\[\],]+)\]")
SOURCE_CHILD = re.compile(r"\[([^\[\],]+)(?:,([0-9]{1,9}))?\]")
TARGET_CHILD = re.compile(r"\[(?:([^\[\],]+),)?([1-9][0-9]{0,8})\]")
# A separator that touches a word, or a nonterminal as Moses writes it.
SUSPECT = re.compile(r"^\|\|\|[^|]|[^|]\|\|\|$|^\[[A-Z][^\[\]]*\]\[[A-Z][^\[\]]*\]$")
_MOSES = "this looks like a rule of Moses; only cdec's format is read"

# A token of either side: a word has only `word`; a child has `state`, `index` or both.
_TOKEN = np.dtype([("word", np.int32), ("state", np.int32), ("index", np.int32)])


def read_rule_tables(
    paths: Iterable[PathLike],
    weights: Mapping[str, float] | None = None,
    *,
    glue: bool = True,
    pass_through: bool = True,
) -> Grammar:
    """Read tables as one grammar with the interpretations `source` and `target` and the final state S.

    The rule on line n gets the label `rn`; each further table counts on from the last rule before it.
    """
    reader, lines_before = _Reader(), 0
    nothing = Ragged.from_rows([])
    parts = [
        Table(
            nothing.values,
            nothing.values,
            nothing,
            nothing,
            nothing,
            Ragged.from_rows([], FEATURE),
            Ragged.from_rows([], LINK),
        )
    ]
    for path in paths:
        parts_before = len(parts)
        for block in read_tokens(path):
            rules = reader.read(block)
            parts.append(rules._replace(numbers=(rules.numbers + lines_before).astype(np.int32)))
        if len(parts) == parts_before:
            warn(f"{path} has no rules")
        lines_before = int(parts[-1].numbers.max(initial=0))
    heads, numbers, *columns = zip(*parts, strict=True)
    del parts
    table = Table(np.concatenate(heads), np.concatenate(numbers), *(Ragged.stack(columns.pop(0)) for _ in range(5)))
    symbols = reader.source_symbols, reader.target_symbols
    return table.grammar(reader.states, reader.features, symbols, weights or {}, glue, pass_through)


def _split_fields(block: TokenBlock) -> list[Ragged]:
    lines = block.lines
    separators = np.flatnonzero(lines.values == (block.types.index(SEPARATOR) if SEPARATOR in block.types else NONE))
    firsts = np.searchsorted(separators, lines.offsets)
    counts, line_stops = np.diff(firsts), lines.offsets[1:]
    if counts.min() < 2:
        line = int((counts < 2).argmax())
        hint = "; a grammar in Alto's format must be named *.irtg" * (block.words(line)[0] == "interpretation")
        block.fail(line, f"expected '[X] ||| source ||| target', with blanks around each |||{hint}")
    fields, starts = [], lines.offsets[:-1]
    for field in range(_FIELDS - 1):
        stops = np.where(field < counts, separators[np.minimum(firsts[:-1] + field, len(separators) - 1)], line_stops)
        lengths = np.maximum(stops - starts, 0)
        fields.append(Ragged(offsets_of(lengths), lines.values[ranges(starts, lengths)]))
        starts = stops + 1
    return [*fields, Ragged(firsts, separators)]


def _positions(rows: Ragged) -> Array:
    """Return each value's position in its row."""
    return ranges(np.zeros(rows.size, np.int64), rows.lengths)


class _Reader:
    def __init__(self) -> None:
        self.states = Vocabulary([GOAL])
        self.features: Vocabulary[str] = Vocabulary()
        self.source_symbols, self.target_symbols = new_symbols(), new_symbols()

    def read(self, block: TokenBlock) -> Table:
        head, source, target, features, links, separators = _split_fields(block)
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
            self._read_features(block, features),
            _read_links(block, links, source.lengths, target.lengths),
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
        symbols, places, children = self._tokens(block, side, SOURCE_CHILD, self.source_symbols)
        positions, given = _positions(children), children.values["index"]
        reason = "the nonterminals of the source side must be numbered 1, 2, ... from the left"
        block.refuse((given != NONE) & (given != positions + 1), reason, children.owners)
        symbols[places] = ~positions
        return Ragged(children.offsets, children.values["state"].copy()), Ragged(side.offsets, symbols)

    def _read_target(self, block: TokenBlock, side: Ragged, children: Ragged) -> Ragged:
        symbols, places, uses = self._tokens(block, side, TARGET_CHILD, self.target_symbols)
        reason = "the target side must use each nonterminal of the source side once, as [1] or [X,1]"
        block.refuse(uses.lengths != children.lengths, reason)
        lines, index, state = uses.owners, uses.values["index"] - 1, uses.values["state"]
        block.refuse(index >= children.lengths[lines], reason, lines)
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

    def _read_features(self, block: TokenBlock, field: Ragged) -> Ragged:
        texts, indices = block.distinct(field.values)
        entries = Ragged(field.offsets, indices)
        if ";" in "".join(texts):
            pieces: Vocabulary[str] = Vocabulary()
            rows = [[pieces.add(piece) for piece in text.split(";") if piece] for text in texts]
            texts, entries = pieces.names, entries.substitute(Ragged.from_rows(rows))
        table = self._feature_table(texts)
        wrong, lines = np.isnan(table["value"])[entries.values], entries.owners
        if wrong.any():
            text = texts[entries.values[wrong.argmax()]]
            block.refuse(wrong, f"{text!r} is neither a finite number nor name=number", lines)
        values = table.take(entries.values)
        bare = np.flatnonzero(values["name"] == NONE)
        if len(bare):
            positions = _positions(entries)[bare]
            names = np.zeros(positions.max() + 1, np.int32)
            for position in np.flatnonzero(np.bincount(positions)):
                names[position] = self.features.add(f"PhraseModel_{position}")
            values["name"][bare] = names[positions]
        features, keys = Ragged(entries.offsets, values), lines.astype(np.int64) << 32 | values["name"]
        if (np.diff(np.sort(keys)) == 0).any():
            # As in cdec, the last of two values for one name counts.
            keep = np.zeros(len(keys), bool)
            keep[~np.unique(keys[::-1], return_index=True)[1]] = True
            return features.where(keep)
        return features


def _read_links(block: TokenBlock, field: Ragged, source_lengths: Array, target_lengths: Array) -> Ragged:
    def parse(text: str) -> tuple[int, int]:
        match = corpus.LINK.fullmatch(text)
        return (int(match[1]), int(match[2])) if match else (NONE, NONE)

    links, lines = block.convert(field.values, parse, LINK), field.owners
    block.refuse(links["source"] == NONE, "the fifth field must hold links such as 0-1", lines)
    outside = (links["source"] >= source_lengths[lines]) | (links["target"] >= target_lengths[lines])
    block.refuse(outside, "a link points outside the rule", lines)
    return Ragged(field.offsets, links)
