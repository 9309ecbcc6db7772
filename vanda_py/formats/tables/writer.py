"""Writes a grammar over two string interpretations as a rule table."""

from __future__ import annotations

import math
import re
from collections.abc import Callable
from functools import partial

import numpy as np

from vanda_py.core.grammar import LINK, Grammar
from vanda_py.errors import GrammarError
from vanda_py.formats.files import PathLike, write_atomically
from vanda_py.formats.tables import moses_rules
from vanda_py.formats.tables.cdec_rules import SOURCE_CHILD, SUSPECT, TARGET_CHILD
from vanda_py.formats.tables.dialects import Dialect, dialect_named
from vanda_py.formats.tables.glue import GLUE_STEP, PHRASE, built_in_rules, spelled_glue, with_markers
from vanda_py.formats.tables.rule_lines import SEPARATOR
from vanda_py.runtime.arrays import NONE, Array, Ragged, ranges
from vanda_py.runtime.grouping import group

_CHUNK = 1 << 16
_STATE = re.compile(r"[^ \t\r\n\[\],]+")
_FEATURE = re.compile(r"[^ \t\r\n=;]+")


def write_rule_table(grammar: Grammar, path: PathLike, dialect: str = "cdec") -> None:
    """Write the rules with their features and links. What the format cannot hold is an error.

    The grammar must have the dialect's features and goal, which `convert` gives it. The built-in glue and
    pass-through rules are left out, since readers add them.
    """
    conventions, sides = dialect_named(dialect, grammar.weights), list(grammar.interpretations.values())
    if len(sides) != 2 or not all(side.algebra.has_string_values for side in sides):
        raise GrammarError("a rule table needs exactly two string interpretations")
    if [grammar.states.names[state] for state in grammar.finals] not in ([conventions.goal], [conventions.final]):
        raise GrammarError(f"the only final state of a rule table is {conventions.goal}")
    numbers = np.delete(np.arange(len(grammar)), list(built_in_rules(grammar).values()))
    _write(grammar, numbers, path, conventions, conventions.tables[0])


def write_glue(grammar: Grammar, path: PathLike, dialect: str) -> None:
    """Write a grammar's built-in glue as the file that Joshua or Moses needs beside the table."""
    conventions = dialect_named(dialect, grammar.weights)
    if not conventions.has_markers or GLUE_STEP not in built_in_rules(grammar):
        raise GrammarError("only Joshua and Moses have a glue file, and only for a table with the built-in glue")
    glue = grammar.select(np.zeros(0, int)).extended(spelled_glue(conventions, {}))
    _write(glue, np.arange(len(glue)), path, conventions, conventions.glue_table)


def _write(grammar: Grammar, numbers: Array, path: PathLike, dialect: Dialect, table: str) -> None:
    glue = numbers[grammar.glue[numbers]] if dialect.has_markers else numbers[:0]
    numbers = numbers[~grammar.glue[numbers]] if dialect.has_markers else numbers
    _check(grammar, numbers, dialect)
    marked = grammar.select(glue[:0]).extended([with_markers(grammar, rule, dialect) for rule in glue.tolist()])
    columns = _columns(grammar, np.append(numbers, glue), dialect, table)
    with write_atomically(path) as file:
        for start in range(0, len(numbers), _CHUNK):
            file.write(_lines(grammar, numbers[start : start + _CHUNK], dialect, columns))
        file.write(_lines(marked, np.arange(len(marked)), dialect, columns))


def _columns(grammar: Grammar, numbers: Array, dialect: Dialect, table: str) -> list[str]:
    """Return the features that are written as bare numbers."""
    pattern, names = re.compile(rf"{re.escape(table)}(?:_([0-9]{{1,3}}))?"), grammar.feature_names.names
    count = max((int(match[1] or 0) + 1 for match in map(pattern.fullmatch, names) if match), default=0)
    if not dialect.has_probabilities:
        return [dialect.column(table, index, count) for index in range(count * dialect.has_costs)]
    columns = [dialect.column(table, index, count) for index in range(count)] or [table]
    entries = grammar.features.take(numbers).values
    implied = (dialect.word_penalty.name, dialect.rule_count)
    for name in (names[number] for number in np.flatnonzero(np.bincount(entries["name"]))):
        if name not in (*columns, *implied):
            raise GrammarError(f"a table for Moses cannot hold the feature {name!r}; convert the grammar first")
    if ((entries["value"] < moses_rules.LOWEST_SCORE) | (entries["value"] > -moses_rules.LOWEST_SCORE)).any():
        raise GrammarError("a table for Moses cannot hold so large a feature value; convert the grammar first")
    return columns


def _check(grammar: Grammar, numbers: Array, dialect: Dialect) -> None:
    is_written = np.bincount(numbers, minlength=len(grammar)) > 0

    def refuse(rules: Array, what: str) -> None:
        if len(wrong := rules[is_written[rules]]):
            raise GrammarError(f"a rule table cannot hold rule {grammar.describe(wrong[0])}: {what}")

    def refuse_names(names: list[str], is_wrong: Callable[[str], object], rows: Ragged, kind: str) -> None:
        for number in (number for number, name in enumerate(names) if is_wrong(name)):
            refuse(rows.owners[rows.values == number], f"the {kind} {names[number]!r} would be misread")

    refuse(np.flatnonzero(grammar.glue), "it is glue")
    for states in (Ragged(np.arange(len(grammar) + 1), grammar.heads), grammar.children):
        refuse_names(grammar.states.names, lambda name: not _STATE.fullmatch(name), states, "state")
    features = Ragged(grammar.features.offsets, grammar.features.values["name"])
    refuse_names(grammar.feature_names.names, lambda name: not _FEATURE.fullmatch(name), features, "feature")
    for (name, side), child in zip(grammar.interpretations.items(), (SOURCE_CHILD, TARGET_CHILD), strict=True):
        refuse(np.concatenate(grammar.nonlinear(name)), "it drops or copies a child")
        syntax = re.compile(
            rf"^({dialect.reserved or child.pattern}|{re.escape(SEPARATOR)}|)$|[\r\n]|{SUSPECT.pattern}"
        )
        refuse_names(side.words.names, syntax.search, side.yields, "word")


def _spelled(offsets: Array, spell: Callable[..., str], *columns: Array) -> Ragged:
    """Return rows of texts, one for each entry of the columns. Each distinct entry is spelled once."""
    numbers = examples = np.zeros(len(columns[0]), np.int32)
    for column in columns:
        own = group(column)[0] if column.dtype.kind == "f" else column
        numbers, examples = group(numbers.astype(np.int64) << 32 | own)
    return Ragged(
        offsets, np.array(list(map(spell, *(column[examples].tolist() for column in columns))), object)[numbers]
    )


def _joined(parts: list[Ragged]) -> str:
    """Return the texts of all the parts' first rows, then of their second rows, and so on."""
    starts = sum((part.offsets for part in parts[1:]), parts[0].offsets)
    texts, places = np.empty(starts[-1], object), starts[:-1].copy()
    for part in parts:
        texts[ranges(places, part.lengths)] = part.values
        places += part.lengths
    return "".join(texts.tolist())


def _lines(grammar: Grammar, numbers: Array, dialect: Dialect, columns: list[str]) -> str:
    """Every token but a line's first brings its own blank."""
    states, children, is_moses = grammar.states.names, grammar.children.take(numbers), dialect.has_probabilities
    each = np.arange(len(numbers) + 1)

    def constant(text: str, wanted: Array | bool = True) -> Ragged:
        return Ragged(each, np.full(len(numbers), text, object)).where(np.broadcast_to(wanted, len(numbers)))

    def child(state: int, index: int) -> str:
        return f" [{PHRASE}][{states[state]}]" if is_moses else f" [{states[state]},{index + 1}]"

    def word(words: list[str], number: int) -> str:
        return f" {words[number]}"

    gaps, gap_links, sides = np.empty(len(children.values), object), np.empty(len(children.values), LINK), []
    for name, side in zip(("source", "target"), grammar.interpretations.values(), strict=True):
        yields = side.yields.take(numbers)
        mentions = yields.where(yields.values < 0)
        slots = children.offsets[mentions.owners] + ~mentions.values
        gap_links[name][slots] = yields.positions[yields.values < 0]
        if name == "source":
            # Children are numbered in the order of the source side.
            gaps[slots] = _spelled(each, child, children.values[slots], mentions.positions).values
        sides.append(_spelled(yields.offsets, partial(word, side.words.names), yields.values.clip(0)))
        sides[-1].values[yields.values < 0] = gaps[slots]
    (source, target), links, bar = sides, grammar.links.take(numbers), f" {SEPARATOR}"
    links = links.beside(Ragged(children.offsets, gap_links)) if is_moses else links
    links = _spelled(links.offsets, " {}-{}".format, links.values["source"], links.values["target"])
    heads = _spelled(each, lambda state: f"{' ' * is_moses}[{states[state]}]", grammar.heads[numbers])
    bare, named = _features(grammar, numbers, is_moses, columns)
    if is_moses:
        if not source.lengths.all():
            rule = grammar.describe(numbers[source.lengths.argmin()])
            raise GrammarError(f"a table for Moses cannot hold rule {rule}, which has an empty source side")
        source.values[source.offsets[:-1]] = [text[1:] for text in source.values[source.offsets[:-1]].tolist()]
        fields = [source, constant(f" [{PHRASE}]{bar}"), target, heads, constant(bar), bare, constant(bar), links]
        return _joined([*fields, constant(f"{bar}\n")])
    has_more = constant(bar, bare.lengths + named.lengths + links.lengths > 0)
    fields = [heads, constant(bar), source, constant(bar), target, has_more, bare, named]
    return _joined([*fields, constant(bar, links.lengths > 0), links, constant("\n")])


def _features(grammar: Grammar, numbers: Array, is_moses: bool, columns: list[str]) -> tuple[Ragged, Ragged]:
    """Return the bare numbers, and the features with names."""
    names, entries = grammar.feature_names.names, grammar.features.take(numbers)
    places = np.array([columns.index(name) if name in columns else NONE for name in names], int)[entries.values["name"]]
    dense = np.zeros((len(numbers), len(columns)))
    dense[entries.owners[places != NONE], places[places != NONE]] = entries.values["value"][places != NONE]
    offsets, named = np.arange(len(numbers) + 1) * len(columns), entries.where((places == NONE) & (not is_moses))
    return (
        _spelled(offsets, lambda value: f" {math.exp(value):.15g}" if is_moses else f" {0 - value!r}", dense.ravel()),
        _spelled(
            named.offsets, lambda name, value: f" {names[name]}={value!r}", named.values["name"], named.values["value"]
        ),
    )
