"""What a model does to its input before the grammar sees it, and to the output afterwards."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

from vanda_py.core.automaton import Input, StringAutomaton
from vanda_py.core.derivation import Derivation
from vanda_py.core.parts import Part
from vanda_py.core.vocabulary import tokenize


class Step(Part):
    """One change to text. Steps prepare an input in their order, and finish an output in the reverse order."""

    feature_names: Sequence[str] = ()
    """The features that `prepare` may put on the input."""

    def prepare(self, input: Input) -> tuple[Input, Any]:
        """Return the input as text, words or an automaton, and a note about it for `finish`."""
        return input, None

    def finish(self, output: str, note: Any, derivation: Derivation | None) -> str:
        """Return what an output becomes."""
        return output

    def prepare_target(self, line: str) -> str:
        """Return a reference translation as it would come into `finish`."""
        return line


@dataclass(frozen=True)
class TextProcessing:
    """Steps in a row. An input that is already an automaton is left as it is."""

    steps: tuple[Step, ...] = ()

    def prepare(self, input: Input) -> Input:
        """Return what the grammar should parse. It carries the steps' notes."""
        if not self.steps or isinstance(input, StringAutomaton):
            return input
        notes = []
        for step in self.steps:
            input, note = step.prepare(input)
            notes.append(note)
        return replace(StringAutomaton.of(input), notes=tuple(notes))

    def finish(self, value: Any, derivation: Derivation | None = None) -> Any:
        """Return what the user should see for a derivation's value."""
        notes = (derivation and derivation.origin.input.notes) or [None] * len(self.steps)
        for step, note in zip(reversed(self.steps), reversed(notes), strict=True):
            value = step.finish(value, note, derivation)
        return value

    def target_words(self, line: str) -> list[str]:
        """Return the words of a reference as the grammar would produce them."""
        for step in self.steps:
            line = step.prepare_target(line)
        return tokenize(line)

    def feature_names(self) -> list[str]:
        """Return the features that `prepare` may put on the input."""
        return [name for step in self.steps for name in step.feature_names]


NO_PROCESSING = TextProcessing()
