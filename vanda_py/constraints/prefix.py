"""Completes a translation that a person has begun to type."""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial

from vanda_py.constraints.closest import closest_product
from vanda_py.constraints.guessing import likeliest_word
from vanda_py.constraints.protocol import Constraint, Request, Requirement, require_strings
from vanda_py.constraints.typed import Typed, TypedWords, bare
from vanda_py.constraints.units import folded, units
from vanda_py.core.forest import Forest
from vanda_py.errors import LimitError
from vanda_py.features.ngram import NgramModel
from vanda_py.text.outputs import Output
from vanda_py.text.scripts import kind_of
from vanda_py.text.tokens import GOES_ON, JOINER, MASK_OPEN, Sentence, Token

MOST_CHARACTERS = 5_000

_MARKUP = re.compile(r"</?\w[^<>]*>|[_&~]")


@dataclass(frozen=True)
class Prefix(Constraint):
    """The output begins with this text, character for character, which may end in the middle of a word.

    If no derivation does, the text takes the place of the beginning of the one that comes closest.
    """

    text: str

    splits = False

    def constrain(self, request: Request) -> Request:
        """Require the text of the output."""
        if not self.text:
            return request
        if len(self.text) > MOST_CHARACTERS:
            raise LimitError(f"the prefix has {len(self.text):,} characters; the limit is {MOST_CHARACTERS:,}")
        require_strings(request.grammar, request.target, "a prefix")
        return request._replace(requirements=(*request.requirements, _Beginning(self.text, request)))


class _Beginning(Requirement):
    def __init__(self, text: str, request: Request) -> None:
        sentences: Sequence[Sentence] = getattr(request.input, "sentences", ())
        seen = [token for sentence in sentences for token in sentence.tokens]
        self.text, self.masked = text, dict[str, list[str]]()
        for token in (token for token in seen if MASK_OPEN in token.word):
            for word in {token.word, token.word.strip(JOINER)}:
                self.masked.setdefault(word, []).append(token.text)
        # The text steps may have hidden an access key and some tags from the grammar, and will put them back.
        visible = "".join(token.text for token in seen)
        hidden = [each for each in _MARKUP.findall(sentences[0].raw if sentences else "") if each not in visible]
        self.marker = next((each for each in hidden if len(each) == 1), "")
        plain = text
        for each in hidden:
            plain = plain.replace(each, "")
        self.tokens = request.target_tokens(plain)
        self.is_after_blank = plain[-1:].isspace()
        models = (each for _, each in request.features.terms if isinstance(each, NgramModel) and not each.classes)
        self.model = next(models, None)

    def _without_key(self, text: str) -> str:
        return text.replace(self.marker, "") if self.marker else text

    def product(self, forest: Forest, on: str) -> Forest:
        if not self.tokens:
            return forest
        words = [*map(_typed, self.tokens, [None, *self.tokens]), *[Typed("", "")] * self.is_after_blank]
        return closest_product(forest, partial(TypedWords(words).automaton, texts=self.masked), on)

    def finish(self, output: Output) -> Output:
        if (text := output.text).startswith(self.text):
            return output
        start, is_inside_word = _junction(self._without_key(self.text), self._without_key(text))
        words = output.words
        if self.marker and self.marker in self.text:
            words = [replace(word, text=self._without_key(word.text)) for word in words]
        elif self.marker:
            start += self.marker in text[:start]
        typed, rest = self.text if is_inside_word else self.text + self._guess(), _words_from(words, start)
        following = "".join(word.gap + word.text for word in rest[:2])[:1]
        if not is_inside_word and kind_of(self._without_key(typed)[-1:]) == "word" == kind_of(following):
            rest[0] = replace(rest[0], gap=" ")
        return output._replace(words=[Token(typed, typed, ""), *rest])

    def _guess(self) -> str:
        """Return the rest of a last word that the derivation lacks."""
        if not self.model or not self.tokens or not self.text[-1].isalpha() or MASK_OPEN in self.tokens[-1].word:
            return ""
        *before, last = self.tokens
        typed = bare(last.word)
        beginnings = {typed, typed.lower(), typed.capitalize()} if last.capital_by_place else {typed}
        word = likeliest_word(self.model, [token.word for token in before], sorted(beginnings))
        return bare(word)[len(typed) :] if word else ""


def _typed(token: Token, before: Token | None) -> Typed:
    touches = before is not None and (not token.gap or before.word.endswith(GOES_ON))
    return Typed(
        token.word, token.text if MASK_OPEN in token.word else bare(token.word), touches, token.capital_by_place
    )


def _junction(typed: str, output: str) -> tuple[int, bool]:
    """Return the character of an output up to which some typed text stands for it, and whether its last word fits."""
    ours, theirs = units(typed), units(output)
    if not ours:
        return 0, False
    words = []
    for unit, before in zip(ours, [None, *ours], strict=False):
        text = typed[unit.start : unit.stop]
        words.append(Typed(text, text, before is not None and before.stop == unit.start))
    written = [output[unit.start : unit.stop] for unit in theirs]
    if ours[-1].stop < len(typed):
        # After a blank, the last word is complete. The empty one that follows fits the first word of the rest.
        count = max(0, TypedWords([*words, Typed("", "")]).covered([*written, " "]) - 1)
        return theirs[count].start if count < len(theirs) else len(output), False
    if not (count := TypedWords(words).covered(written)):
        return 0, False
    last = theirs[count - 1]
    ends = (end for end in range(last.start, last.stop + 1) if folded(output[last.start : end]) == ours[-1].key)
    return next(((end, True) for end in ends), (last.stop, False))


def _words_from(words: Sequence[Token], start: int) -> list[Token]:
    """Return the words of an output without its first so many characters."""
    for place, word in enumerate(words):
        if start < len(word.gap) + len(word.text):
            first = replace(word, gap=word.gap[start:], text=word.text[max(0, start - len(word.gap)) :])
            return [first, *words[place + 1 :]]
        start -= len(word.gap) + len(word.text)
    return []
