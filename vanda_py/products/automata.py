"""Explicit weighted tree automata. One is a grammar whose only interpretation is its derivation tree."""

from __future__ import annotations

from dataclasses import replace
from typing import overload

import numpy as np

from vanda_py.algebras.siblings import automaton_rules
from vanda_py.algebras.trees import TreeAlgebra
from vanda_py.core.grammar import Grammar
from vanda_py.core.interpretation import Interpretation, new_symbols
from vanda_py.errors import VandaError
from vanda_py.features import protocol
from vanda_py.features.protocol import Features, Hadamard
from vanda_py.products.forest_grammar import forest_grammar
from vanda_py.products.input import input_product
from vanda_py.runtime.arrays import Ragged

DERIVATION = "derivation"
"""The name of the interpretation in which a derivation's value is its own tree."""


def derivation_trees(grammar: Grammar) -> Interpretation:
    """Return the interpretation that maps each rule to its label above its children."""
    symbols, ranks = new_symbols(), grammar.children.lengths
    roots = np.array([symbols.add((grammar.label(rule), rank)) for rule, rank in enumerate(ranks.tolist())], np.int32)
    variables = Ragged(grammar.children.offsets, ~grammar.children.positions.astype(np.int32))
    return Interpretation(TreeAlgebra(), symbols, Ragged(np.arange(len(grammar) + 1), roots).beside(variables))


def as_automaton(grammar: Grammar) -> Grammar:
    """Return the automaton of a grammar's derivation trees, with their scores."""
    return replace(grammar, interpretations={DERIVATION: derivation_trees(grammar)}, binarization=None)


@overload
def hadamard(*factors: Features) -> Hadamard: ...


@overload
def hadamard(first: Grammar, /, *factors: Grammar) -> Grammar: ...


def hadamard(*factors: Features | Grammar) -> Hadamard | Grammar:
    """Return the Hadamard product: the weights of a tree multiply, so its scores add.

    The factors are features, each with the weight it was multiplied by, or they are tree automata.
    The product of automata has pairs of states, and the interpretations of the first.
    """
    automata = [factor for factor in factors if isinstance(factor, Grammar)]
    if not automata:
        return protocol.hadamard(*(factor for factor in factors if not isinstance(factor, Grammar)))
    if len(automata) < len(factors):
        raise VandaError("features and automata have no Hadamard product; apply them in two output products")
    product = automata[0]
    for automaton in automata[1:]:
        product = _intersection(product, automaton)
    return product


def _intersection(first: Grammar, second: Grammar) -> Grammar:
    own = "\n"  # No file can name an interpretation so.
    grammar = replace(first, interpretations={**first.interpretations, own: derivation_trees(first)}, binarization=None)
    forest = input_product(grammar, automaton_rules(second), own)
    product = forest_grammar(forest, lambda state, other, _: f"{state},{second.states.names[other]}")
    return replace(product, interpretations={name: product.interpretations[name] for name in first.interpretations})
