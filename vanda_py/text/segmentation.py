# ruff: noqa: RUF001
"""Cuts text into words and marks. The tokens and their gaps in a row always give the text back."""

from __future__ import annotations

import html
import re
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import accumulate
from typing import Any

from vanda_py.core.parts import Part
from vanda_py.text.accents import INVISIBLE, normalized
from vanda_py.text.pieces import Pieces
from vanda_py.text.scripts import EXTENDING, UNSPACED, clusters, compiled, kind_of
from vanda_py.text.steps import Step
from vanda_py.text.tokens import Kind, Sentence, Token

_Cut = tuple[str, str, int, int, Kind]
"""The word and the text of a token, where it starts and stops in its chunk, and its kind."""

_PUNCTUATION = r"[\p{Terminal_Punctuation}()]"
_NEVER_LETTERS = r"[[\p{Terminal_Punctuation}\p{Quotation_Mark}\p{Bidi_Mirrored}\p{Pd}/\\…]--['’]]"
_GAP = r"[\s\u200b\x1c-\x1f]"
_INSIDE_WORDS = r"['’&@+~·]|\.(?!(?<=\p{Ll}\.)\p{Lu}\p{Ll})|(?<=\d)[,\u00a0\u202f٫٬](?=\d)"
# A change of script parts words, where a language mixes scripts without blanks.
_SCRIPTS = [f"[[{script}]&&{UNSPACED}]" for script in (r"\p{Han}〆", r"\p{Hiragana}", r"\p{Katakana}ーｰ", UNSPACED)]
_RUNS = "|".join(f"{script}[{script}{EXTENDING}{INVISIBLE}]*" for script in _SCRIPTS)
_APOSTROPHE = re.compile("(?<=.)['’](?=.)")
_TOKENISED_LINE = re.compile(r" [.,?!。、](?: |$)")
_PLAIN_QUOTES = str.maketrans("“”„«»‘’‚", '"""""\'\'\'')

_TOKENISED_SHARE = 0.8  # Of the punctuation that stands between blanks.
_BOUND_SHARE = 0.8  # Of the words with a mark that are no other word without it.
_COMMON_LETTER = 0.1  # With a mark in this share of all words, half of them suffice.
_LEAST_HOSTS = 3
# The characters of text for each piece that is learned, and the longest piece.
# Longer runs of ideographs are mostly several words.
_IDEOGRAPHIC_PIECES, _OTHER_PIECES = (50, 2), (400, 16)
_IDEOGRAPH = r"\p{Han}"
_FEWEST_PIECES, _MOST_PIECES = 100, 30_000
_FEW_PIECES = (1, 4, 6, 9, 13, 19, 28, 42, 63, 100, 200)  # The sizes among which a small corpus chooses.
_MOST_CACHED, _LONGEST_CACHED = 1 << 17, 20


@dataclass(frozen=True, eq=False)
class Segmenter(Part, kind="segmenter"):
    """For one language."""

    tokenized: bool = False
    """Whether the corpus was already cut into tokens. Raw input is then cut to look like it."""
    known: Sequence[str] = ()
    """The tokens of such a corpus that would otherwise be cut."""
    letters: str = ""
    """Marks that are letters in this language."""
    clitics: Sequence[str] = ()
    """What an apostrophe ties to many words, such as `l'` and `'s`."""
    pieces: Pieces | None = None
    """With `ideographs`, the words of scripts without blanks."""
    ideographs: Pieces | None = None
    has_unspaced: bool = False
    """Whether the corpus has such a script. Where it has too few ideographs to find words, each is one."""

    @staticmethod
    def learn(sentences: Iterable[Sentence]) -> Segmenter:
        """Learn from sentences that are split at blanks."""
        chunks = Counter[str]()
        for sentence in sentences:
            chunks.update([normalized(token.text) for token in sentence.tokens if token.kind == "word"])
        runs = Counter[str]()
        for chunk, count in chunks.items():
            for run in () if chunk.isascii() else compiled(_RUNS).findall(chunk):
                runs[run] += count
        ideographic = {run: count for run, count in runs.items() if compiled(_IDEOGRAPH).match(run)}
        others = {run: count for run, count in runs.items() if run not in ideographic}
        plain = Segmenter(
            pieces=_pieces(others, *_OTHER_PIECES) or (Pieces.concise(others, _FEW_PIECES) if others else None),
            ideographs=_pieces(ideographic, *_IDEOGRAPHIC_PIECES),
            has_unspaced=bool(runs),
        )
        if _is_tokenized(chunks):
            known = sorted(chunk for chunk in chunks if not chunk.isalnum() or kind_of(chunk) == "unspaced")
            spelled = map(html.unescape, known)
            clitics = [word for word in spelled if re.fullmatch(r"'[^\W\d]{1,2}|[^\W\d]{1,2}'", word)]
            return replace(plain, tokenized=True, known=known, clitics=clitics)
        words = {
            word.lower() for chunk in chunks for word in compiled(rf"{_NEVER_LETTERS}|{UNSPACED}").split(chunk) if word
        }
        letters = _letters(words)
        clitics = [clitic for clitic in _clitics(words) if not set(clitic) & set(letters)]
        return replace(plain, letters=letters, clitics=clitics)

    @cached_property
    def _pattern(self) -> Any:
        letter = rf"[[\w{INVISIBLE}{re.escape(self.letters)}]--{UNSPACED}]"
        letters = f"{letter}[{letter}{EXTENDING}]*"
        inside = _INSIDE_WORDS + ("|[-/]" if self.tokenized else "")
        repeated = rf"(?:\.{{2,}}|-{{2,}}|\*\*){EXTENDING}*"
        return compiled(rf"{_RUNS}|{letters}(?:(?:{inside}){letters})*|{repeated}|(?!{_GAP})\X")

    @cached_property
    def _spellings(self) -> Mapping[str, str]:
        """How a tokenised corpus spells a raw token, such as `&quot;`."""
        return {html.unescape(word): word for word in self.known} | {word: word for word in self.known}

    @cached_property
    def _caches(self) -> tuple[dict[str, list[_Cut]], dict[str, list[_Cut]]]:
        """The cuts of short chunks, and of what the pattern finds in any chunk."""
        return {}, {}

    def cut(self, sentence: Sentence, as_corpus: bool = False) -> None:
        """Cut the chunks of a sentence. With `as_corpus`, it is tokenised if the corpus was."""
        if sentence.is_split or (self.tokenized and (as_corpus or _TOKENISED_LINE.search(sentence.raw))):
            _classify(sentence)
            return
        tokens, gap, known = [], "", self._caches[0]
        for chunk in sentence.tokens:
            text, gap = chunk.text, gap + chunk.gap
            if chunk.kind != "word" or (text.isalnum() and text.isascii()):
                chunk.gap, gap = gap, ""
                tokens.append(chunk)
                continue
            first, done = chunk.start, 0
            for word, piece, start, stop, kind in known.get(text) or self._chunk_cuts(text):
                tokens.append(Token(word, piece, gap + text[done:start], first + start, first + stop, kind))
                gap, done = "", stop
            gap += text[done:]
        sentence.tokens = tokens

    def _chunk_cuts(self, chunk: str) -> list[_Cut]:
        if chunk in self._spellings:
            return [self._cut(chunk, 0)]
        cuts, (chunks, matches) = list[_Cut](), self._caches
        for match in self._pattern.finditer(chunk):
            found, at = match[0], match.start()
            own = matches.get(found) or _remembered(matches, found, self._match_cuts(found))
            cuts += [(word, text, at + start, at + stop, kind) for word, text, start, stop, kind in own]
        return _remembered(chunks, chunk, cuts)

    def _match_cuts(self, found: str) -> list[_Cut]:
        parts = self._parts(found)
        return list(map(self._cut, parts, accumulate(map(len, parts), initial=0)))

    def _cut(self, typed: str, start: int) -> _Cut:
        word = text = normalized(typed)
        if spellings := self._spellings:
            word = spellings.get(text) or spellings.get(text.translate(_PLAIN_QUOTES), text)
        return word, text, start, start + len(typed), kind_of(text)

    def _parts(self, word: str) -> Sequence[str]:
        if self.has_unspaced and kind_of(word[0]) == "unspaced":
            return self._unspaced_parts(word)
        for match in _APOSTROPHE.finditer(word) if self.clitics else ():
            plain = word.lower().replace("’", "'") if len(word.lower()) == len(word) else word
            if plain[: match.end()] in self.clitics:
                return word[: match.end()], word[match.end() :]
            if plain[match.start() :] in self.clitics:
                return word[: match.start()], word[match.start() :]
        return (word,)

    def _unspaced_parts(self, run: str) -> Sequence[str]:
        if not (pieces := self.ideographs if compiled(_IDEOGRAPH).match(run) else self.pieces):
            return clusters(run)
        if (normal := normalized(run)) == run:
            return pieces.cut(run)
        # The cuts of the normal form, which has as many clusters unless it lost an invisible one.
        own, parts = clusters(run), list[str]()
        for piece in pieces.cut(normal):
            count = len(clusters(piece))
            parts, own = [*parts, "".join(own[:count])], own[count:]
        return list(filter(None, [*parts[:-1], parts[-1] + "".join(own)]))


def _pieces(runs: Mapping[str, int], characters_each: int, longest: int) -> Pieces | None:
    size = min(_MOST_PIECES, sum(len(run) * count for run, count in runs.items()) // characters_each)
    return Pieces.learn(runs, size, longest) if size >= _FEWEST_PIECES else None


def _classify(sentence: Sentence) -> None:
    """Give the tokens of a sentence that is already cut their normal form and their kind."""
    is_normal = normalized(sentence.raw) == sentence.raw
    for token in sentence.tokens:
        if token.kind == "word":
            if not is_normal:
                token.word = token.text = normalized(token.text)
            token.kind = kind_of(token.word)


def _remembered(cache: dict[str, list[_Cut]], text: str, cuts: list[_Cut]) -> list[_Cut]:
    if len(cache) < _MOST_CACHED and len(text) <= _LONGEST_CACHED:
        cache[text] = cuts
    return cuts


def _is_tokenized(chunks: Mapping[str, int]) -> bool:
    free = touching = 0
    for chunk, count in chunks.items():
        if compiled(_PUNCTUATION).fullmatch(chunk):
            free += count
        elif not chunk.isalnum() and not chunk.endswith(";"):  # The end of an entity.
            touching += count * bool(compiled(rf"\w{_PUNCTUATION}($|{UNSPACED})").search(chunk))
    return free > _TOKENISED_SHARE * (free + touching)


def _letters(words: set[str]) -> str:
    """A mark is a letter if the words that have it are hardly ever words without it."""
    seen, bound = Counter[str](), Counter[str]()
    for word in (word for word in words if not word.isalnum()):
        for mark in set(compiled(r"(?<=\p{L}\p{M}*)[\p{P}\p{S}]|[\p{P}\p{S}](?=\p{L})").findall(word)) - {"_"}:
            seen[mark] += 1
            is_quoted = word[0] == word[-1] == mark
            bound[mark] += not is_quoted and max(word.split(mark), key=len) not in words
    shares = {mark: 0.5 if seen[mark] >= _COMMON_LETTER * len(words) > _LEAST_HOSTS else _BOUND_SHARE for mark in seen}
    return "".join(sorted(mark for mark in seen if bound[mark] >= shares[mark] * seen[mark]))


def _clitics(words: set[str]) -> list[str]:
    """Return the short sides of apostrophes whose other sides are mostly words of their own."""
    hosts: dict[str, list[bool]] = {}
    for word in words:
        for match in _APOSTROPHE.finditer(word):
            before, after = word[: match.start()], word[match.end() :]
            hosts.setdefault(before + "'", []).append(len(after) >= len(before) and after in words)
            hosts.setdefault("'" + after, []).append(len(before) >= len(after) and before in words)
    return sorted(clitic for clitic, free in hosts.items() if sum(free) >= max(_LEAST_HOSTS, len(free) / 2))


@dataclass(frozen=True)
class Segmentation(Step, kind="segmentation"):
    """The segmenters of both languages."""

    source: Segmenter
    target: Segmenter
    languages: Sequence[str | None] | None = None

    def prepare(self, sentence: Sentence) -> None:
        self.source.cut(sentence)

    def prepare_target(self, sentence: Sentence) -> None:
        self.target.cut(sentence, as_corpus=True)

    def prepare_pair(self, source: Sentence, target: Sentence) -> None:
        self.source.cut(source, as_corpus=True)
        self.prepare_target(target)
