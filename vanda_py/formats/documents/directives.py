"""The format directives of gettext's messages, which a program needs to find again in a translation."""

from __future__ import annotations

import re
from collections.abc import Iterable

_PRINTF = re.compile(r"%(?:[0-9]+\$|\([^)]*\))?[-+ #0'I]*[0-9*$]*(?:\.[0-9*$]*)?(?:hh|ll|[hlLqjzZt])?(?:<PRI\w+>|.?)")
_FAMILIES = {
    re.compile(r"qt|qt-plural|kde|kde-kuit|ycp|smalltalk"): re.compile(r"%L?(?:[0-9]+|n)"),
    re.compile(r".*-brace|csharp|java|rust|c\+\+"): re.compile(r"\{[^{}]*\}|[{}]"),
    re.compile(r"sh"): re.compile(r"\$\{?\w*\}?"),
    re.compile(r"lisp|scheme"): re.compile(r"~[-0-9,:@#]*.?"),
}
_TAKES_THE_NEXT = re.compile(r"%(?![0-9]+\$|\(|[%m]$).*|\{(?::.*)?\}|~.*")
_CAN_NUMBER = re.compile("c|objc|awk|perl|php|tcl|javascript|java-printf|ruby")


def _pattern(language: str) -> re.Pattern[str]:
    return next((pattern for family, pattern in _FAMILIES.items() if family.fullmatch(language)), _PRINTF)


def directives_of(text: str, languages: Iterable[str]) -> list[str]:
    """Return a text's directives, sorted. `languages` are named as in the flags, such as `c` for `c-format`."""
    return sorted(directive for language in languages for directive in _pattern(language).findall(text))


def with_valid_directives(source: str, translation: str, languages: Iterable[str]) -> str | None:
    """Return the translation as a program can use it in place of the source, or None if it cannot."""
    for language in languages:
        if directives_of(source, [language]) != directives_of(translation, [language]):
            return None
        wanted, found = (
            list(filter(_TAKES_THE_NEXT.fullmatch, _pattern(language).findall(text))) for text in (source, translation)
        )
        if wanted != found and _pattern(language) is not _pattern("qt"):
            if not _CAN_NUMBER.fullmatch(language) or "*" in "".join(wanted):
                return None
            translation = _numbered(translation, wanted)
    return translation


def _numbered(translation: str, wanted: list[str]) -> str:
    """Turn `%s %d` into `%2$s %1$d`, where the source has them the other way round."""
    unused = list(wanted)

    def number(match: re.Match[str]) -> str:
        if match[0] not in unused:
            return match[0]
        place = unused.index(match[0])
        unused[place] = ""
        return f"%{place + 1}${match[0][1:]}"

    return _PRINTF.sub(number, translation)
