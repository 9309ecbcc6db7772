"""Says why an input has no parse."""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np

from vanda_py.core.algebra import PartialAlgebra
from vanda_py.core.automaton import StringAutomaton
from vanda_py.core.decomposition import Decomposition
from vanda_py.core.grammar import Grammar
from vanda_py.errors import abridged
from vanda_py.products.general import covered_spans
from vanda_py.products.input import automaton_of, check_input, input_product, is_evaluated
from vanda_py.products.joins import program_of
from vanda_py.products.values import with_values


class Span(NamedTuple):
    """A stretch of the input, and the states that derive it."""

    start: int
    stop: int
    words: list[str]
    states: list[str]


@dataclass(frozen=True)
class Failure:
    """What stands between an input and a parse."""

    unknown_words: list[str]
    spans: list[Span]
    """The covered spans that lie in no larger one, from the left. For a tree, they count its leaves."""
    reason: str = ""
    """What is wrong, if that is not a matter of words and spans."""

    def __str__(self) -> str:
        if self.reason:
            return self.reason
        spans = [
            f"{start}-{stop} {' '.join(words)!r} ({abridged(states, 5)})" for start, stop, words, states in self.spans
        ]
        unknown = f"unknown words: {abridged(self.unknown_words)}; " if self.unknown_words else ""
        return unknown + (f"largest spans covered: {abridged(spans)}" if spans else "no span is covered")


def explain_failure(grammar: Grammar, input: Any, on: str | None = None, *, max_span: int | None = None) -> Failure:
    """Return the words of an input that no rule has, and the largest spans that some state derives."""
    grammar, on = grammar.original, on or next(iter(grammar.interpretations))
    check_input(grammar, on)
    if reason := _missing_value(grammar, input, on, max_span):
        return Failure([], [], reason)
    interpretation, automaton = grammar.interpretation(on), automaton_of(grammar, input, on)
    if isinstance(automaton, StringAutomaton):
        # Earley's algorithm gives up at the first word that nothing predicts, so the general product runs instead.
        automaton = interpretation.algebra.decompose(automaton)
        grammar = grammar.select(np.flatnonzero(grammar.can_apply(automaton.input.words, on)))
    # Every state counts here, not only those that lead to a final one.
    grammar = replace(grammar, finals=tuple(np.unique(grammar.heads).tolist()))
    words, arcs = automaton.input.words, automaton.input.arcs
    covered = covered_spans(grammar, automaton, on, max_span if automaton.input.features is None else None)
    spans: list[Span] = []
    for start, stop, state in covered[np.lexsort((covered[:, 2], -covered[:, 1], covered[:, 0]))].tolist():
        if not spans or stop > spans[-1].stop:
            inside = np.flatnonzero((arcs["source"] >= start) & (arcs["target"] <= stop))
            spans.append(Span(start, stop, [words[arc] for arc in inside.tolist()], []))
        if spans[-1][:2] == (start, stop) and grammar.states.names[state] not in spans[-1].states:
            spans[-1].states.append(grammar.states.names[state])
    unknown = [word for word in dict.fromkeys(words) if word not in interpretation.words.ids]
    return Failure(unknown + _unknown_roles(grammar, automaton, on), spans)


def _missing_value(grammar: Grammar, input: Any, on: str, max_span: int | None) -> str:
    """Say in which interpretation the input's derivations lack a value, if they do."""
    interpretations = grammar.interpretations
    partial = [
        name for name, each in interpretations.items() if name != on and isinstance(each.algebra, PartialAlgebra)
    ]
    if partial or is_evaluated(grammar, on):
        alone = input_product(replace(grammar, interpretations={on: interpretations[on]}), input, on, max_span=max_span)
        if not alone:
            return f"no derivation has this value in [{on}]" * is_evaluated(grammar, on)
        for name in partial:
            both = replace(grammar, interpretations={on: interpretations[on], name: interpretations[name]})
            if not with_values(replace(alone, grammar=both), on):
                return f"the input's derivations have no value in [{name}]"
    return ""


def _unknown_roles(grammar: Grammar, automaton: Decomposition, on: str) -> list[str]:
    """Return the labels of a graph's edges that no rule has."""
    known = program_of(grammar, on, automaton.scheme).relations
    return [f":{each[1]}" for each in automaton.relations if each[0] == "edge" and each not in known]
