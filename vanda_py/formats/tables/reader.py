"""Synchronous context-free rule tables, in the dialects of cdec, Joshua and Moses."""

from __future__ import annotations

import bisect
import itertools
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace
from typing import Any, NoReturn

import numpy as np

from vanda_py.core.grammar import FEATURE, LINK, Grammar
from vanda_py.core.lines import require_lines
from vanda_py.errors import FormatError, warn
from vanda_py.formats.files import PathLike
from vanda_py.formats.tables.cdec_rules import CdecReader
from vanda_py.formats.tables.dialects import BEGIN, Dialect, dialect_named
from vanda_py.formats.tables.glue import GLUE_START, PASS_THROUGH, built_in_rules, marked_rules, without_markers
from vanda_py.formats.tables.hiero import Table
from vanda_py.formats.tables.moses_rules import MosesReader
from vanda_py.formats.tables.rule_lines import LineReader
from vanda_py.formats.tokens import TokenBlock, read_tokens
from vanda_py.runtime.arrays import Ragged

_LONGEST_GLUE_FILE = 10_000


def read_rule_tables(
    paths: Iterable[PathLike],
    weights: Mapping[str, float] | None = None,
    *,
    glue: bool | PathLike = True,
    pass_through: bool = True,
    dialect: str = "cdec",
    labels: Mapping[str, Any] | None = None,
) -> Grammar:
    """Read tables as one grammar with the interpretations `source` and `target`.

    The rule on line n gets the label `rn`; each further table counts on from the last rule before it. `glue` may
    name a file whose rules replace the built-in glue. For Joshua and Moses, so do any rules that read `<s>`.
    `labels` may name another `goal` than the dialect's, and another `phrase` for glue to join and copied words to have.
    """
    require_lines("the paths", paths)
    weights = dict(weights or {})
    conventions = replace(dialect_named(dialect, weights), **(labels or {}))
    for name in conventions.fixed_weights * pass_through:
        weights.setdefault(name, 1.0)
    reader = _reader(conventions, weights)
    files = [*paths] if isinstance(glue, bool) else [*paths, glue]
    table, lines_before = _read(reader, files, not isinstance(glue, bool))

    def refuse(rule: int, reason: str) -> NoReturn:
        index = bisect.bisect_left(lines_before, table.numbers[rule]) - 1
        raise FormatError(reason, files[index], int(table.numbers[rule]) - lines_before[index])

    has_markers = conventions.has_markers and (BEGIN, 0) in reader.symbols[0].ids
    built_in = glue is True and not has_markers
    grammar = table.grammar(
        reader.states, reader.features, reader.symbols, weights, built_in, pass_through, conventions
    )
    if conventions.has_markers and len(marked_rules(grammar)):
        grammar = without_markers(grammar, conventions, refuse)
    elif not isinstance(glue, bool):
        grammar = replace(grammar, glue=-grammar.labels > lines_before[-1])
    return _with_counts(grammar, conventions)


def _reader(dialect: Dialect, weights: Mapping[str, float]) -> LineReader:
    return MosesReader(dialect, weights) if dialect.has_probabilities else CdecReader(dialect)


def _read(reader: LineReader, files: list[PathLike], ends_in_glue: bool) -> tuple[Table, list[int]]:
    """Return the rules of all files, and the number of the last rule before each."""
    nothing, dialect = Ragged.from_rows([]), reader.dialect
    columns = [nothing] * 3 + [Ragged.from_rows([], FEATURE), Ragged.from_rows([], LINK)]
    parts, lines_before = [Table(nothing.values, nothing.values, *columns)], []
    names = itertools.chain(dialect.tables, itertools.repeat(dialect.tables[-1]))
    for index, path in enumerate(files, 1):
        lines_before.append(int(parts[-1].numbers.max(initial=0)))
        blocks: Iterator[TokenBlock] = read_tokens(path)
        if (first := next(blocks, None)) is None:
            warn(f"{path} has no rules")
            continue
        is_glue = (ends_in_glue and index == len(files)) or (dialect.has_markers and _is_glue(first, dialect))
        name = dialect.glue_table if is_glue else next(names)
        for block in itertools.chain([first], blocks):
            rules = reader.read(block, name)
            parts.append(rules._replace(numbers=(rules.numbers + lines_before[-1]).astype(np.int32)))
    heads, numbers, *rest = zip(*parts, strict=True)
    del parts
    return Table(
        np.concatenate(heads), np.concatenate(numbers), *(Ragged.stack(rest.pop(0)) for _ in range(5))
    ), lines_before


def _is_glue(block: TokenBlock, dialect: Dialect) -> bool:
    """Say whether all the rules are for one label, and one of them reads `<s>`."""
    if BEGIN not in block.types or block.lines.size > _LONGEST_GLUE_FILE:
        return False
    return len(np.unique(_reader(dialect, {}).read(block, dialect.glue_table).heads)) == 1


def _with_counts(grammar: Grammar, dialect: Dialect) -> Grammar:
    """Add the features that count rules, if they have weights."""
    counts = {}
    if not dialect.rule_count:
        counts = {f"Arity_{rank}": grammar.children.lengths == rank for rank in range(min(grammar.max_rank, 9) + 1)}
    elif dialect.rule_count in grammar.weights:
        built_in, numbers = built_in_rules(grammar), np.arange(len(grammar))
        if dialect.counts_built_in_rules:
            counts[dialect.rule_count] = np.where(numbers == built_in.get(GLUE_START), 3, 1)
        else:
            counts[dialect.rule_count] = ~grammar.glue & (numbers != built_in.get(PASS_THROUGH))
    for name, fires in counts.items():
        if name in grammar.weights and name not in grammar.feature_names.ids:
            grammar = grammar.with_feature(name, np.where(fires, fires, np.nan))
    return grammar
