# ruff: noqa: RUF001
"""Splits a text into sentences, and puts their translations together again with its spacing."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise

from vanda_py.core.parts import Part
from vanda_py.text.scripts import compiled, kind_of
from vanda_py.text.steps import Step
from vanda_py.text.tokens import MARKS, Sentence, Token

_TERMINAL = r"[\p{Sentence_Terminal}…]+"
_CLOSING = r"[\p{Pe}\p{Quotation_Mark}]|</.*"
_LINE_BREAK = r"[\n\r\v\f\x85\u2028\u2029]"
_SHORT = 2  # Letters of a capitalised word that is more likely a title or an initial than the end of a sentence.
_LONGEST_ABBREVIATION, _LEAST_EVIDENCE = 5, 2


@dataclass(frozen=True)
class Splitter(Part, kind="splitter"):
    """For one language."""

    abbreviations: Sequence[str] = ()
    """Words that mostly have a full stop after them inside a line."""
    openers: Sequence[str] = ()
    """Words that mostly have a capital only at the start of a line."""

    @staticmethod
    def learn(sentences: Iterable[Sentence]) -> Splitter:
        """Learn from lines that are cut into tokens."""
        dotted, first, counts = Counter[str](), Counter[str](), Counter[str]()
        for sentence in sentences:
            words = sentence.words
            counts.update(words)
            first.update(words[:1])
            if "." in words[:-2]:
                dotted.update(word for word, following in pairwise(words[:-2]) if following == ".")
        short = (word for word in dotted if len(word) <= _LONGEST_ABBREVIATION and word.isalpha())
        abbreviations = [word for word in short if dotted[word] >= max(_LEAST_EVIDENCE, 0.75 * counts[word])]
        openers = [word for word in first if word.istitle() and first[word] >= max(_LEAST_EVIDENCE, counts[word] / 2)]
        return Splitter(sorted(abbreviations), sorted(openers))

    @cached_property
    def _sets(self) -> tuple[frozenset[str], frozenset[str]]:
        return frozenset(self.abbreviations), frozenset(self.openers)

    def mark(self, sentence: Sentence) -> None:
        """Mark the tokens that open a sentence after a full stop or the like. An abbreviation takes in its stop."""
        tokens, absorbed = sentence.tokens, []
        for place, token in enumerate(tokens[1:-1], 1):
            if token.kind not in MARKS or not compiled(_TERMINAL).fullmatch(token.text):
                continue
            following, before = place + 1, tokens[place - 1]
            while following < len(tokens) and _trails(tokens[following], token):
                following += 1
            if following == len(tokens):
                break
            if self._ends(before, token, tokens[following : following + 3]):
                tokens[following].opens = True
            elif token.text == "." and not token.gap and tokens[place + 1].gap and self._is_abbreviation(before):
                before.word, before.text, before.stop = before.word + ".", before.text + ".", token.stop
                absorbed.append(token)
        if absorbed:
            sentence.tokens = [token for token in tokens if token not in absorbed]

    def _is_abbreviation(self, token: Token) -> bool:
        word = token.text
        is_short = len(word) == 1 or (len(word) <= _SHORT and word.istitle())
        return token.kind == "word" and word[-1].isalpha() and (is_short or "." in word or word in self._sets[0])

    def _ends(self, before: Token, stop: Token, after: Sequence[Token]) -> bool:
        if stop.kind == "wide mark":
            is_quoted = after[0].start > stop.stop + len(after[0].gap)
            return after[0].kind != "unspaced" or not is_quoted
        following = next((token.text for token in after if token.kind not in MARKS and token.kind != "tag"), "")
        if not after[0].gap or not following or following[0].islower():
            return False
        abbreviations, openers = self._sets
        if stop.text not in (".", "...", "…") or following in openers:
            return before.text not in abbreviations or stop.text != "."
        is_numbering = before.text.isdigit() or (len(before.text) < _LONGEST_ABBREVIATION and following[0].isdigit())
        return stop.text == "." and not is_numbering and not self._is_abbreviation(before)


def _trails(token: Token, stop: Token) -> bool:
    """Say whether a token still belongs to the sentence that a stop ends."""
    if stop.kind == "wide mark" and token.text in "“‘":
        return False
    is_closing = compiled(_TERMINAL).fullmatch(token.text) or compiled(_CLOSING).fullmatch(token.text)
    return bool(is_closing) and (token.gap in ("", "\u00a0", "\u202f") or token.text in ")»")


@dataclass(frozen=True)
class Sentences(Step, kind="sentences"):
    """A line break always ends a sentence, and so does a tab in raw text."""

    source: Splitter
    target: Splitter
    tokenized: bool = False
    """Whether the source side was, so that blanks and tabs only separate words."""

    def prepare(self, sentence: Sentence) -> None:
        self.source.mark(sentence)
        if sentence.stays_whole:
            for token in sentence.tokens:
                token.opens = False
        elif not sentence.raw.isprintable():
            for token in sentence.tokens[1:]:
                if ("\t" in token.gap and not self.tokenized) or compiled(_LINE_BREAK).search(token.gap):
                    token.opens = True

    def prepare_target(self, sentence: Sentence) -> None:
        self.target.mark(sentence)

    def sentences(self, sentence: Sentence) -> list[Sentence]:
        tokens, raw = sentence.tokens, sentence.raw
        if not tokens:
            return [sentence]
        starts = [0, *[place for place, token in enumerate(tokens) if token.opens]]
        befores = [raw[: tokens[0].start], *[""] * (len(starts) - 1)]
        afters = [*[tokens[start].gap for start in starts[1:]], raw[tokens[-1].stop :]]
        if self.tokenized:
            befores[0], afters = "", [*(gap if "\n" in gap else " " for gap in afters[:-1]), ""]
        parts = []
        for (start, stop), before, after in zip(pairwise([*starts, len(tokens)]), befores, afters, strict=True):
            tokens[start].gap = ""
            notes = sentence.notes | {"margins": (before, after, stop < len(tokens), tokens[stop - 1].kind)}
            parts.append(Sentence(raw, tokens[start:stop], sentence.is_split, notes, ordered=sentence.ordered))
        return parts

    def finish(self, words: list[Token], sentence: Sentence) -> None:
        before, after, goes_on, last_kind = sentence.notes.get("margins", ("", "", False, ""))
        if goes_on and words and not after.strip(" "):
            # A wide full stop brings its own space, and a narrow one needs a blank.
            is_wide = kind_of(words[-1].text) == "wide mark"
            after = after if is_wide == (last_kind == "wide mark") else "" if is_wide else " "
        if words:
            words[0].gap = before
        if after:
            words.append(Token("", "", after))
