"""Glossaries: tables with a term and its translation in each row, and TBX."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

from vanda_py.errors import FormatError, warn
from vanda_py.formats.bitext import (
    Languages,
    Row,
    csv_rows,
    header_columns,
    is_code,
    is_language,
    same_language,
    tab_rows,
)
from vanda_py.formats.documents.opening import needing_the_extra
from vanda_py.formats.files import PathLike, read_bytes, read_lines, suffix_of

Entry = tuple[str, list[str | None]]
"""A term and its forms. None keeps it as it is."""

_NOT_TO_BE_USED = ("deprecated", "superseded", "notRecommended", "obsolete")


def read_entries(path: PathLike, languages: Languages = (None, None)) -> list[Entry]:
    """Read a TBX or CSV file or, under any other ending, tab-separated text."""
    if (suffix := suffix_of(path)) == ".tbx":
        entries = list(_tbx_entries(path, languages))
    else:
        entries = list(
            _table_entries((csv_rows if suffix == ".csv" else tab_rows)(read_lines(path), path), languages, path)
        )
    if not entries:
        warn(f"{path}: the glossary has no terms")
    return entries


def _table_entries(rows: list[Row], languages: Languages, path: PathLike) -> Iterator[Entry]:
    rows = [row for row in rows if any(row.cells) and not row.cells[0].startswith("# ")]
    _refuse_other_formats(rows, path)
    first = next((row for row in rows if sum(map(bool, row.cells)) > 1), Row(0, []))
    if columns := _named_columns(first, languages, path):
        warn(f"{path}:{first.line}: {' / '.join(filter(None, first.cells))} is taken for a header, and left out")
        rows = [row for row in rows if row.line > first.line]
    elif wide := [row.line for row in rows if any(row.cells[2:])]:
        warn(f"{path}:{wide[0]}: cells after the second are taken for notes; put | between the forms of a term")
    # In a table of many languages, an empty cell only waits for its translator.
    keeps = not columns or sum(map(is_code, first.cells)) <= 2
    for line, cells in rows:
        term, forms = (cells[column].strip() if column < len(cells) else "" for column in columns or (0, 1))
        if forms and not term and not columns:
            raise FormatError(f"the translation {forms!r} has no term before it", path, line)
        if term and (forms or keeps):
            yield term, [form.strip() for form in forms.split("|") if form.strip()] or [forms or None]


def _refuse_other_formats(rows: list[Row], path: PathLike) -> None:
    """A line that is not cut into cells would pass for a term that is to be kept."""
    lone = [row for row in rows if len(row.cells) == 1]
    if lone and lone[0].cells[0].startswith(("<?xml", "<tbx", "<martif")):
        raise FormatError("this is XML; the name of a TBX file must end in .tbx", path)
    if len(lone) == len(rows) and 2 * sum(any(mark in row.cells[0] for mark in ",;") for row in lone) > len(rows):
        raise FormatError("there are no tabs; the name of a file with commas or semicolons must end in .csv", path)
    for line, (text,) in lone:
        if any(separator in text for separator in ("  ", " = ", " -> ", " => ", " ||| ")):
            raise FormatError("expected a tab between a term and its translation", path, line, text=text)


def _named_columns(first: Row, languages: Languages, path: PathLike) -> tuple[int, int] | None:
    """Return the columns of the terms and of their translations, if the first row is a header."""
    codes = {cell: column for column, cell in enumerate(first.cells) if is_code(cell)}
    columns = header_columns(first.cells)
    if len(codes) >= 2 and all(languages) and (columns or is_language(first.cells[0])):
        source, target = ([codes[code] for code in codes if same_language(code, own or "")] for own in languages)
        if not (source and target):
            reason = f"its languages are {', '.join(codes)}, but the model's are {languages[0]} and {languages[1]}"
            raise FormatError(reason, path, first.line)
        return source[0], next((column for column in target if column != source[0]), target[0])
    if not columns and len(codes) > 2:
        raise FormatError(
            "the model does not know its languages, so call two columns source and target", path, first.line
        )
    return columns


def _tbx_entries(path: PathLike, languages: Languages) -> Iterator[Entry]:
    """Version 2 has `termEntry` and `langSet`, and version 3 has `conceptEntry` and `langSec`."""
    with needing_the_extra(path):
        from vanda_py.formats.documents.memories import LANG, closest_code, parse_xml

    root = parse_xml(read_bytes(path), path, "tbx", "martif").getroot()
    concepts = [
        {own.get(LANG, ""): list(own.iter("{*}term")) for own in concept.iter("{*}langSet", "{*}langSec")}
        for concept in root.iter("{*}termEntry", "{*}conceptEntry")
    ]
    codes = list(dict.fromkeys(code for concept in concepts for code in concept))
    source = (
        closest_code(codes, languages[0])
        if languages[0]
        else closest_code(codes, root.get(LANG, "")) or "".join(codes[:1])
    )
    others = [code for code in codes if code != source]
    target = closest_code(others, languages[1]) if languages[1] else others[0] if len(others) == 1 else ""
    if concepts and not (source and target):
        wanted = f"are {languages[0]} and {languages[1]}" if all(languages) else "are not known"
        raise FormatError(f"its languages are {', '.join(codes)}, but the model's {wanted}", path)
    for concept in concepts:
        terms = concept.pop(closest_code(list(concept), source), ())
        forms = [_text(term) for term in concept.get(closest_code(list(concept), target), ()) if _may_be_used(term)]
        for term in filter(None, map(_text, terms)) if any(forms) else ():
            yield term, [form for form in forms if form]


def _text(term: Any) -> str:
    return " ".join("".join(term.itertext()).split())


def _may_be_used(term: Any) -> bool:
    return not any(_text(note).startswith(_NOT_TO_BE_USED) for note in term.getparent().iter("{*}termNote"))
