"""Where words touch. A token that touches a neighbour against the default carries a joiner, as in `(￭ a ￭)`."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import pairwise

from vanda_py.text.scripts import APOSTROPHES, compiled, kind_of
from vanda_py.text.steps import Pair, Step
from vanda_py.text.tokens import BLANK, JOINER, Reading, Sentence, Token

_UNSPACED = ("unspaced", "wide mark")
_OWNERS = {"mark": 3, "span": 2, "tag": 2, "number": 1, "word": 0, "unspaced": -1, "wide mark": -1}
"""Of two tokens that touch, the higher carries the joiner, so that words keep one spelling."""
_NO_BREAK = ("\u00a0", "\u202f", "\u2009", "\u200b", "\u3000")
_LEAST_SHARES = {" ": 0.1} | dict.fromkeys(_NO_BREAK, 0.01)  # Of the lines, for a gap to be learned.


def _default_gap(left: str, right: str, tight: Sequence[str]) -> str:
    if left not in _UNSPACED and right not in _UNSPACED:
        return " "
    other = right if left == "unspaced" else left
    return "" if "wide mark" in (left, right) or other == "unspaced" or other in tight else " "


def _join(tokens: Sequence[Token], places: Iterable[int]) -> None:
    """Give a joiner to one of the tokens on either side of each place."""
    for place in places:
        left, right = tokens[place - 1], tokens[place]
        # A mark that nothing touches from the left opens something, as do the marks right after it.
        is_opening = left.kind == "mark" and not left.word.startswith(JOINER)
        is_elided = left.kind == right.kind == "word" and left.word[-1] in APOSTROPHES
        if _OWNERS[left.kind] > _OWNERS[right.kind] or is_opening or is_elided:
            left.word += JOINER
            left.readings = [Reading((*own[:-1], own[-1] + JOINER), values) for own, values in left.readings]
        else:
            right.word = JOINER + right.word
            right.readings = [Reading((JOINER + own[0], *own[1:]), values) for own, values in right.readings]


@dataclass(frozen=True)
class Spacing(Step, kind="spacing"):
    """Spells the spacing of raw text into its tokens. A tokenised side has a blank between any two."""

    raw_source: bool = True
    raw_target: bool = True
    tight: Sequence[str] = ("word", "number", "span")
    """The kinds of token that touch a word of a target script without blanks."""
    gaps: Sequence[str] = ()
    """The gaps that the target language uses against the default. Each is a token."""
    loose: Mapping[str, str] = field(default_factory=dict)
    """The usual spelling of punctuation that the source side never has between blanks."""

    @staticmethod
    def learn(pairs: Sequence[Pair], raw_source: bool, raw_target: bool) -> Spacing:
        """Learn from pairs that are cut into tokens."""
        neighbours, spellings = Counter[tuple[str, str, str]](), Counter[tuple[str, bool]]()
        for source, target in pairs:
            neighbours.update([(left.kind, right.kind, right.gap) for left, right in pairwise(target.tokens)])
            spellings.update([(token.word, not token.gap) for token in source.tokens[1:] if token.kind == "mark"])
        votes = Counter[str]()
        for (left, right, gap), count in neighbours.items():
            if "unspaced" in (left, right):
                votes[right if left == "unspaced" else left] += -count if gap else count
        tight = [kind for kind in ("word", "number", "span") if (votes[kind] or votes["unspaced"]) > 0]
        odd = Counter[str]()
        for (left, right, gap), count in neighbours.items():
            odd[gap] += count * (gap != " " or left == right == "unspaced")
        gaps = [gap for gap, share in _LEAST_SHARES.items() if odd[gap] > share * len(pairs)]
        marks = {mark for mark, _ in spellings if compiled(r"\p{Terminal_Punctuation}+").fullmatch(mark)}
        loose = {mark: JOINER + mark for mark in sorted(marks) if spellings[mark, True] > 50 * spellings[mark, False]}
        return Spacing(raw_source, raw_target, tight, gaps, loose if raw_source else {})

    def prepare(self, sentence: Sentence) -> None:
        """What touches a script without blanks must not touch its translation, so it gets no joiner."""
        if not self.raw_source:
            return
        tokens = sentence.tokens
        touching = [place for place in range(1, len(tokens)) if not tokens[place].gap]
        _join(tokens, [p for p in touching if tokens[p - 1].kind not in _UNSPACED and tokens[p].kind not in _UNSPACED])
        for token in tokens:
            if token.kind == "mark":
                token.word = self.loose.get(token.word, token.word)

    def prepare_target(self, sentence: Sentence) -> None:
        if not self.raw_target:
            return
        tokens, touching = sentence.tokens[:1], []
        for left, right in pairwise(sentence.tokens):
            default = _default_gap(left.kind, right.kind, self.tight)
            if default and not right.gap:
                touching.append(len(tokens))
            elif right.gap != default and right.gap in self.gaps:
                tokens.append(Token(BLANK + right.gap.strip(" "), right.gap))
            tokens.append(right)
        _join(tokens, touching)
        sentence.tokens = tokens

    def finish(self, words: list[Token], sentence: Sentence) -> None:
        kept: list[Token] = []
        gap: str | None = None  # What the word before asks for.
        for word in words:
            spelled = word.word
            if spelled[0] == BLANK:
                gap = spelled[1:] or " "
                continue
            word.word = spelled.strip(JOINER)
            if not word.copied:
                word.text, word.kind = word.word, kind_of(word.word)
            if kept and self.raw_target:
                gap = gap or ("" if spelled[0] == JOINER else gap)
                word.gap = _default_gap(kept[-1].kind, word.kind, self.tight) if gap is None else gap
                if gap is None and " " not in self.gaps and _is_own_mark(kept[-1], word):
                    word.gap = ""
                _keep_typed_gap(kept[-1], word, sentence.tokens)
            kept.append(word)
            gap = "" if spelled[-1] == JOINER else None
        words[:] = kept


def _is_own_mark(left: Token, right: Token) -> bool:
    """Say whether a word of a script without blanks meets a mark that such scripts use as their own, such as “."""
    mark, word = (left, right) if left.kind == "mark" else (right, left)
    return mark.kind == "mark" and word.kind == "unspaced" and not mark.copied and not mark.text.isascii()


def _keep_typed_gap(left: Token, right: Token, inputs: Sequence[Token]) -> None:
    """Words that were neighbours in the input keep their gap if both are as typed, or if it is no plain blank."""
    for source in right.sources:
        if source.gap != right.gap and (place := inputs.index(source)) and inputs[place - 1] in left.sources:
            are_typed = all(word.copied or word.kind == "span" for word in (left, right))
            if are_typed or (right.gap == " " and source.gap):
                right.gap = source.gap
