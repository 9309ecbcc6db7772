"""Strings under concatenation. A value is a `str` of words separated by single spaces."""

from __future__ import annotations

import functools
from collections.abc import Sequence

from vanda_py.algebras.spans import Spans, string_facts
from vanda_py.core.algebra import Algebra
from vanda_py.core.automaton import Input, StringAutomaton
from vanda_py.core.decomposition import Decomposition
from vanda_py.core.terms import Image, Term
from vanda_py.core.vocabulary import tokenize


class StringAlgebra(Algebra):
    """A leaf is any number of words, and `*` concatenates two strings."""

    name = "string"
    alto_class = "de.up.ling.irtg.algebra.StringAlgebra"
    has_string_values = reads_sentences = has_outlines = True

    def evaluate(self, label: str, arguments: Sequence[str]) -> str:
        if arguments:
            return " ".join(filter(None, arguments))
        return " ".join(tokenize(label)) if " " in label or "\t" in label else label

    def decompose(self, value: Input) -> Decomposition:
        automaton = StringAutomaton.of(value)
        return string_facts(automaton).decomposition(Spans(), automaton)

    def words(self, leaf: str) -> list[str]:
        return tokenize(leaf)

    def is_sequence(self, label: str) -> bool:
        return True

    def join(self, parts: Sequence[Image]) -> Image:
        return functools.reduce(lambda left, right: Term("*", (left, right)), parts) if parts else Term("")

    def joining(self) -> Algebra:
        return self


class WideStringAlgebra(StringAlgebra):
    """A leaf is any number of words, and `concN` concatenates N strings."""

    name = "wide-string"
    alto_class = "de.up.ling.irtg.algebra.WideStringAlgebra"

    def join(self, parts: Sequence[Image]) -> Image:
        return Term(f"conc{len(parts)}", parts) if len(parts) > 1 else super().join(parts)
