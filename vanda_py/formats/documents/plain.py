"""Plain text, and subtitles in the formats SubRip and WebVTT."""

from __future__ import annotations

import html
import re
from collections.abc import Callable

from vanda_py.errors import FormatError
from vanda_py.formats.documents.document import STAND_IN, Document, Mark, Passage, Translate, has_words, split_margins
from vanda_py.formats.files import PathLike, read_verbatim

_LINE = re.compile(r"[^\r\n\ufeff]+")
# The line with the times, and then the lines up to a blank one.
_CUE = re.compile(r"^([ \t]*[0-9:.,]+[ \t]*-->[^\r\n]*(\r\n|\r|\n))((?:[ \t]*\S[^\r\n]*(?:\2|\Z))+)", re.MULTILINE)
_TAG = re.compile(r"(</?[A-Za-z0-9][^<>]*>|\{\\[^{}]*\})")
_DASH = re.compile(rf"(?:{STAND_IN.pattern})*[-\u2010-\u2015]")


class PlainText(Document):
    """Each line is a paragraph."""

    def __init__(self, path: PathLike) -> None:
        self._text = read_verbatim(path)

    def filled(self, translate: Translate, language: str | None = None) -> bytes:
        def line(match: re.Match[str]) -> str:
            translation = translate(match[0]) if has_words(match[0]) else match[0]
            self.left += translation is None
            return translation or match[0]

        self.left = 0
        return _LINE.sub(line, self._text).encode()


class SubRip(Document):
    """The lines of a cue are one passage, unless a dash gives one to another speaker."""

    _escape: Callable[[str], str] = staticmethod(str)
    _unescape: Callable[[str], str] = staticmethod(str)

    def __init__(self, path: PathLike) -> None:
        self._text = read_verbatim(path)
        if self._text.strip() and not _CUE.search(self._text):
            raise FormatError("there is no subtitle, which opens with times such as 00:01,000 --> 00:04,000", path)

    def filled(self, translate: Translate, language: str | None = None) -> bytes:
        def cue(match: re.Match[str]) -> str:
            times, line_end, (_, text, rest) = match[1], match[2], split_margins(match[3], "\r\n")
            return times + line_end.join(self._translated(text.split(line_end), translate)) + rest

        self.left = 0
        return _CUE.sub(cue, self._text).encode()

    def _translated(self, lines: list[str], translate: Translate) -> list[str]:
        passage = Passage([self._piece(part) for part in _TAG.split("\n".join(lines))], self._escape)
        if not has_words(passage.text):
            return lines
        has_speakers = any(map(_DASH.match, passage.text.split("\n")[1:]))
        translation = translate(passage.text if has_speakers else re.sub(" *\n *", " ", passage.text))
        if not translation:
            self.left += 1
            return lines
        return passage.restored(translation if has_speakers else _broken(translation, len(lines))).split("\n")

    def _piece(self, part: str) -> str | Mark:
        if not _TAG.fullmatch(part):
            return self._unescape(part)
        return Mark(part, "close" if part.startswith("</") else "open", re.split(r"[ .>]", part.lstrip("</"))[0])


class WebVtt(SubRip):
    """Like SubRip, but `&` and `<` are escaped."""

    _escape = staticmethod(lambda text: html.escape(text, quote=False))
    _unescape = staticmethod(html.unescape)


def _broken(text: str, count: int) -> str:
    """Break a text at blanks into at most `count` lines of about one length."""
    blanks = [match.start() for match in re.finditer(" ", text)]
    if count == 1 or not blanks:
        return text
    cut = min(blanks, key=lambda blank: abs(blank - len(text) / count))
    return text[:cut] + "\n" + _broken(text[cut + 1 :], count - 1)
