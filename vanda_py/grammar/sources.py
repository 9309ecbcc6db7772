"""Rules that exist for one input only."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Iterable, Sequence

from vanda_py.core.automaton import StringAutomaton
from vanda_py.core.grammar import Grammar, Rule
from vanda_py.core.parts import Part


class RuleSource(Part, ABC):
    """Gives each sentence further rules. Threads may call one at the same time."""

    feature_names: Sequence[str] = ()
    """The features that its rules may have."""

    @abstractmethod
    def rules(self, sentence: StringAutomaton) -> Iterable[Rule]:
        """Return the rules for a sentence, as the text steps have prepared it."""


def with_rules_for(
    grammar: Grammar, sources: Sequence[RuleSource], sentence: StringAutomaton, on: str, max_span: int | None = None
) -> Grammar:
    """Return a grammar that has all that a sentence can use: the grammar's own rules, and those of the sources."""
    further = [rule for source in sources for rule in source.rules(sentence)]
    if not further:
        return grammar
    quick = (
        grammar.lookup.with_rules(sentence, max_span, further) if grammar.lookup and grammar.is_looked_up(on) else None
    )
    return grammar.narrowed(sentence, on, max_span).extended(further) if quick is None else quick
