# ruff: noqa: RUF001
"""Which words of a language have capitals of their own, and which have them only from their place in a line."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import NamedTuple

from vanda_py.core.parts import Part
from vanda_py.text.tokens import MARKS, Sentence, Token

_SHORT = 3  # Letters of a word that a title may leave in lower case.
_ENDINGS = (6, 5, 4, 3)  # A word that only ever opens a line has the case of those with the longest same ending.
_LEAST_EVIDENCE = 2
_DOTTED_LOWER, _DOTTED_UPPER = str.maketrans("İI", "iı"), str.maketrans("iı", "İI")


class Style(NamedTuple):
    """How a line uses capitals."""

    capital: bool | None = None
    """Whether it starts with one, or None if it starts with something that has no case."""
    title: bool = False
    upper: bool = False


def first_word(tokens: Iterable[Token]) -> Token | None:
    """Return the first token that is no mark."""
    return next((token for token in tokens if token.kind not in MARKS), None)


def _has_case(token: Token | None) -> bool:
    return token is not None and token.kind == "word" and token.text[0].lower() != token.text[0].upper()


@dataclass(frozen=True)
class Spelling(Part, kind="spelling"):
    """For one language."""

    usual: Mapping[str, str] = field(default_factory=dict)
    """How each word, given in lower case, is mostly written inside a sentence; "" if that is in lower case."""
    variants: Sequence[str] = ()
    """Other spellings that are common enough to be words of their own."""
    minor: Sequence[str] = ()
    """The words that titles leave in lower case."""
    has_capitals: bool = False
    has_lower_case: bool = False
    dotted: bool = False
    """Whether the capital of i has a dot."""

    @staticmethod
    def learn(sentences: Sequence[Sentence], others: Sequence[Sentence]) -> Spelling:
        """Learn from lines that are cut into tokens, and from their translations."""
        counts = Counter[str]()
        for sentence in sentences:
            counts.update([token.word for token in sentence.tokens if token.kind == "word"])
        lower = sum(count for word, count in counts.items() if word.islower())
        capitals = sum(count for word, count in counts.items() if word != word.lower())
        upper = sum(count for word, count in counts.items() if word.isupper())
        dotted = sum("ı" in word for word in counts) > len(counts) / 50
        plain = Spelling({}, (), (), capitals > lower / 10_000, upper < 0.9 * (lower + capitals), dotted)
        if not plain.is_mixed:
            return plain
        spelling = plain._with_forms(sentences, others)
        return replace(spelling, minor=spelling._minor_words(sentences))

    def _with_forms(self, sentences: Sequence[Sentence], others: Sequence[Sentence]) -> Spelling:
        """Running text tells best how a word is written, then what may be a title, and the start of a line least."""
        running, titles, openings = Counter[str](), Counter[str](), dict[str, bool]()
        for sentence, other in zip(sentences, others, strict=True):
            first = first_word(sentence.tokens)
            words = [token for token in sentence.tokens if token.kind == "word"]
            inside = [token.word for token in words if token.word.islower() or not (token.opens or token is first)]
            if any(word.islower() and len(word) > _SHORT for word in inside):
                running.update(inside)
            elif not all(token.word.isupper() for token in words):
                titles.update(inside)
            else:
                continue
            if first in words and not openings.get(first.word):
                counterpart = first_word(other.tokens)
                openings[first.word] = first.word in other.raw or bool(counterpart and counterpart.text.islower())
        forms = {self.lower(word): word for counts in (titles, running) for word, _ in reversed(counts.most_common())}
        endings = Counter[str]()
        for word in forms.values():
            for length in _ENDINGS:
                endings[self.lower(word[-length:])] += 1 if word.istitle() else -1
        for word, is_own in openings.items():
            vote = next(filter(None, (endings[word[-length:]] for length in _ENDINGS)), 0)
            keeps = is_own or word[1:] != self.lower(word[1:]) or vote > 0
            forms.setdefault(self.lower(word), word if keeps else self.lower(word))
        variants = [
            word
            for word, count in running.items()
            if word != (form := forms[self.lower(word)])
            and (word.islower() or count >= max(_LEAST_EVIDENCE, 0 if word.isupper() else running[form] / 4))
        ]
        usual = {lower: "" if form == lower else form for lower, form in forms.items()}
        return replace(self, usual=usual, variants=sorted(variants))

    def _minor_words(self, sentences: Iterable[Sentence]) -> list[str]:
        votes = Counter[str]()
        for sentence in sentences:
            words = [token.word for token in sentence.tokens if token.kind == "word"]
            if words and words[0].istitle() and all(len(word) <= _SHORT + 1 or not word.islower() for word in words):
                for word in words[1:-1] if any(map(self._is_raised, words[1:])) else ():
                    votes[self.lower(word)] += 1 if word.islower() else -1
        return sorted(word for word, count in votes.items() if count >= _LEAST_EVIDENCE)

    @property
    def is_mixed(self) -> bool:
        """Whether the language uses capitals at all, and not only them."""
        return self.has_capitals and self.has_lower_case

    @property
    def is_lowered(self) -> bool:
        """Whether the corpus was put in lower case."""
        return self.has_lower_case and not self.has_capitals

    @cached_property
    def _variants(self) -> frozenset[str]:
        return frozenset(self.variants)

    def lower(self, word: str) -> str:
        """Return a word in lower case."""
        return (word.translate(_DOTTED_LOWER) if self.dotted else word).lower()

    def upper(self, word: str) -> str:
        """Return a word in capitals."""
        return (word.translate(_DOTTED_UPPER) if self.dotted else word).upper()

    def capitalized(self, word: str) -> str:
        """Return a word in lower case with a capital, and any other, such as `iPhone`, as it is."""
        if not word.islower():
            return word
        return (word[0].translate(_DOTTED_UPPER) if self.dotted else word[0]).title() + word[1:]

    def usual_form(self, word: str) -> str:
        """Return how a word is mostly written, or the word if it is unknown."""
        lower = self.lower(word)
        if not self.is_mixed:
            return lower if self.is_lowered else word
        return self.usual.get(lower, word) or lower

    def _is_raised(self, word: str) -> bool:
        return word.istitle() and word not in self._variants and self.usual_form(word).islower()

    def style(self, tokens: Sequence[Token]) -> Style:
        """Return how a line uses capitals."""
        first = first_word(tokens)
        if not self.has_lower_case or first is None:
            return Style()
        capital = not first.text[0].islower() if _has_case(first) else None
        words = [token.word for token in tokens if token.kind == "unspaced" or token.kind == "word"]
        if capital is False or not words or any(word.islower() and len(word) > _SHORT + 1 for word in words):
            return Style(capital)
        if all(word.isupper() for word in words):
            return Style(capital, upper=any(len(word) > 1 and self.usual_form(word) != word for word in words))
        raised = sum(map(self._is_raised, words[1:])) if self.is_mixed else 0
        lowered = [word for word in words if word.islower() and word not in self.minor]
        return Style(capital, title=raised > len(lowered) and all(len(word) <= _SHORT for word in lowered))

    def normalize(self, tokens: Sequence[Token], style: Style, everywhere: bool) -> None:
        """Give their usual form to the words whose capitals come from their place, or also to all rare spellings."""
        if not self.has_lower_case or not (self.has_capitals or everywhere):
            return
        opens, is_styled = True, style.title or style.upper
        for token in tokens:
            opens |= token.opens
            if token.kind == "word":
                token.capital_by_place = opens or is_styled
                if everywhere or (token.capital_by_place and not token.word.islower()):
                    token.word = self._normal_form(token, style, everywhere)
            opens &= token.kind in MARKS

    def _normal_form(self, token: Token, style: Style, everywhere: bool) -> str:
        word, usual = token.word, self.usual_form(token.word)
        if token.capital_by_place and (style.upper or self.capitalized(usual) == word):
            return usual
        return usual if everywhere and word not in self._variants else word
