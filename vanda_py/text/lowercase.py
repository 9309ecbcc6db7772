"""The step for a grammar that reads lower case only, as Joshua's setting `lowercase` asks."""

from __future__ import annotations

from dataclasses import dataclass

from vanda_py.core.automaton import Input, StringAutomaton
from vanda_py.text.steps import Step


@dataclass(frozen=True)
class LowercaseInput(Step, kind="lowercase input"):
    """Puts the input in lower case, and leaves the output as the grammar writes it."""

    one_way = False

    def prepare(self, input: Input) -> tuple[Input, None]:
        return [word.lower() for word in StringAutomaton.of(input).words], None
