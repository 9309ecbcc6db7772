"""Joshua's names for the characters that its rule tables cannot hold."""

from __future__ import annotations

import re
from dataclasses import dataclass
from typing import Any

from vanda_py.core.automaton import Input, StringAutomaton
from vanda_py.core.derivation import Derivation
from vanda_py.text.steps import Step

_UNESCAPED = {"-lsb-": "[", "-rsb-": "]", "-pipe-": "|"}
_ESCAPING = str.maketrans({character: name for name, character in _UNESCAPED.items()})


@dataclass(frozen=True)
class JoshuaEscapes(Step, kind="joshua escapes"):
    """Spells brackets and bars as Joshua does."""

    one_way = False

    def prepare(self, input: Input) -> tuple[Input, None]:
        return [word.translate(_ESCAPING) for word in StringAutomaton.of(input).words], None

    def finish(self, output: str, note: Any, derivation: Derivation | None) -> str:
        return re.sub("|".join(_UNESCAPED), lambda match: _UNESCAPED[match[0]], output)

    def prepare_target(self, line: str) -> str:
        return line.translate(_ESCAPING)
