"""Reads grammars and automata in Alto's `.irtg` and `.auto` formats."""

from __future__ import annotations

import decimal
import json
import math
import re
from collections.abc import Callable, Iterable

import numpy as np

from vanda_py.algebras import ALGEBRAS
from vanda_py.algebras.sets import SetAlgebra, with_world
from vanda_py.core.algebra import Algebra, PartialAlgebra, UnsupportedAlgebra
from vanda_py.core.grammar import Grammar, Rule
from vanda_py.core.terms import Image, Term, Variable, preorder, rewrite
from vanda_py.core.weights import RULE_WEIGHT
from vanda_py.errors import FormatError, VandaError, warn
from vanda_py.formats.alto.syntax import (
    DECIMALS,
    ESCAPED_STAR,
    STAR,
    Declaration,
    FeatureSyntax,
    RuleSyntax,
    Source,
)
from vanda_py.formats.files import PathLike, collection_paused, read_text
from vanda_py.products.automata import as_automaton

_WORLD = re.compile(r'^[ \t]*(?://|/\*)?[ \t]*(?=\{\s*["}])', re.MULTILINE)

_FIRST_WEIGHT = 0.5
"""What Alto gives a declared feature until it is trained."""

_FEATURE_KINDS: dict[tuple[str, int], Callable[..., bool]] = {
    ("ChildOfFeature", 2): lambda rule, parent, child: rule.head == parent and child in rule.children,
    ("RuleNameFeature", 1): lambda rule, label: rule.label == label,
}


def read_irtg(path: PathLike, algebras: Iterable[Algebra] = ()) -> Grammar:
    """Read a grammar. Ln of each rule's weight becomes its feature `RuleWeight`.

    The file may also name the given `algebras`.
    """
    return parse_irtg(read_text(path), path, algebras)


def parse_irtg(text: str, name: PathLike = "<irtg>", algebras: Iterable[Algebra] = ()) -> Grammar:
    """Read a grammar from a string. `name` stands in for the file's name in messages."""
    with collection_paused():
        source, known = Source(text, name), [*algebras, *(kind() for kind in ALGEBRAS.built_in.values())]
        declared: dict[str, Algebra] = {}
        statements: list[RuleSyntax] = []
        features: list[FeatureSyntax] = []
        for statement in source.statements():
            if isinstance(statement, RuleSyntax):
                statements.append(statement)
            elif isinstance(statement, FeatureSyntax):
                features.append(statement)
            elif statements:
                source.fail(statement.place, "interpretations must be declared before the first rule")
            elif statement.name in declared:
                source.fail(statement.place, "this interpretation is declared twice")
            else:
                declared[statement.name] = _with_commented_world(source, _algebra(source, statement, known))
        if not declared:
            raise FormatError("the grammar must begin with 'interpretation NAME: ALGEBRA'", name, 1)
        return _with_features(_grammar(source, statements, declared), source, features)


def read_world(path: PathLike, grammar: Grammar) -> Grammar:
    """Return a grammar whose interpretations over sets speak of the world in a JSON file."""
    text = read_text(path)
    try:
        return with_world(grammar, text)
    except VandaError as error:
        raise FormatError(str(error), path) from None


def read_automaton(path: PathLike) -> Grammar:
    """Read a weighted tree automaton from an `.auto` file, as a grammar whose values are its derivation trees."""
    return parse_automaton(read_text(path), path)


def parse_automaton(text: str, name: PathLike = "<auto>") -> Grammar:
    """Read an automaton from a string."""
    with collection_paused():
        source, statements = Source(text, name), []
        for statement in source.statements():
            if not isinstance(statement, RuleSyntax) or statement.images:
                source.fail(statement.place, "an automaton has no interpretations; name a grammar *.irtg")
            statements.append(statement)
        return as_automaton(_grammar(source, statements, {}))


def _grammar(source: Source, statements: list[RuleSyntax], algebras: dict[str, Algebra]) -> Grammar:
    if not statements:
        raise FormatError("the grammar has no rules", source.path, source.text.rstrip("\n").count("\n") + 1)
    images = _images_by_label(source, statements, algebras)
    rules: dict[tuple[str, str, tuple[str, ...]], Rule | None] = {}
    repeated = []
    for head, label, children, place, weight_place, _ in statements:
        weight = "1" if weight_place is None else source.items[weight_place]
        if weight_place is not None and weight[0] == "-" and decimal.Decimal(weight) < 0:
            source.fail(weight_place, "a weight cannot be negative; weights multiply, and are not logarithms")
        score = _logarithm(weight)
        rule = Rule(head, label, children, images[label], {RULE_WEIGHT: score})
        if len(rule.images) < len(algebras):
            source.fail(place, f"rule {rule} has no image in [{next(n for n in algebras if n not in rule.images)}]")
        if (head, label, children) in rules:
            repeated.append((place, f"rule {rule} is repeated; its first weight stays"))
        else:
            rules[head, label, children] = rule if score > -math.inf else None
    source.warn(repeated, "rules are repeated")
    source.warn_of_lookalikes()
    _warn_of_missing_states(source, statements)
    _warn_of_symbols_without_value(source, statements, algebras)
    if not source.finals:
        warn(f"{source.path}: no state is marked as final with !, so nothing will parse")
    return Grammar.from_rules(algebras, filter(None, rules.values()), source.finals)


def _warn_of_missing_states(source: Source, statements: list[RuleSyntax]) -> None:
    heads, missing = {rule.head for rule in statements}, {}
    for rule in statements:
        for child in rule.children:
            if child not in heads and child not in missing:
                missing[child] = rule.place, f"no rule derives the state {child}, so rules that use it never apply"
    source.warn(list(missing.values()), "states have no rule")


def _warn_of_symbols_without_value(source: Source, rules: list[RuleSyntax], algebras: dict[str, Algebra]) -> None:
    partial = {name: algebra for name, algebra in algebras.items() if isinstance(algebra, PartialAlgebra)}
    remarks = []
    for name, image, place in (image for rule in rules for image in rule.images if image[0] in partial):
        for node in (node for node in preorder(image) if isinstance(node, Term)):
            try:
                partial[name].check(node.label, len(node.children))
            except VandaError as error:
                remarks.append((place, f"{node.label!r} has no value, so its rule never applies; {error}"))
    source.warn(remarks, "symbols have no value")


def _with_commented_world(source: Source, algebra: Algebra) -> Algebra:
    """Give a set algebra the first JSON object that starts a line of a comment."""
    if not isinstance(algebra, SetAlgebra) or algebra.options or not (match := _WORLD.search(source.text)):
        return algebra
    line = source.text.count("\n", 0, match.end()) + 1
    try:
        _, stop = json.JSONDecoder().raw_decode(source.text, match.end())
        return algebra.with_options(source.text[match.end() : stop])
    except json.JSONDecodeError as error:
        raise FormatError(f"the world is not JSON: {error.msg}", source.path, error.lineno, error.colno) from None
    except (VandaError, RecursionError) as error:
        raise FormatError(str(error), source.path, line) from None


def _with_features(grammar: Grammar, source: Source, features: list[FeatureSyntax]) -> Grammar:
    """As in Alto, declared features take the place of the rules' weights."""
    weights, skipped = {}, []
    rules = list(grammar.rules()) if features else []
    for name, kind, arguments, place in features:
        if name in weights:
            source.fail(place, "this feature is declared twice")
        if fires := _FEATURE_KINDS.get((kind.rpartition(".")[2], len(arguments))):
            grammar = grammar.with_feature(name, np.where([fires(rule, *arguments) for rule in rules], 1.0, np.nan))
            weights[name] = _FIRST_WEIGHT
        else:
            known = "ChildOfFeature(parent, child) and RuleNameFeature(label)"
            skipped.append((place, f"feature {name} is skipped; the known kinds are {known}"))
    source.warn(skipped, "features are skipped")
    if not weights:
        return grammar
    if any(rule.features[RULE_WEIGHT] for rule in rules):
        warn(f"{source.path}: the rules' weights are ignored, since the grammar declares features")
    return grammar.without_feature(RULE_WEIGHT).with_weights(weights)


def _logarithm(weight: str) -> float:
    return (
        math.log(number) if 1e-300 < (number := float(weight)) < 1e300 else float(decimal.Decimal(weight).ln(DECIMALS))
    )


def _algebra(source: Source, declaration: Declaration, known: list[Algebra]) -> Algebra:
    name = declaration.algebra
    for algebra in known:
        if name in (algebra.name, algebra.alto_class, algebra.alto_class.rpartition(".")[2]):
            return algebra
    if registered := ALGEBRAS.find(name):
        return registered()
    if "." not in name:
        names = ", ".join(dict.fromkeys([*(algebra.name for algebra in known), *ALGEBRAS.names()]))
        source.fail(declaration.place + 2, f"unknown algebra; the known ones are {names}")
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
    has_stars = ESCAPED_STAR in source.text
    for rule in rules:
        label, rank = rule.label, len(rule.children)
        # An automaton has no images, so there a label may have any number of children.
        if ranks.setdefault(label, rank) != rank and algebras:
            source.fail(rule.place, f"an earlier rule gives this label {ranks[label]} children, not {rank}")
        known = images.setdefault(label, {})
        for name, term, place in rule.images:
            if name not in algebras:
                source.fail(place, f"this interpretation is not declared; there are {', '.join(algebras)}")
            if has_stars and algebras[name].has_string_values:
                term = _respelled(term, ESCAPED_STAR, STAR)
            if known.setdefault(name, term) is not term and known[name] != term:
                source.fail(place, f"the label {label} already has another image in [{name}]")
    return images
