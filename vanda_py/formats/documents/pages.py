"""HTML. Only the text changes: every tag, comment and script is written back as it was read."""

from __future__ import annotations

import html
import itertools
import re
from collections.abc import Iterator
from html.parser import HTMLParser
from typing import NamedTuple

from vanda_py.formats.documents.document import Document, Mark, Passage, Translate, has_words, split_margins

_BLANKS = " \t\r\n\f\ufeff"
_INLINE = re.compile(
    "a|abbr|b|bdi|bdo|big|cite|code|data|del|dfn|em|font|i|img|ins|kbd|mark|math|q|s|samp|small|span|strike|strong"
    "|sub|sup|svg|time|tt|u|var|wbr"
)
_VERBATIM = re.compile("code|iframe|kbd|math|noembed|noframes|pre|samp|script|style|svg|textarea|tt|var|xmp")
_VOID = re.compile("area|base|br|col|embed|hr|img|input|link|meta|source|track|wbr")
_CLOSED_BY_THE_NEXT = re.compile("dd|dt|li|option|p|td|th|tr")
_ATTRIBUTE = re.compile(r"""([^\s"'<>/=]+)(\s*=\s*)("[^"]*"|'[^']*'|[^\s>]+)""")
_READABLE = ("alt", "title", "placeholder", "aria-label")
_OTHER_CHARSET = re.compile(r"""<meta[^>]*charset\s*=\s*["']?+(?!utf-?8)""", re.IGNORECASE)


class _Token(NamedTuple):
    kind: str
    """ "start", "end", "empty", "text", or "opaque" for what is never looked into."""
    name: str = ""
    attributes: dict[str, str | None] | None = None
    markup: str = ""


class _Scanner(HTMLParser):
    """Notes where each token begins, so that the page can be cut up without loss."""

    def __init__(self) -> None:
        super().__init__()
        self.found: list[tuple[tuple[int, int], _Token]] = [((1, 0), _Token("opaque"))]

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        self.found.append((self.getpos(), _Token("empty" if _VOID.fullmatch(tag) else "start", tag, dict(attrs))))

    def handle_startendtag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        self.found.append((self.getpos(), _Token("empty", tag, dict(attrs))))

    def handle_endtag(self, tag: str) -> None:
        self.found.append((self.getpos(), _Token("end", tag)))

    def handle_data(self, data: str) -> None:
        self.found.append((self.getpos(), _Token("text")))

    def handle_comment(self, data: str) -> None:
        self.found.append((self.getpos(), _Token("opaque", "span")))

    def handle_decl(self, decl: str) -> None:
        self.found.append((self.getpos(), _Token("opaque")))

    handle_pi = unknown_decl = handle_decl  # type: ignore[assignment]


def _tokens(text: str) -> list[_Token]:
    scanner = _Scanner()
    # Browsers take any <![ for a comment, but some versions of the parser fail on it.
    scanner.feed(text.replace("<![", "<!?"))
    scanner.close()
    line_starts = [0, *(match.end() for match in re.finditer("\n", text))]
    starts = [line_starts[line - 1] + column for (line, column), _ in scanner.found]
    spans = itertools.pairwise([*starts, len(text)])
    return [token._replace(markup=text[a:b]) for (_, token), (a, b) in zip(scanner.found, spans, strict=True)]


def _is_verbatim(token: _Token) -> bool:
    attributes = token.attributes or {}
    is_excluded = attributes.get("translate") == "no" or "notranslate" in (attributes.get("class") or "").split()
    return token.kind in ("start", "empty") and (is_excluded or bool(_VERBATIM.fullmatch(token.name)))


def _with_opaque_elements(tokens: list[_Token]) -> Iterator[_Token]:
    """Make one token of each element whose content is not to be translated."""
    start = 0
    while start < len(tokens):
        first = tokens[start]
        stop = _element_end(tokens, start) if _is_verbatim(first) else start + 1
        markup = "".join(token.markup for token in tokens[start:stop])
        yield _Token("opaque", first.name, markup=markup) if _is_verbatim(first) else first
        start = stop


def _element_end(tokens: list[_Token], start: int) -> int:
    """Return the place after an element, whose end tag may be missing."""
    name = tokens[start].name
    opened = [name] if tokens[start].kind == "start" else []
    for index in range(start + 1, len(tokens)):
        token = tokens[index]
        is_sibling = token.kind == "start" and opened == [token.name] and _CLOSED_BY_THE_NEXT.fullmatch(name)
        if not opened or is_sibling or (token.kind == "end" and token.name not in opened):
            return index
        if token.kind == "start":
            opened.append(token.name)
        while token.kind == "end" and opened.pop() != token.name:
            pass
    return len(tokens)


class Page(Document):
    """A web page, or a fragment of one. A passage is a run of text and inline elements."""

    def __init__(self, text: str) -> None:
        self._tokens = list(_with_opaque_elements(_tokens(text)))
        self._encoding = "ascii" if text.isascii() and _OTHER_CHARSET.search(text) else "utf-8"

    def filled(self, translate: Translate, language: str | None = None) -> bytes:
        self.left = 0
        tokens = [self._with_attributes(token, translate, language) for token in self._tokens]
        runs = itertools.groupby(tokens, lambda token: token.kind == "text" or bool(_INLINE.fullmatch(token.name)))
        text = "".join(self._translated(list(run), translate) for _, run in runs)
        return text.encode(self._encoding, "xmlcharrefreplace")

    def _translated(self, run: list[_Token], translate: Translate) -> str:
        markup = "".join(token.markup for token in run)
        passage = Passage(list(map(_piece, run)), lambda text: html.escape(text, quote=False))
        if not has_words(passage.text):
            return markup
        if not (translation := translate(re.sub(f"[{_BLANKS}]+", " ", passage.text).strip(" "))):
            self.left += 1
            return markup
        before, _, after = split_margins(passage.text, _BLANKS)
        return before + passage.restored(translation) + after

    def _with_attributes(self, token: _Token, translate: Translate, language: str | None) -> _Token:
        if not (attributes := token.attributes):
            return token
        readable = list(_READABLE)
        if token.name == "meta" and attributes.get("name") == "description":
            readable.append("content")
        if token.name == "input" and attributes.get("type") in ("button", "submit", "reset"):
            readable.append("value")

        def attribute(match: re.Match[str]) -> str:
            name, value = match[1].lower(), attributes.get(match[1].lower()) or ""
            if token.name == "html" and name in ("lang", "xml:lang"):
                changed = language and language.replace("_", "-")
            else:
                changed = translate(value) if name in readable and has_words(value) else None
            return f'{match[1]}{match[2]}"{html.escape(changed)}"' if changed else match[0]

        return token._replace(markup=_ATTRIBUTE.sub(attribute, token.markup))


def _piece(token: _Token) -> str | Mark:
    if token.kind == "text":
        return html.unescape(token.markup)
    if token.kind in ("start", "end"):
        return Mark(token.markup, "open" if token.kind == "start" else "close", token.name)
    return Mark(token.markup)
