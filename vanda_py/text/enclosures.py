# ruff: noqa: RUF001
"""Tags, quotes and brackets come out balanced, around the translation of what they held.

Tags, and marks that the corpus lacks, are hidden from the grammar. Other marks are translated, since languages
have their own, and are mended if that goes wrong. Either way, the search keeps what they hold in one piece.
"""

from __future__ import annotations

import functools
import re
import sys
import unicodedata
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import chain
from typing import NamedTuple

from vanda_py.text.scripts import ESCAPED_QUOTE, kind_of
from vanda_py.text.steps import Pair, Step
from vanda_py.text.tokens import MARKS, Sentence, Token, place_after, remove, tie

_QUOTES = ('"“”„‟«»＂', "'‘’‚‹›`", "*", "**")
_OFTEN_ALONE = ("'", "’", "`", "*", "**", "<", ">")
_TAG = re.compile(r"<(/?)([\w:.\-]+)[^<>]*(?<!/)>")
_Pairs = list[tuple[Token, Token]]
_OPENS, _CLOSES, _EITHER = range(3)
_AGAINST_OMISSION = 3  # Leaving marks out must be so many times as common as any translation of them.
_TOUCHABLE = ("word", "number", "span")


@functools.lru_cache(1 << 12)
def _role(text: str, is_tag: bool) -> tuple[str, int] | None:
    """Return what the two ends of a pair have in common, and which end a token can be."""
    if is_tag:
        match = _TAG.fullmatch(text)
        return match and ("<" + match[2].lower(), _CLOSES if match[1] else _OPENS)
    if text == ESCAPED_QUOTE:
        return _QUOTES[0], _EITHER
    for family in _QUOTES:
        if text == family or (len(text) == 1 and text in family):
            return family, _EITHER
    if text in ("<", ">"):
        return "<>", _EITHER
    if len(text) == 1 and (category := unicodedata.category(text)) in ("Ps", "Pe"):
        name = re.sub("LEFT |RIGHT |FULLWIDTH ", "", unicodedata.name(text))
        return name, _OPENS if category == "Ps" else _CLOSES
    return None


def _match(tokens: Sequence[Token]) -> tuple[_Pairs, list[Token]]:
    """Return the pairs, inner ones first, and the ends that have no partner."""
    pairs, lone, open_ends = [], [], list[tuple[str, Token]]()
    for place, token in enumerate(tokens):
        if (token.kind not in MARKS and token.kind != "tag") or not (role := _role(token.text, token.kind == "tag")):
            continue
        family, end = role
        can_open, can_close = end == _OPENS, end == _CLOSES
        if end == _EITHER:
            can_open, can_close = _ends(tokens, place)
        depths = [depth for depth, (other, _) in enumerate(open_ends) if other == family] if can_close else []
        if depths:
            pairs.append((open_ends[depths[-1]][1], token))
            lone += [other for _, other in open_ends[depths[-1] + 1 :]]
            del open_ends[depths[-1] :]
        elif can_open:
            open_ends.append((family, token))
        else:
            lone.append(token)
    return pairs, lone + [token for _, token in open_ends]


def _ends(tokens: Sequence[Token], place: int) -> tuple[bool, bool]:
    """Say by its spacing whether a mark can open, and whether it can close."""
    text, is_last = tokens[place].text, place + 1 == len(tokens)
    touches_left, touches_right = place > 0 and not tokens[place].gap, not is_last and not tokens[place + 1].gap
    follows_word = touches_left and tokens[place - 1].kind in _TOUCHABLE
    if text in ("<", ">", "*", "**"):
        return text != ">" and touches_right and not follows_word, text != "<" and touches_left
    return not is_last and not (follows_word and not touches_right), place > 0 and (touches_left or not touches_right)


class _Hidden(NamedTuple):
    """A mark that the grammar does not see, with the gaps on either side of it."""

    token: Token
    before: str
    after: str


class _Enclosure(NamedTuple):
    """What lies between two characters. An end is missing where it stands in another sentence."""

    start: int
    stop: int
    opener: Token | None
    closer: Token | None
    words: Sequence[str]
    """How the corpus spells the ends."""
    held: Sequence[Token]
    hidden: Mapping[Token, _Hidden]

    def holds(self, token: Token) -> bool:
        return self.start <= token.start < self.stop


@dataclass(frozen=True)
class Enclosures(Step, kind="enclosures"):
    """A pair of marks is named by its two ends with a blank between them."""

    translations: Mapping[str, str] = field(default_factory=dict)
    """What each source pair mostly becomes, which is "" if translators mostly leave it out."""
    closers: Mapping[str, str] = field(default_factory=dict)
    """What closes each opening mark of the target language."""
    known: Sequence[str] = ()
    """The source marks that rules may read."""
    paddings: Mapping[str, str] = field(default_factory=dict)
    """The gap after each opening mark of the target language, as in « mot »."""

    @staticmethod
    def learn(pairs: Iterable[Pair]) -> Enclosures:
        """Learn from pairs that are cut into tokens."""
        translations, closers, known = Counter[tuple[str, str]](), Counter[tuple[str, str]](), set[str]()
        paddings = Counter[tuple[str, str]]()
        for source, target in pairs:
            ours, theirs = _marks(source), _marks(target)
            known.update(token.text for pair in ours for token in pair)
            closers.update((opener.text, closer.text) for opener, closer in theirs)
            paddings.update((first.text, target.tokens[target.tokens.index(first) + 1].gap) for first, _ in theirs)
            if len(ours) == len(theirs):
                translations.update(zip(map(_name, ours), map(_name, theirs), strict=True))
            elif not theirs:
                translations.update((_name(pair), "") for pair in ours)
        for pair in [pair for pair in translations if not pair[1]]:
            translations[pair] = translations[pair] // _AGAINST_OMISSION - 1
        usual = _commonest(+translations)
        return Enclosures(usual, _commonest(closers), sorted(known), _commonest(paddings))

    def prepare(self, sentence: Sentence) -> None:
        pairs, lone = _match(sentence.tokens)
        if not (pairs or lone):
            return
        found = self._enclosures(sentence.tokens, pairs, lone)
        for enclosure in found:
            if len(enclosure.held) > 1:
                first, last = enclosure.opener, enclosure.closer
                sentence.zones.append((first.start if first else 0, last.stop if last else len(sentence.raw)))
        sentence.notes["enclosures"] = found, set(lone)

    def _enclosures(
        self, tokens: list[Token], pairs: _Pairs, lone: list[Token], hides_marks: bool = True
    ) -> list[_Enclosure]:
        """Hide what the grammar should not see. Return the enclosures, inner ones first."""
        ends: list[tuple[Token | None, Token | None]] = [*pairs]
        if lone:
            words = [token.start for token in tokens if token.kind not in MARKS and token.kind != "tag"]
            edges = [token for token in lone if words and (token.text not in _OFTEN_ALONE or len(tokens) > 2)]
            ends += [(None, token) for token in edges if token.start > words[-1]]
            ends += [(token, None) for token in reversed(edges) if token.start < words[0]]
        found = []
        for opener, closer in reversed(ends):
            start, stop = opener.stop if opener else 0, closer.start if closer else sys.maxsize
            own = [token for token in (opener, closer) if token]
            held = [token for token in tokens if start <= token.start < stop and token.kind != "tag"]
            if held:
                is_hidden = own[0].kind == "tag" or (hides_marks and len(own) == 2 and own[0].word not in self.known)
                hidden = {token: _hide(tokens, token) for token in own if is_hidden}
                found.append(_Enclosure(start, stop, opener, closer, [token.word for token in own], held, hidden))
        return found[::-1]

    def prepare_target(self, sentence: Sentence) -> None:
        if "<" in sentence.raw:
            self._enclosures(sentence.tokens, *_match(sentence.tokens), hides_marks=False)

    def prepare_pair(self, source: Sentence, target: Sentence) -> None:
        """Marks are tied where both sides have as many pairs, so that rules keep them in their places."""
        self.prepare_target(source)
        self.prepare_target(target)
        if (ours := _marks(source)) and len(ours) == len(theirs := _marks(target)):
            tie(*({token: end for pair in side for end, token in enumerate(pair)} for side in (ours, theirs)))

    def finish(self, words: list[Token], sentence: Sentence) -> None:
        enclosures, typed_alone = sentence.notes.get("enclosures", ([], set()))
        pairs, lone = _match(words)
        if not (enclosures or pairs or lone):
            return
        for opener, closer in pairs:
            if not opener.copied and opener.text in self.closers and not _is_like_source(opener, closer):
                closer.text = self.closers[opener.text]
        ends = {token for each in enclosures for token in (each.opener, each.closer) if token}
        wrong = [each for each in enclosures if each.hidden or not _claim(each, words, pairs, lone)]
        # A pair that stands for the input's marks, but around the wrong words, goes too.
        lone += chain(*(pair for pair in pairs if ends.intersection([*pair[0].sources, *pair[1].sources])))
        for word in lone:
            is_spare = word.text not in _OFTEN_ALONE and not word.copied and not typed_alone.intersection(word.sources)
            if word.kind in MARKS and (is_spare or (word.sources and ends.issuperset(word.sources))):
                _drop(words, word)
        for enclosure in wrong:
            self._enclose(words, enclosure, typed_alone)

    def _enclose(self, words: list[Token], enclosure: _Enclosure, typed_alone: set[Token]) -> None:
        opener, closer = enclosure.opener, enclosure.closer
        texts = [token.text if token else "" for token in (opener, closer)]
        if not enclosure.hidden and opener and closer:
            texts = self.translations.get(" ".join(enclosure.words), " ".join(texts)).split(" ")
        placed = [pair for pair in _match(words)[0] if not typed_alone.intersection(pair[0].sources)]
        start, stop = _balanced([(words.index(a), words.index(b)) for a, b in placed], *_hull(words, enclosure))
        padding = self.paddings.get(texts[0], "")
        if closer and texts[-1]:
            _insert(words, stop, texts[1], closer, enclosure, padding)
        if opener and texts[0]:
            _insert(words, start, texts[0], opener, enclosure, padding)


def _commonest(counts: Counter[tuple[str, str]]) -> dict[str, str]:
    return dict(pair for pair, _ in reversed(counts.most_common()))


def _marks(sentence: Sentence) -> _Pairs:
    return [pair for pair in _match(sentence.tokens)[0] if pair[0].kind != "tag"]


def _name(pair: tuple[Token, Token]) -> str:
    return f"{pair[0].text} {pair[1].text}"


def _is_like_source(*words: Token) -> bool:
    return all(any(source.text == word.text for source in word.sources) for word in words)


def _hide(tokens: list[Token], token: Token) -> _Hidden:
    place = tokens.index(token)
    hidden = _Hidden(token, token.gap, tokens[place + 1].gap if place + 1 < len(tokens) else "")
    remove(tokens, token)
    return hidden


def _drop(words: list[Token], word: Token) -> None:
    """The blanks around a mark go with it, in a script that has none."""
    place = words.index(word)
    remove(words, word)
    if 0 < place < len(words) and {words[place - 1].kind, words[place].kind} <= {"unspaced", "wide mark"}:
        words[place].gap = ""


def _hull(words: Sequence[Token], enclosure: _Enclosure) -> tuple[int, int]:
    """Return the run of an output that holds the translation of what was enclosed."""
    places = [place for place, word in enumerate(words) if any(map(enclosure.holds, word.sources))]
    near = places[0] if places else place_after(words, enclosure.start)
    # An enclosed word without a link most likely became a word that has none either.
    linked = {source for word in words for source in word.sources}
    lost = sum(token not in linked and token.kind not in MARKS for token in enclosure.held)
    free = [place for place, word in enumerate(words) if not word.sources and word.kind not in MARKS] if lost else []
    if places:
        places += [place for place in free if place in (places[0] - 1, places[-1] + 1)][:lost]
    elif free:
        places = [min(free, key=lambda place: abs(place - near))]
    return (min(places), max(places) + 1) if places else (near, near)


def _claim(enclosure: _Enclosure, words: list[Token], pairs: _Pairs, lone: list[Token]) -> bool:
    """Take the marks that stand rightly for an enclosure out of those that are left. Say whether there were any."""
    ends = {enclosure.opener, enclosure.closer}
    if None in ends:
        found = [word for word in chain(lone, *pairs) if ends.intersection(word.sources)][:1]
        lone[:] = [word for word in lone if word not in found]
        pairs[:] = [pair for pair in pairs if not set(pair).intersection(found)]
        return bool(found)
    start, stop = _hull(words, enclosure)
    for pair in sorted(pairs, key=lambda pair: not ends.intersection(pair[0].sources)):
        first, last = words.index(pair[0]), words.index(pair[1])
        surplus = [word for word in (*words[first + 1 : start], *words[stop:last]) if word.kind not in MARKS]
        if first <= start and stop <= last + 1 and all(ends.issuperset(word.sources) for word in surplus):
            pairs.remove(pair)
            return True
    return False


def _balanced(pairs: Sequence[tuple[int, int]], start: int, stop: int) -> tuple[int, int]:
    """Widen a run until it cuts no pair."""
    for first, last in pairs:
        if (start <= first < stop) != (start <= last < stop):
            return _balanced(pairs, min(start, first), max(stop, last + 1))
    return start, stop


def _insert(words: list[Token], place: int, text: str, source: Token, enclosure: _Enclosure, padding: str) -> None:
    """A mark that was hidden keeps the gaps that it was typed with."""
    gap, opens = words[place].gap if place < len(words) else "", source is enclosure.opener
    before, after = (gap, padding) if opens else (padding, gap)
    if typed := enclosure.hidden.get(source):
        before, after = (before, typed.after) if opens else (typed.before, after)
        if place and gap == max(typed.before, typed.after, key=len):
            before, after = typed.before, typed.after
    elif kind_of(text) == "wide mark" and place > 0:
        before = after = ""
    if place < len(words):
        words[place].gap = after
    words.insert(
        place, Token(text, text, before, kind=source.kind if typed else kind_of(text), sources=(source,), copied=True)
    )
