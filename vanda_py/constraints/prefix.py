"""Completes a translation that a person has begun to type."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial

from vanda_py.constraints.closest import closest_product
from vanda_py.constraints.protocol import Constraint, Request, Requirement, require_strings
from vanda_py.constraints.typed import Typed, TypedWords
from vanda_py.constraints.units import folded, units
from vanda_py.core.forest import Forest
from vanda_py.errors import LimitError
from vanda_py.text.outputs import Output
from vanda_py.text.scripts import kind_of
from vanda_py.text.tokens import GOES_ON, JOINER, MASK_OPEN, Token

MOST_CHARACTERS = 5_000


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
        return request._replace(
            requirements=(*request.requirements, _Beginning(self.text, request.target_tokens(self.text)))
        )


@dataclass(frozen=True, eq=False)
class _Beginning(Requirement):
    text: str
    tokens: Sequence[Token]

    def product(self, forest: Forest, on: str) -> Forest:
        texts: dict[str, list[str]] = {}
        for token in (token for sentence in forest.input.sentences for token in sentence.tokens):
            for word in (token.word, token.word.strip(JOINER)) if MASK_OPEN in token.word else ():
                texts.setdefault(word, []).append(token.text)
        # The grammar sees no tag that has a partner, and here the partner may be yet to come.
        seen = {text for own in texts.values() for text in own}
        tokens = [token for token in self.tokens if token.kind != "tag" or token.text in seen]
        words = [_typed(token, before) for before, token in zip([None, *tokens], tokens, strict=False)]
        if not words:
            return forest
        words += [Typed("", "")] * self.text[-1].isspace()
        return closest_product(forest, partial(TypedWords(words).automaton, texts=texts), on)

    def finish(self, output: Output) -> Output:
        if (text := output.text).startswith(self.text):
            return output
        start, gap = self._junction(text)
        rest = _words_from(output.words, start)
        if rest and gap:
            rest[0] = replace(rest[0], gap=gap)
        return output._replace(words=[Token(self.text, self.text, ""), *rest])

    def _junction(self, text: str) -> tuple[int, str]:
        """Return the character of an output at which the typed text stops standing for it, and a gap to put there."""
        typed, written = units(self.text), units(text)
        spellings = [self.text[unit.start : unit.stop] for unit in typed]
        goes_on = bool(typed) and typed[-1].stop == len(self.text)
        touching = [index > 0 and unit.start == typed[index - 1].stop for index, unit in enumerate(typed)]
        words = [Typed(own, own, touches) for own, touches in zip(spellings, touching, strict=True)]
        # With a blank after it, the last word is complete.
        words += [] if goes_on else [Typed("", "")]
        count = TypedWords(words).covered([*(text[unit.start : unit.stop] for unit in written), " "]) - (not goes_on)
        count = max(0, min(count, len(written)))
        if not goes_on:
            return written[count].start if count < len(written) else len(text), ""
        last = written[count - 1] if count else None
        if last and last.key.startswith(typed[-1].key):
            ends = range(last.start, last.stop + 1)
            return next((end for end in ends if folded(text[last.start : end]) == typed[-1].key), last.stop), ""
        start = last.stop if last else 0
        would_fuse = kind_of(spellings[-1]) == "word" == kind_of(text[start : start + 1])
        return start, " " * would_fuse


def _typed(token: Token, before: Token | None) -> Typed:
    text = token.text if MASK_OPEN in token.word else token.word.strip(JOINER).removesuffix(GOES_ON)
    touches = before is not None and (not token.gap or before.word.endswith(GOES_ON))
    return Typed(token.word, text, touches, token.capital_by_place)


def _words_from(words: Sequence[Token], start: int) -> list[Token]:
    """Return the words of an output without its first so many characters."""
    for place, word in enumerate(words):
        if start < len(word.gap) + len(word.text):
            return [
                replace(word, gap=word.gap[start:], text=word.text[max(0, start - len(word.gap)) :]),
                *words[place + 1 :],
            ]
        start -= len(word.gap) + len(word.text)
    return []
