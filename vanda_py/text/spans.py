# ruff: noqa: RUF001
"""Spans that must come out as they went in: placeholders, addresses, options, paths, tags and emoji.

The grammar sees a mask in place of each. Training ties the masks of a pair to each other, so every rule has
as many on one side as on the other, and a derivation can neither lose nor repeat one.
"""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, NamedTuple

from vanda_py.errors import VandaError
from vanda_py.text.scripts import EXTENDING, UNSPACED, compiled
from vanda_py.text.steps import Pair, Step
from vanda_py.text.tokens import JOINER, LOST, RESERVED, Sentence, Token, chunks, mask, place_after, remove, tie


class SpanKind(NamedTuple):
    """A kind of span. One that is not `firm` is protected only unless the corpus shows translators changing it."""

    mask: str
    firm: bool
    pattern: str


_LETTER = rf"[\w--{UNSPACED}]"
_ALONE = rf"(?<!{_LETTER})"
_PRINTF = r"(?<!\d(?=%[a-z]{3}))%(?:\d+\$|\(\w+\))?[-+#0']*(?:\d+|\*(?:\d+\$)?)?(?:\.(?:\d+|\*))?(?:hh?|ll?|[Lzjt])?"
_NAME = r"[A-Za-z_][A-Za-z0-9_]*"
_IN_URL = r"""[^\s<>"“”„«»()\[\]{}\u3000-\u303f\uff00-\uffef]"""
_FILE = rf"[{_LETTER}.*~+\-]*[{_LETTER}*]"
_ATTRIBUTES = r"""(?:\s+[\w:.\-]+(?:\s*=\s*(?:"[^"<>]*"|'[^'<>]*'|[^\s"'<>]+))?)*+\s*"""

KINDS = {
    "reserved": SpanKind("literal", True, f"[{RESERVED}]"),
    "comment": SpanKind("markup", True, r"<!--[^<>]*-->|<[?!][A-Za-z][^<>]*>"),
    "tag": SpanKind("markup", False, rf"</?[A-Za-z][\w:.\-]*+{_ATTRIBUTES}/?>|</?\d+/?>"),
    "url": SpanKind(
        "literal",
        True,
        rf"(?<![A-Za-z0-9+.\-])(?:[A-Za-z][A-Za-z0-9+]*+://|www\.|mailto:)"
        rf"(?:{_IN_URL}|\({_IN_URL}*\)|\{{\w*\}}|\[[\w:]*\])+(?<![.,;:!?'’])",
    ),
    "address": SpanKind("literal", True, rf"(?<![{_LETTER}.+\-])[{_LETTER}.+\-]++@{_FILE}"),
    "variable": SpanKind(
        "value",
        True,
        rf"%{_NAME}%(?![a-z])|%[A-Z][A-Z_]{{2,}}[A-Z0-9]*|\$\([\w.]+\)|\${_NAME}\$|\$[A-Z_][A-Z0-9_]+"
        r"|\{\{[^{}\n]{1,80}\}\}|[$%#]?\{(?:[\w.\[\]]*(?:![rsa])?(?::[^{}\s]*)?|\s?\$\w+\s?|\w+,\s?\w+(?:,\s?\w+)?)\}"
        r"|%<\w+>[a-z]?",
    ),
    "count": SpanKind("count", True, _PRINTF + "[diufFeEgG]"),
    "printf": SpanKind("value", True, _PRINTF + "[sScCpxXoaArmn@]|%%"),
    "numbered": SpanKind("value", False, r"%L?\d+(?![.,]?\d)"),
    "percent": SpanKind("value", False, r"(?<!\d)%[\-_^]?[A-Za-z]"),
    "dollar": SpanKind("value", False, rf"\$\d(?![.,]?\d)|\${_NAME}"),
    "escape": SpanKind("markup", False, r"(?<!\\)\\[ntr]"),
    "entity": SpanKind("markup", False, r"&(?:[A-Za-z]{2,10}|#\d+|#x[0-9A-Fa-f]+);"),
    "option": SpanKind(
        "option",
        True,
        rf"(?<![{_LETTER}\-])--(?:\[no-\])?[a-zA-Z][a-zA-Z0-9]*(?:[\-_][a-zA-Z0-9]+)*(?!{_LETTER})"
        rf"(?:=[a-z0-9/]{_LETTER}*(?:[.,/:\-]{_LETTER}+)*)?",
    ),
    "flag": SpanKind("option", False, rf"(?<=^|[\s\[(|'\"`“„»«]|{UNSPACED})-[A-Za-z][A-Za-z0-9]*(?!{_LETTER}|-)"),
    "path": SpanKind(
        "literal",
        True,
        rf"(?<![{_LETTER}/.<>)\]}}%])(?:~|\.\.?)?(?:/{_FILE})+/?|{_ALONE}(?:[A-Za-z]:|\\)(?:\\{_FILE})+\\?",
    ),
    "file": SpanKind(
        "literal",
        False,
        rf"(?<![{_LETTER}./\-])(?=[{_LETTER}\-/*]*+\.[a-z])(?:[{_LETTER}\-]++/|\.(?=\w+/))*+"
        rf"(?:[{_LETTER}\-]{{2,}}+|\*)?(?:\.[a-z][a-z0-9]++)+(?:/{_FILE})*(?!{_LETTER})",
    ),
    "folders": SpanKind("literal", False, rf"(?<![{_LETTER}./\-])(?:[a-z0-9_.\-]++/){{2,}}(?:{_FILE})?"),
    "handle": SpanKind("literal", False, rf"(?<![{_LETTER}&])[@#]{_NAME}(?!{_LETTER})"),
    "figures": SpanKind("figures", False, rf"(?<![{_LETTER}.,:/])\d++(?:(?:[:/]\d++)+|(?:-\d++){{2,}})(?!{_LETTER})"),
    "emoji": SpanKind("emoji", True, r"(?=[\p{Extended_Pictographic}\p{RI}]|[0-9#*]\ufe0f?\u20e3)\X"),
}
"""Where two kinds match at one place, the earlier wins."""

# Most lines have none of the characters that a span needs.
_HINT = (
    r"[%$@#&{<\\/" + RESERVED + r"\p{Extended_Pictographic}\p{RI}\u20e3]|(?<![A-Za-z0-9])-|\.[a-z]|\d[:\-]\d|mailto:"
)
_ARGUMENT_NUMBER = re.compile(r"(?<=[%*])\d+\$")
_TAKES_NEXT_ARGUMENT = re.compile(r"%[-+#0'\d.*]*[hlLzjt]*[diufFeEgGsScCpxXoaAr@]|\{(?:[!:][^{}]*)?\}")
_MASKS = frozenset(mask(kind.mask) for kind in KINDS.values())
# In text that Moses has tokenised, these are ordinary words.
_MOSES_QUOTE = re.compile(r"(?<!\S)(?:&quot;|&apos;\w{0,2}|\w{1,6}&apos;)(?!\S)")
_LEAST_SURVIVAL, _LEAST_EVIDENCE = 0.7, 2


class _Match(NamedTuple):
    start: int
    stop: int
    kind: str
    firm: bool


@dataclass(frozen=True)
class Spans(Step, kind="spans"):
    """Masks protected spans, and puts them back."""

    patterns: Sequence[str] = ()
    """The user's own kinds, which come before all others."""
    changed_kinds: Sequence[str] = ()
    """The kinds that translators do not keep."""
    exceptions: Sequence[str] = ()
    """Spans that translators treat otherwise than the rest of their kind."""

    def __post_init__(self) -> None:
        import regex

        for pattern in self.patterns:
            try:
                regex.compile(pattern)
            except regex.error as error:
                raise VandaError(f"the pattern {pattern!r} to protect is no regular expression: {error}") from None

    def learned(self, pairs: Iterable[Pair]) -> Spans:
        """Return the step that knows which spans the translators of some pairs kept."""
        seen, kept = Counter[tuple[str, str]](), Counter[tuple[str, str]]()
        for source, target in pairs:
            for own, other in ((source.raw, target.raw), (target.raw, source.raw)):
                for key in [(m.kind, own[m.start : m.stop]) for m in _built_in(own, 0, len(own)) if not m.firm]:
                    seen[key] += 1
                    kept[key] += key[1] in other and not (key[1] in ("&quot;", "&apos;") and _MOSES_QUOTE.search(own))
        survives = {key: kept[key] >= _LEAST_SURVIVAL * count for key, count in seen.items()}
        types, lost = Counter(kind for kind, _ in seen), Counter(key[0] for key in seen if not survives[key])
        changed = [kind for kind in lost if lost[kind] >= max(_LEAST_EVIDENCE, (1 - _LEAST_SURVIVAL) * types[kind])]
        odd = [key[1] for key in seen if seen[key] >= _LEAST_EVIDENCE and survives[key] == (key[0] in changed)]
        return replace(self, changed_kinds=sorted(changed), exceptions=sorted(odd))

    @cached_property
    def _own_patterns(self) -> list[Any]:
        import regex

        return list(map(regex.compile, self.patterns))

    @cached_property
    def _exceptions(self) -> frozenset[str]:
        return frozenset(self.exceptions)

    def _matches(self, raw: str) -> Iterator[_Match]:
        own = [match.span() for pattern in self._own_patterns for match in pattern.finditer(raw) if match[0].strip()]
        done = 0
        for start, stop in [*sorted(own, key=lambda span: (span[0], -span[1])), (len(raw), len(raw))]:
            if start < done:
                continue
            for match in _built_in(raw, done, start):
                if match.firm or (match.kind in self.changed_kinds) == (raw[match[0] : match[1]] in self._exceptions):
                    yield match
            if start < stop:
                yield _Match(start, stop, "variable", True)
            done = stop

    def prepare(self, sentence: Sentence) -> None:
        raw, tokens, done = sentence.raw, list[Token](), 0
        for start, stop, kind, _ in self._matches(raw):
            if sentence.is_split and not any((start, stop) == (each.start, each.stop) for each in sentence.tokens):
                continue
            tokens += chunks(raw, done, start)
            gap = raw[tokens[-1].stop if tokens else 0 : start]
            word = mask(KINDS[kind].mask)
            tokens.append(Token(word, raw[start:stop], gap, start, stop, "tag" if kind == "tag" else "span"))
            done = stop
        if tokens:
            sentence.tokens = tokens + chunks(raw, done, len(raw))
            sentence.ordered = [t for t in tokens if t.kind == "span" and _TAKES_NEXT_ARGUMENT.fullmatch(t.text)]

    prepare_target = prepare

    def prepare_pair(self, source: Sentence, target: Sentence) -> None:
        """A span on one side only must give no rule: the source's keeps a word that no input has, the target's goes."""
        super().prepare_pair(source, target)
        lost, added = tie(_keys(source), _keys(target))
        for token in lost:
            token.word = LOST
        for token in added:
            remove(target.tokens, token)

    def finish(self, words: list[Token], sentence: Sentence) -> None:
        """Rules from elsewhere than training may lose or add a mask, so this counts them again."""
        unused = [token for token in sentence.tokens if token.kind in ("span", "tag")]
        if not unused and _MASKS.isdisjoint([word.word for word in words]):
            return
        for word in [word for word in words if word.word in _MASKS]:
            if source := next((token for token in word.sources if token in unused), None):
                word.text, word.sources = source.text, (source,)
                unused.remove(source)
            elif sentence.tokens:
                remove(words, word)
        for token in unused:
            place = place_after(words, token.start)
            words.insert(
                place, Token(token.word.strip(JOINER), token.text, token.gap if place else "", sources=(token,))
            )
            if place == 0 and len(words) > 1:
                words[0].gap, words[1].gap = words[1].gap, " "
        _put_arguments_in_order(words, sentence.ordered)


def _built_in(raw: str, start: int, stop: int) -> Iterator[_Match]:
    if compiled(_HINT).search(raw, start, stop):
        for match in compiled(_ANY_KIND).finditer(raw, start, stop):
            kind, text = match.lastgroup, match[0]
            # A word in angle brackets may be a tag, or a name for an argument that translators translate.
            is_surely_tag = kind == "tag" and ("/" in text or "=" in text or f"</{text[1:]}" in raw)
            yield _Match(match.start(), match.end(), kind, KINDS[kind].firm or is_surely_tag)


_ANY_KIND = "|".join(rf"(?P<{name}>(?:{kind.pattern}){EXTENDING}*)" for name, kind in KINDS.items())


def _keys(sentence: Sentence) -> dict[Token, str]:
    """Translators number the arguments of printf to change their order."""
    return {token: _ARGUMENT_NUMBER.sub("", token.text) for token in sentence.tokens if token.word in _MASKS}


def _put_arguments_in_order(words: list[Token], ordered: Sequence[Token]) -> None:
    """The last resort where the search found no output in order: `%d` in the place of a string crashes a program."""
    arguments = [word for word in words if word.word in _MASKS and word.sources and word.sources[0] in ordered]
    sources = sorted((word.sources[0] for word in arguments), key=lambda source: source.start)
    for word, source in zip(arguments, sources, strict=True):
        word.text, word.sources = source.text, (source,)
