"""The step for a grammar that reads lower case only, as Joshua's setting `lowercase` asks."""

from __future__ import annotations

from dataclasses import dataclass

from vanda_py.text.steps import Step
from vanda_py.text.tokens import Sentence


@dataclass(frozen=True)
class LowercaseInput(Step, kind="lowercase input"):
    """Puts the input in lower case, and leaves the output as the grammar writes it."""

    one_way = False

    def prepare(self, sentence: Sentence) -> None:
        for token in sentence.tokens:
            token.word = token.text = token.word.lower()
