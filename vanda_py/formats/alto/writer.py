"""Writes grammars and automata in Alto's `.irtg` and `.auto` formats."""

from __future__ import annotations

import decimal
import functools
import math
from collections.abc import Iterator

from vanda_py.core.grammar import Grammar
from vanda_py.core.interpretation import WILDCARD
from vanda_py.errors import GrammarError
from vanda_py.formats.alto.syntax import ALTO_NAME, DECIMALS, ESCAPED_STAR, KEYWORDS, STAR, VARIABLE
from vanda_py.formats.files import PathLike, write_atomically


def write_irtg(grammar: Grammar, path: PathLike) -> None:
    """Write a grammar so that Alto reads it too. A rule's weight is exp of its score."""
    with write_atomically(path) as file:
        file.writelines(_grammar_parts(grammar))


def format_irtg(grammar: Grammar) -> str:
    """Return the text that `write_irtg` writes. What the format cannot hold is an error."""
    return "".join(_grammar_parts(grammar))


def write_automaton(grammar: Grammar, path: PathLike) -> None:
    """Write the automaton of a grammar's derivation trees as an `.auto` file."""
    with write_atomically(path) as file:
        file.write(format_automaton(grammar))


def format_automaton(grammar: Grammar) -> str:
    """Return the text that `write_automaton` writes."""
    return "".join(f"{opening}\n" for opening in _openings(grammar))


def _grammar_parts(grammar: Grammar) -> Iterator[str]:
    for name, each in grammar.interpretations.items():
        yield f"interpretation {_quoted(name)}: {_quoted(each.algebra.alto_class)}\n"
    for world in {each.algebra.options for each in grammar.interpretations.values()} - {""}:
        yield f"// {world}\n"
    labels: dict[str, tuple[int, str]] = {}
    columns = [_images(grammar, name) for name in grammar.interpretations]
    ranks = grammar.children.lengths.tolist()
    for rule, (opening, rank, *images) in enumerate(zip(_openings(grammar), ranks, *columns, strict=True)):
        meaning = rank, "".join(images)
        if labels.setdefault(grammar.label(rule), meaning) != meaning:
            raise GrammarError(f"an .irtg file cannot hold rule {grammar.rule(rule)}: it needs a label of its own")
        yield f"\n{opening}\n{meaning[1]}"


def _openings(grammar: Grammar) -> Iterator[str]:
    """Yield each rule without its images."""
    state = functools.cache(lambda number: _quoted(grammar.states.names[number]))
    finals, written = set(grammar.finals), set()
    rules = zip(grammar.heads.tolist(), grammar.children.rows(), grammar.scores.tolist(), strict=True)
    for rule, (head, children, score) in enumerate(rules):
        opening = f"{state(head)}{'!' * (head in finals)} -> {_quoted(grammar.label(rule))}"
        opening += f"({', '.join(map(state, children))})" if children else ""
        if opening in written:
            raise GrammarError(f"an .irtg file cannot hold rule {grammar.rule(rule)}: it needs a label of its own")
        written.add(opening)
        yield opening + (f" [{_weight(score)}]" if score else "")


def _images(grammar: Grammar, name: str) -> Iterator[str]:
    interpretation, opening = grammar.interpretation(name), f"  [{_quoted(name)}] "
    spellings: dict[int, tuple[str, int]] = {}

    def spell(symbol: int, rule: int) -> tuple[str, int]:
        if symbol < 0:
            return f"?{-symbol}", 0
        label, arity = interpretation.symbols.names[symbol]
        is_word = interpretation.algebra.has_string_values and not arity
        if label == WILDCARD.label:
            raise GrammarError(f"an .irtg file cannot hold rule {grammar.rule(rule)}, which matches any word")
        if VARIABLE.fullmatch(label) or (is_word and label == ESCAPED_STAR):
            raise GrammarError(f"an .irtg file cannot hold the word {label!r} of rule {grammar.rule(rule)}")
        return _quoted(ESCAPED_STAR if is_word and label == STAR else label) + "(" * bool(arity), arity

    for rule, symbols in enumerate(interpretation.images.rows()):
        parts, missing = [opening], []
        for symbol in symbols:
            text, arity = spellings.get(symbol) or spellings.setdefault(symbol, spell(symbol, rule))
            parts.append(text)
            if arity:
                missing.append(arity)
                continue
            while missing and missing[-1] == 1:
                parts.append(")")
                missing.pop()
            if missing:
                parts.append(", ")
                missing[-1] -= 1
        yield "".join(parts) + "\n"


def _weight(score: float) -> str:
    if abs(score) > 1e9:
        raise GrammarError(f"an .irtg file cannot hold the score {score:g}")
    weight = f"{math.exp(score):.15g}" if abs(score) < 690 else str(decimal.Decimal(score).exp(DECIMALS))
    return weight.replace("+", "")


def _quoted(name: str) -> str:
    if ALTO_NAME.fullmatch(name) and name not in KEYWORDS:
        return name
    if set(name) & set("\r\n") or set(name) >= set("'\""):
        raise GrammarError(f"an .irtg file cannot hold the name {name!r}: the format has no escapes")
    return f'"{name}"' if "'" in name else f"'{name}'"
