"""The PO files of gettext, through translate-toolkit."""

from __future__ import annotations

import codecs
import gettext
import re
from collections.abc import Iterator
from functools import cached_property
from typing import Any

from translate.lang.data import get_language
from translate.storage.pypo import pofile

from vanda_py.errors import FormatError
from vanda_py.formats.documents.directives import directives_of, with_valid_directives
from vanda_py.formats.documents.document import Document, Translate
from vanda_py.formats.files import PathLike, read_bytes

_FORMAT_FLAG = re.compile(r"[ ,](?!no-)(?:possible-)?([\w+-]+)-format")
_CREDITS = ("translator-credits", "translator_credits")  # Their translation is a list of names.
_COUNTS = range(1000)


class Catalog(Document):
    """Messages without a translation get one, and the flag `fuzzy`."""

    def __init__(self, path: PathLike) -> None:
        content = read_bytes(path)
        if content.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)) or b"\0" in content:
            raise FormatError("this is not UTF-8 text; save it with the encoding UTF-8", path)
        try:
            # gettext refuses a byte-order mark, so it is not written back.
            self._store: Any = pofile(content.removeprefix(codecs.BOM_UTF8))
        except (ValueError, LookupError, AttributeError) as error:  # The last is for a plural with a plain msgstr.
            raise FormatError(f"this is not a PO file: {error}", path) from None
        self._path, header = path, self._store.parseheader()
        self.languages = header.get("X-Source-Language") or None, header.get("Language") or None
        self._messages = [unit for unit in self._store.units if unit.istranslatable() and unit.source not in _CREDITS]
        self._missing = [unit for unit in self._messages if not any(_strings(unit.target))]
        self.kept = len(self._messages) - len(self._missing)

    def pairs(self) -> Iterator[tuple[str, str]]:
        for unit in (unit for unit in self._messages if not unit.isfuzzy()):
            sources, targets = _strings(unit.source), _strings(unit.target)
            if unit.hasplural() and self._store.getheaderplural()[1]:
                sources = [sources[0] if 1 in counts and len(targets) > 1 else sources[1] for counts in self._forms]
            yield from ((source, target) for source, target in zip(sources, targets, strict=False) if target)

    def passages(self) -> list[str]:
        return list(dict.fromkeys(text for unit in self._missing for text in _strings(unit.source)))

    def filled(self, translate: Translate, language: str | None = None) -> bytes:
        if self._missing:
            self._complete_header(self.languages[1] or language)
        self.left = 0
        for unit in self._missing:
            formats = _FORMAT_FLAG.findall("".join(unit.typecomments))
            forms = []
            for source in self._sources_of_forms(unit, formats):
                translation = translate(source)
                forms.append(translation and with_valid_directives(source, translation, formats))
            if all(forms):
                unit.target = forms
                unit.markfuzzy()
            else:
                self.left += 1
        return bytes(self._store)

    def _sources_of_forms(self, unit: Any, formats: list[str]) -> list[str]:
        """The form that serves 1 translates the singular, unless it also serves 21 and that lacks the number."""
        if not unit.hasplural():
            return _strings(unit.source)
        singular, plural = _strings(unit.source)
        is_general = len(self._forms) > 1 and directives_of(singular, formats) == directives_of(plural, formats)
        return [singular if 1 in counts and (is_general or len(counts) == 1) else plural for counts in self._forms]

    @cached_property
    def _forms(self) -> list[set[int]]:
        """The numbers that each plural form serves."""
        count, formula = self._store.getheaderplural()
        try:
            form_of = gettext.c2py(formula.strip().rstrip(";"))
            return [{n for n in _COUNTS if form_of(n) == form} for form in range(min(int(count), 100))]
        except (ValueError, TypeError, AttributeError, ZeroDivisionError):
            raise FormatError(
                "the header needs a valid Plural-Forms line for messages with plurals", self._path
            ) from None

    def _complete_header(self, language: str | None) -> None:
        """Fill in what a template leaves open."""
        header, fields = self._store.parseheader(), {}
        if "charset=CHARSET" in header.get("Content-Type", "charset=CHARSET"):
            fields["Content_Type"] = "text/plain; charset=UTF-8"
        if language and not self.languages[1]:
            fields["Language"] = language.replace("-", "_")
        known = language and (get_language(language) or get_language(re.split("[-_@]", language)[0]))
        is_needed = "Plural-Forms" in header or any(unit.hasplural() for unit in self._missing)
        if known and is_needed and not all(self._store.getheaderplural()):
            fields["Plural_Forms"] = f"nplurals={known[1]}; plural={known[2]};"
        if fields:
            self._store.updateheader(add=True, **fields)


def _strings(text: Any) -> list[str]:
    """Return the plural forms of a source or target, or its one form."""
    return [str(each) for each in getattr(text, "strings", [text])]
