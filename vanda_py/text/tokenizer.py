"""Moses' tokeniser and the true case of a sentence's first word, as models of formats 1 and 2 have them."""

from __future__ import annotations

import unicodedata
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, field
from functools import cached_property
from typing import Any, Self

from vanda_py.core.vocabulary import tokenize
from vanda_py.text.steps import Step
from vanda_py.text.tokens import Sentence, Token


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


@dataclass(frozen=True)
class MosesTokenizers(Step, kind="moses tokenizers"):
    """The tokenisers of both languages. A list of words is not tokenised again."""

    source: Tokenizer
    target: Tokenizer

    @property
    def languages(self) -> Sequence[str]:  # type: ignore[override]
        return self.source.language, self.target.language

    def prepare(self, sentence: Sentence) -> None:
        if not sentence.is_split:
            words = self.source.split(" ".join(sentence.words))
            sentence.tokens = _located(words, sentence.raw)

    def finish(self, words: list[Token], sentence: Sentence) -> None:
        line = self.target.join([word.text for word in words])
        done = 0
        for word in words:
            start = done + (line[done : done + 1] == " ")
            word.gap, word.text = line[done:start], line[start : start + len(word.text)]
            done = start + len(word.text)
        if words:
            words[-1].text += line[done:]

    def prepare_target(self, sentence: Sentence) -> None:
        sentence.tokens = [Token(word, word) for word in self.target.split(" ".join(sentence.words))]

    def to_data(self) -> dict[str, Any]:
        return asdict(self)

    @classmethod
    def from_data(cls, data: Mapping[str, Any]) -> Self:
        return cls(Tokenizer(**data["source"]), Tokenizer(**data["target"]))


def _located(words: list[str], raw: str) -> list[Token]:
    """Find each word in the raw text. The tokeniser rewrites some marks, which keep their place."""
    tokens, done = [], 0
    for word in words:
        start = len(raw) - len(raw[done:].lstrip())
        decomposed = unicodedata.normalize("NFD", word)
        forms = (form for form in (word, decomposed) if raw[start : start + len(form)].lower() == form.lower())
        done = min(len(raw), start + len(next(forms, word)))
        tokens.append(Token(word, word, " ", start, done))
    return tokens
