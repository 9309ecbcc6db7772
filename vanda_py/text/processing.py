"""The steps that a trained model applies to its input and output."""

from __future__ import annotations

import re
from dataclasses import asdict, dataclass
from typing import Any

from vanda_py.core.automaton import Input, StringAutomaton
from vanda_py.core.vocabulary import tokenize
from vanda_py.text import rare_words
from vanda_py.text.rare_words import RareWords
from vanda_py.text.tokenizer import Tokenizer

_UNESCAPED = {"-lsb-": "[", "-rsb-": "]", "-pipe-": "|"}
_ESCAPING = str.maketrans({character: name for name, character in _UNESCAPED.items()})


@dataclass(frozen=True)
class TextProcessing:
    """Each step is optional. An automaton is left as it is, and a list of words is not tokenised again."""

    source_tokenizer: Tokenizer | None = None
    target_tokenizer: Tokenizer | None = None
    rare_words: RareWords | None = None
    escapes: bool = False
    """Whether the grammar spells brackets and bars as Joshua does."""

    def prepare(self, input: Input) -> Input:
        """Return what the grammar should parse."""
        if isinstance(input, StringAutomaton):
            return input
        if self.escapes:
            return [word.translate(_ESCAPING) for word in StringAutomaton.from_sentence(input).words]
        if self.source_tokenizer and isinstance(input, str):
            # Tokenising only adds words, so a line that is already too long is refused before that work.
            StringAutomaton.from_sentence(input)
            input = self.source_tokenizer.split(input)
        return self.rare_words.lattice(StringAutomaton.from_sentence(input)) if self.rare_words else input

    def finish(self, value: Any) -> Any:
        """Return what the user should see for a derivation's value."""
        if self.escapes:
            return re.sub("|".join(_UNESCAPED), lambda match: _UNESCAPED[match[0]], value)
        return self.target_tokenizer.join(tokenize(value)) if self.target_tokenizer else value

    def target_words(self, line: str) -> list[str]:
        """Return the words of a reference as the grammar would produce them."""
        line = line.translate(_ESCAPING) if self.escapes else line
        return self.target_tokenizer.split(line) if self.target_tokenizer else tokenize(line)

    def feature_names(self) -> tuple[str, ...]:
        """Return the features that `prepare` may put on the input."""
        return rare_words.FEATURES if self.rare_words else ()

    def reversed(self) -> TextProcessing:
        """Return the processing for the other direction."""
        return TextProcessing(self.target_tokenizer, self.source_tokenizer, escapes=self.escapes)

    def to_json(self) -> dict[str, Any]:
        """Return plain data for a model directory."""
        return asdict(self)

    @staticmethod
    def from_json(data: dict[str, Any]) -> TextProcessing:
        """Undo `to_json`."""
        kinds = {"source_tokenizer": Tokenizer, "target_tokenizer": Tokenizer, "rare_words": RareWords}
        steps = {name: kind(**data[name]) for name, kind in kinds.items() if data[name]}
        return TextProcessing(**steps, escapes=data.get("escapes", False))


NO_PROCESSING = TextProcessing()
