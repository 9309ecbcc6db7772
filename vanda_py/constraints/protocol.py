"""A constraint may change an input, give it further rules, and take one more product with its forest."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import replace
from typing import Any, ClassVar, NamedTuple

from vanda_py.core.forest import Forest
from vanda_py.core.grammar import Grammar
from vanda_py.core.parts import Part
from vanda_py.errors import GrammarError
from vanda_py.features.protocol import Hadamard
from vanda_py.grammar.sources import RuleSource
from vanda_py.text.outputs import Output
from vanda_py.text.steps import TextProcessing
from vanda_py.text.tokens import Sentence, Token

NO_FEATURES = Hadamard(())


class Requirement(ABC):
    """What a constraint asks of one input. If it needs further rules for that, it is a `RuleSource` too."""

    @abstractmethod
    def product(self, forest: Forest, on: str) -> Forest:
        """Return the derivations that meet the requirement. No feature has scored the forest yet."""

    @abstractmethod
    def finish(self, output: Output) -> Output:
        """Return the output as the user should see it, after the text steps have finished it."""


class Request(NamedTuple):
    """One prepared input, what is required of it so far, and the settings of its decoder."""

    input: Any
    requirements: tuple[Requirement, ...]
    grammar: Grammar
    source: str
    target: str
    text: TextProcessing
    max_span: int | None
    features: Hadamard = NO_FEATURES

    @property
    def rule_sources(self) -> list[RuleSource]:
        """The requirements that have rules."""
        return [each for each in self.requirements if isinstance(each, RuleSource)]

    def target_tokens(self, line: str) -> list[Token]:
        """Return the tokens that the grammar would write for some text."""
        sentence = Sentence.of(line)
        for step in self.text.steps:
            step.prepare_target(sentence)
        return sentence.tokens


class Constraint(Part, ABC):
    """Rules out some outputs. Threads may call one at the same time."""

    feature_names: Sequence[str] = ()
    """The features that the rules of its requirements may have."""

    splits: ClassVar[bool] = True
    """Whether the sentences of a text can still be translated one by one."""

    @abstractmethod
    def constrain(self, request: Request) -> Request:
        """Return the request with what this constraint requires of it."""


def require_strings(grammar: Grammar, on: str, what: str) -> None:
    """Refuse an interpretation whose values are not the words of their rules in a row."""
    if not (algebra := grammar.interpretation(on).algebra).has_string_values:
        raise GrammarError(f"{what} needs strings, but [{on}] has the {algebra.name} algebra")
    if len(copying := grammar.nonlinear(on)[1]):
        raise GrammarError(f"rule {grammar.describe(copying[0])} uses a child twice in [{on}], which rules out {what}")


def enforce(forest: Forest, requirements: Sequence[Requirement], on: str) -> Forest:
    """Take the product with each requirement in turn. The forest's input keeps them, for its outputs."""
    for requirement in requirements:
        forest = requirement.product(forest, on) if forest else forest
    return replace(forest, input=replace(forest.input, requirements=requirements)) if requirements else forest
