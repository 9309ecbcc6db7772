"""Parallel text in one file: `source ||| target` lines, tab-separated ones, or CSV."""

from __future__ import annotations

import csv
import locale
import re
from typing import NamedTuple

from vanda_py.errors import FormatError, warn
from vanda_py.formats.files import PathLike, read_lines

_BARS = re.compile(r"\|\|\|(?<![^ \t]\|\|\|)(?![^ \t])")  # With a blank or the line's end on each side.
_CODE = re.compile(r"[a-z]{2,3}([-_][a-z0-9]{2,8})*", re.IGNORECASE)
_ROLES = (
    re.compile(r"(source|src|original|msgid|input|text)([ _-].{1,20})?", re.IGNORECASE),
    re.compile(r"(target|tgt|trg|translation|translated|msgstr|output|reference)([ _-].{1,20})?", re.IGNORECASE),
)
_QUOTED = r'"(?:[^"]|"")*+"'

Languages = tuple[str | None, str | None]


class Bitext(NamedTuple):
    """Sources, their translations, and the codes of the two languages as far as they are known."""

    sources: list[str]
    targets: list[str]
    languages: Languages = (None, None)


class Row(NamedTuple):
    """The cells of a table's row, and the line in which it starts."""

    line: int
    cells: list[str]


def same_language(first: str, second: str) -> bool:
    """Say whether two codes name one language, regions aside, as `de` and `de-AT` do."""
    return re.split("[-_@]", first.lower())[0] == re.split("[-_@]", second.lower())[0]


def read_bitext(path: PathLike) -> list[list[str]]:
    """Return the sources and targets of a file of `source ||| target` lines or tab-separated ones."""
    return list(read_separated(path)[:2])


def read_separated(path: PathLike) -> Bitext:
    """Do the work of `read_bitext`. A header counts as a blank line, so that links and messages keep their lines."""
    lines = read_lines(path)
    with_bars, with_tabs = sum(bool(_BARS.search(line)) for line in lines), sum("\t" in line for line in lines)
    has_bars = with_bars and with_bars >= sum("\t" in line for line in lines if line.strip(" \t"))
    if has_bars or not with_tabs:
        rows, name = _split(lines, _BARS), "|||, with a blank on each side,"
    else:
        rows, name = tab_rows(lines, path), "tab"
    for row in rows if not header_columns(_first_full_row(rows).cells) else ():
        if any(row.cells[2:]) or (len(row.cells) < 2 and any(row.cells)):
            hint = "; give text that holds the separator as two files" * (len(row.cells) > 2)
            reason = f"expected one {name} between source and target{hint}"
            raise FormatError(reason, path, row.line, text=lines[row.line - 1])
    return _columns(rows, path)


def read_csv(path: PathLike) -> Bitext:
    """Read two columns, or those that a header calls source and target, separated by commas or semicolons."""
    return _columns(csv_rows(read_lines(path), path), path)


def tab_rows(lines: list[str], path: PathLike) -> list[Row]:
    """Cut lines at tabs. Quotes are text, unless a program has put them around cells."""
    return _cells(lines, "\t", path) if _is_quoted(lines) else _split(lines, re.compile("\t"))


def csv_rows(lines: list[str], path: PathLike) -> list[Row]:
    """Cut lines at whichever of tabs, semicolons and commas most of them have."""
    unquoted = re.sub(_QUOTED, "", "\n".join(lines[:1000])).split("\n")
    delimiter = max("\t;,", key=lambda mark: sum(mark in line for line in unquoted))
    return _cells(lines, delimiter, path)


def _split(lines: list[str], separator: re.Pattern[str]) -> list[Row]:
    return [Row(number, [cell.strip(" \t") for cell in separator.split(line)]) for number, line in enumerate(lines, 1)]


def _is_quoted(lines: list[str]) -> bool:
    """Say whether a program has quoted all the cells, or just those that need it. Other quotes are text."""
    text = "".join(line + "\n" for line in lines)
    if '"' not in text:
        return False
    needy = r'"[^"\t\n]*+(?:""|\t|\n)(?:[^"]|"")*+"'
    every, some = rf"(?:(?:{_QUOTED})?[\t\n])*+", rf'(?:(?:{needy}|[^"\t\n]*+)[\t\n])*+'
    # Speech that opens in one line and closes in another looks like a cell with a line break, but for its tabs.
    spans_rows = any("\t" in cell and "\n" in cell for cell in re.findall(_QUOTED, text))
    return bool(re.fullmatch(every, text) or (re.fullmatch(some, text) and not spans_rows))


def _cells(lines: list[str], delimiter: str, path: PathLike) -> list[Row]:
    reader = csv.reader((line + "\n" for line in lines), delimiter=delimiter, strict=True, skipinitialspace=True)
    rows, line = [], 1
    try:
        for cells in reader:
            rows.append(Row(line, [cell.strip(" \t") for cell in cells]))
            line = reader.line_num + 1
    except csv.Error as error:
        raise FormatError(f"a quoted cell is malformed: {error}", path, line, text=lines[line - 1]) from None
    return rows


def _first_full_row(rows: list[Row]) -> Row:
    """Return the row that may be a header. A title above it has one cell."""
    return next((row for row in rows if sum(map(bool, row.cells)) > 1), Row(0, []))


def _columns(rows: list[Row], path: PathLike) -> Bitext:
    """Return the two columns of text, without the header and the titles above it."""
    first = _first_full_row(rows)
    names, header = first.cells, header_columns(first.cells)
    if header:
        warn(f"{path}:{first.line}: {' / '.join(filter(None, names))} is taken for a header, and left out")
        rows = [row if row.line > first.line else row._replace(cells=[]) for row in rows]
    columns, width = header or (0, 1), len(names) if header else 2
    fuzzy = [index for index, name in enumerate(names) if header and name.lower() == "fuzzy"]
    sides: tuple[list[str], list[str]] = [], []
    for line, cells in rows:
        if any(cells) and (len(cells) <= max([*columns, *fuzzy]) or any(cells[width:])):
            hint = "; a header may name the columns source and target" * (not header)
            raise FormatError(f"expected {width} cells, but there are {len(cells)}{hint}", path, line)
        is_used = any(cells) and not any(cells[index].lower() in ("true", "yes", "1") for index in fuzzy)
        for side, column in zip(sides, columns, strict=True):
            side.append(cells[column] if is_used else "")
    source, target = (names[column] if header and is_code(names[column]) else None for column in columns)
    return Bitext(*sides, (source, target))


def header_columns(cells: list[str]) -> tuple[int, int] | None:
    """Return the columns of the source and the target, if these cells name them by role or by language."""
    sources, targets = ([index for index, cell in enumerate(cells) if role.fullmatch(cell)] for role in _ROLES)
    if sources and targets:
        return min(sources, key=lambda index: len(cells[index])), min(targets, key=lambda index: len(cells[index]))
    languages = [index for index, cell in enumerate(cells) if is_language(cell)]
    if len(languages) > 2:
        languages = [index for index in languages if cells[index].lower() not in ("id", "no", "nr")]
    return (languages[0], languages[1]) if len(languages) == 2 else None


def is_language(cell: str) -> bool:
    """Python's table of locales has codes and names, such as de, de_AT, German and Deutsch."""
    name = re.split(r"[-_ (]", cell.lower())[0]
    is_known = name in locale.locale_alias or any(key.startswith(name + "_") for key in locale.locale_alias)
    return is_known and len(name) > 1 and bool(_CODE.fullmatch(cell) or re.fullmatch(r"\w+( \(.+\))?", cell))


def is_code(cell: str) -> bool:
    """Say whether a cell is the code of a language."""
    return bool(_CODE.fullmatch(cell)) and is_language(cell)
