"""Raw text to tokens and back: Moses' tokeniser, and the true case of a sentence's first word."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import asdict, dataclass, field, replace
from functools import cached_property
from typing import Any, Self

from vanda_py.core.automaton import Input, StringAutomaton
from vanda_py.core.derivation import Derivation
from vanda_py.core.vocabulary import tokenize
from vanda_py.text.steps import Step


def _first_word(tokens: list[str]) -> int:
    """Return the position of the first token that is not punctuation, or the length."""
    return next((index for index, token in enumerate(tokens) if any(map(str.isalnum, token))), len(tokens))


@dataclass(frozen=True)
class Tokenizer:
    """For one language."""

    language: str
    usual_forms: Mapping[str, str] = field(default_factory=dict)
    """How each word, given in lower case, is mostly written inside a sentence."""
    capitalizes: bool = False
    """Whether sentences mostly begin with a capital."""

    @cached_property
    def _moses(self) -> tuple[Any, Any, Any]:
        from sacremoses import MosesDetokenizer, MosesPunctNormalizer, MosesTokenizer

        normalizer = MosesPunctNormalizer(self.language, norm_quote_commas=False, norm_numbers=False)
        return normalizer, MosesTokenizer(self.language), MosesDetokenizer(self.language)

    def split(self, line: str) -> list[str]:
        """Return the tokens of a raw line."""
        normalizer, tokenizer, _ = self._moses
        return self.truecase(tokenize(tokenizer.tokenize(normalizer.normalize(line), escape=False, return_str=True)))

    def truecase(self, tokens: list[str]) -> list[str]:
        """Give the first word the case that it has inside sentences."""
        first = _first_word(tokens)
        return [self.usual_forms.get(token.lower(), token) if i == first else token for i, token in enumerate(tokens)]

    def join(self, tokens: list[str]) -> str:
        """Return the raw line for some tokens."""
        first = _first_word(tokens) if self.capitalizes else -1
        tokens = [t[0].title() + t[1:] if i == first and t.islower() else t for i, t in enumerate(tokens)]
        line: str = self._moses[2].detokenize(tokens, unescape=False)
        return line

    def trained(self, sentences: Iterable[list[str]]) -> Tokenizer:
        """Return the tokeniser that has learned case from tokenised sentences."""
        inside: Counter[str] = Counter()
        openings: Counter[bool] = Counter()
        for tokens in sentences:
            first = _first_word(tokens)
            inside.update(tokens[first + 1 :])
            openings.update(token[0].isupper() for token in tokens[first : first + 1])
        forms = {word.lower(): word for word, _ in reversed(inside.most_common())}
        return replace(self, usual_forms=forms, capitalizes=openings[True] > openings[False])


@dataclass(frozen=True)
class MosesTokenizers(Step, kind="moses tokenizers"):
    """The tokenisers of both languages. A list of words is not tokenised again."""

    source: Tokenizer
    target: Tokenizer

    def prepare(self, input: Input) -> tuple[Input, None]:
        # Tokenising only adds words, so a line that is already too long is refused before that work.
        StringAutomaton.of(input)
        return self.source.split(input) if isinstance(input, str) else input, None

    def finish(self, output: str, note: Any, derivation: Derivation | None) -> str:
        return self.target.join(tokenize(output))

    def prepare_target(self, line: str) -> str:
        return " ".join(self.target.split(line))

    def to_data(self) -> dict[str, Any]:
        return asdict(self)

    @classmethod
    def from_data(cls, data: Mapping[str, Any]) -> Self:
        return cls(Tokenizer(**data["source"]), Tokenizer(**data["target"]))
