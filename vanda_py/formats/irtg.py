"""Grammars in Alto's `.irtg` format."""

from __future__ import annotations

import decimal
import math
from dataclasses import replace

from vanda_py.algebras import ALGEBRAS
from vanda_py.core.algebra import Algebra, UnsupportedAlgebra
from vanda_py.core.errors import FormatError, GrammarError, warn
from vanda_py.core.grammar import Grammar, Rule
from vanda_py.core.interpretation import WILDCARD
from vanda_py.core.terms import Image, Term, Variable, preorder, rewrite
from vanda_py.core.weights import RULE_WEIGHT
from vanda_py.formats.irtg_syntax import (
    ALTO_NAME,
    KEYWORDS,
    VARIABLE,
    Declaration,
    RuleSyntax,
    Source,
    unquoted,
)
from vanda_py.formats.text import PathLike, read_text, write_atomically

# In a string algebra `*` concatenates, so the word * has another spelling.
_STAR, _ESCAPED_STAR = "*", "__*__"
# Weights go through decimals where a float would underflow.
_DECIMALS = decimal.Context(prec=17, Emin=decimal.MIN_EMIN, Emax=decimal.MAX_EMAX)


def read_irtg(path: PathLike) -> Grammar:
    """Read a grammar. Ln of each rule's weight becomes its feature `RuleWeight`."""
    return parse_irtg(read_text(path), path)


def parse_irtg(text: str, name: PathLike = "<irtg>") -> Grammar:
    """Read a grammar from a string. `name` stands in for the file's name in messages."""
    source = Source(text, name)
    algebras: dict[str, Algebra] = {}
    statements: list[RuleSyntax] = []
    for statement in source.parse("file"):
        if not isinstance(statement, Declaration):
            statements.append(statement)
        elif statements:
            source.fail(statement.name, "interpretations must be declared before the first rule")
        elif unquoted(statement.name) in algebras:
            source.fail(statement.name, "this interpretation is declared twice")
        else:
            algebras[unquoted(statement.name)] = _algebra(source, statement)
    if not algebras:
        raise FormatError("the grammar must begin with 'interpretation NAME: ALGEBRA'", name, 1)
    if not statements:
        raise FormatError("the grammar has no rules", name, text.rstrip("\n").count("\n") + 1)

    images = _images_by_label(source, statements, algebras)
    rules: dict[tuple[str, ...], Rule | None] = {}
    finals = []
    for head, label, children, weight, _ in statements:
        finals += [unquoted(state.token) for state in (head, *children) if state.is_final]
        names = tuple(unquoted(token) for token in (head.token, label, *(child.token for child in children)))
        rule = Rule(names[0], names[1], names[2:], images[names[1]])
        for missing in (each for each in algebras if each not in rule.images):
            source.fail(label, f"rule {rule} has no image in [{missing}]")
        if weight is not None and decimal.Decimal(weight) < 0:
            source.fail(weight, "a weight cannot be negative; weights multiply, and are not logarithms")
        if names in rules:
            warn(f"{name}:{label.line}: rule {rule} is repeated; its first weight stays")
            continue
        score = _logarithm(weight) if weight is not None else 0.0
        rules[names] = replace(rule, features={RULE_WEIGHT: score}) if score > -math.inf else None
    if not finals:
        warn(f"{name}: no state is marked as final with !, so nothing will parse")
    return Grammar.from_rules(algebras, filter(None, rules.values()), finals)


def _logarithm(weight: str) -> float:
    return (
        math.log(number) if 1e-300 < (number := float(weight)) < 1e300 else float(decimal.Decimal(weight).ln(_DECIMALS))
    )


def _algebra(source: Source, declaration: Declaration) -> Algebra:
    name = unquoted(declaration.algebra)
    for algebra in ALGEBRAS.values():
        if name in (algebra.name, algebra.alto_class, algebra.alto_class.rpartition(".")[2]):
            return algebra
    if "." not in name:
        source.fail(declaration.algebra, f"unknown algebra; the known ones are {', '.join(ALGEBRAS)}")
    return UnsupportedAlgebra(name)


def _respelled(image: Image, old: str, new: str) -> Image:
    def rename(node: Image, children: list[Image]) -> Image:
        return (
            node
            if isinstance(node, Variable)
            else Term(new if node.label == old and not children else node.label, children)
        )

    return rewrite(image, rename)


def _images_by_label(
    source: Source, rules: list[RuleSyntax], algebras: dict[str, Algebra]
) -> dict[str, dict[str, Image]]:
    """Images belong to the label: rules that share one may repeat its images or omit them."""
    images: dict[str, dict[str, Image]] = {}
    ranks: dict[str, int] = {}
    has_stars = _ESCAPED_STAR in source.text
    for rule in rules:
        label, rank = unquoted(rule.label), len(rule.children)
        if ranks.setdefault(label, rank) != rank:
            source.fail(rule.label, f"an earlier rule gives this label {ranks[label]} children, not {rank}")
        known = images.setdefault(label, {})
        for token, term, variables in rule.images:
            name = unquoted(token)
            if name not in algebras:
                source.fail(token, f"this interpretation is not declared; there are {', '.join(algebras)}")
            for variable in variables:
                if int(unquoted(variable)[1:]) > rank:
                    source.fail(variable, f"the rule has {rank} {'child' if rank == 1 else 'children'}")
            if has_stars and algebras[name].has_string_values:
                term = _respelled(term, _ESCAPED_STAR, _STAR)
            if known.setdefault(name, term) is not term and known[name] != term:
                source.fail(token, f"the label {label} already has another image in [{name}]")
    return images


def write_irtg(grammar: Grammar, path: PathLike) -> None:
    """Write a grammar so that Alto reads it too. A rule's weight is exp of its score."""
    text = format_irtg(grammar)
    with write_atomically(path) as file:
        file.write(text)


def format_irtg(grammar: Grammar) -> str:
    """Return the text that `write_irtg` writes. What the format cannot hold is an error."""
    algebras = {name: each.algebra for name, each in grammar.interpretations.items()}
    lines = [f"interpretation {_quoted(name)}: {_quoted(algebra.alto_class)}" for name, algebra in algebras.items()]
    finals = {grammar.states.names[state] for state in grammar.finals}
    labels: dict[str, object] = {}
    written = set()
    for rule, score in zip(grammar.rules(), grammar.scores.tolist(), strict=True):
        images, children = (len(rule.children), *rule.images.values()), ", ".join(map(_quoted, rule.children))
        opening = f"{_quoted(rule.head)}{'!' * (rule.head in finals)} -> {_quoted(rule.label)}"
        opening += f"({children})" if children else ""
        if labels.setdefault(rule.label, images) != images or opening in written:
            raise GrammarError(f"an .irtg file cannot hold rule {rule}: it needs a label of its own")
        written.add(opening)
        lines += ["", opening + (f" [{_weight(score)}]" if score else "")]
        for name, image in rule.images.items():
            lines.append(f"  [{_quoted(name)}] {_format_image(rule, image, algebras[name])}")
    return "\n".join(lines) + "\n"


def _weight(score: float) -> str:
    if abs(score) > 1e9:
        raise GrammarError(f"an .irtg file cannot hold the score {score:g}")
    weight = f"{math.exp(score):.15g}" if abs(score) < 690 else str(decimal.Decimal(score).exp(_DECIMALS))
    return weight.replace("+", "")


def _format_image(rule: Rule, image: Image, algebra: Algebra) -> str:
    for label in (node.label for node in preorder(image) if isinstance(node, Term)):
        if label == WILDCARD.label:
            raise GrammarError(f"an .irtg file cannot hold rule {rule}, which matches any word")
        if VARIABLE.fullmatch(label) or (label == _ESCAPED_STAR and algebra.has_string_values):
            raise GrammarError(f"an .irtg file cannot hold the word {label!r} of rule {rule}")
    if algebra.has_string_values:
        image = _respelled(image, _STAR, _ESCAPED_STAR)
    return str(image) if isinstance(image, Variable) else image.format(_quoted, ", ")


def _quoted(name: str) -> str:
    if ALTO_NAME.fullmatch(name) and name not in KEYWORDS:
        return name
    if set(name) & set("\r\n") or set(name) >= set("'\""):
        raise GrammarError(f"an .irtg file cannot hold the name {name!r}: the format has no escapes")
    return f'"{name}"' if "'" in name else f"'{name}'"
