"""Alto's corpus files: a header, then for each instance a line an interpretation and perhaps a derivation tree."""

from __future__ import annotations

import re
from collections.abc import Iterable, Mapping
from typing import Any, NamedTuple

from vanda_py.core.grammar import Grammar
from vanda_py.core.term_syntax import read_term
from vanda_py.core.terms import Term
from vanda_py.errors import FormatError, VandaError
from vanda_py.formats.files import PathLike, read_text, write_atomically

_HEADER = re.compile(r"(\S+)[ \t]+IRTG[ \t]+(un)?annotated[ \t]+corpus[ \t]+file,[ \t]+v1\.0", re.IGNORECASE)
_DECLARATION = re.compile(r"[ \t]*interpretation[ \t]+([^: \t]+)[ \t]*:.*")


class Instance(NamedTuple):
    """One entry of a corpus."""

    values: Mapping[str, Any]
    """A value, or its text, for each interpretation."""
    derivation: Term | None = None


def read_alto_corpus(path: PathLike, grammar: Grammar) -> list[Instance]:
    """Read the values of the interpretations that the grammar has, and the derivations if there are any."""
    lines = [
        (number, text) for number, line in enumerate(read_text(path).split("\n"), 1) if (text := line.strip(" \t"))
    ]
    header = _HEADER.fullmatch(lines[0][1]) if lines else None
    if not header:
        raise FormatError("expected '# IRTG unannotated corpus file, v1.0'", path, lines[0][0] if lines else 1)
    comment, annotated = header[1], not header[2]
    body = [line for line in lines if not line[1].startswith(comment)]
    opening = (text.removeprefix(comment) for number, text in lines if not body or number < body[0][0])
    names = [match[1] for match in map(_DECLARATION.fullmatch, opening) if match]
    if not set(names) & set(grammar.interpretations):
        reason = f"the header declares none of the grammar's interpretations: {', '.join(grammar.interpretations)}"
        raise FormatError(reason, path, lines[0][0])
    size = len(names) + annotated
    if len(body) % size:
        raise FormatError(f"the last instance has {len(body) % size} of its {size} lines", path, body[-1][0])

    def read(name: str | None, number: int, text: str) -> Any:
        try:
            return read_term(text) if name is None else grammar.interpretation(name).algebra.read(text)
        except VandaError as error:
            raise FormatError(str(error), path, number, text=text) from None

    return [
        Instance(
            {name: read(name, *body[at]) for at, name in enumerate(names, start) if name in grammar.interpretations},
            read(None, *body[start + size - 1]) if annotated else None,
        )
        for start in range(0, len(body), size)
    ]


def write_alto_corpus(instances: Iterable[Instance], grammar: Grammar, path: PathLike) -> None:
    """Write instances. The first decides which interpretations there are, and whether there are derivations."""
    text = format_alto_corpus(instances, grammar)
    with write_atomically(path) as file:
        file.write(text)


def format_alto_corpus(instances: Iterable[Instance], grammar: Grammar) -> str:
    """Return the text that `write_alto_corpus` writes."""
    listed = list(instances)
    names = list(listed[0].values if listed else grammar.interpretations)
    annotated = bool(listed) and listed[0].derivation is not None
    body = []
    for number, (values, derivation) in enumerate(listed, 1):
        if set(values) != set(names) or (derivation is not None) != annotated:
            raise VandaError(f"instance {number} has other parts than the first")
        lines = [str(value).strip(" \t") for value in [*map(values.get, names), *[derivation] * annotated]]
        if not all(lines) or re.search("[\r\n]", "".join(lines)):
            raise VandaError(f"a corpus file cannot hold instance {number}: a value is empty or spans lines")
        body += ["", *lines]
    # The comment mark must start no value.
    comment = "#" * (1 + max((len(line) - len(line.lstrip("#")) for line in body), default=0))
    header = [f"IRTG {'' if annotated else 'un'}annotated corpus file, v1.0"]
    header += [f"interpretation {name}: {grammar.interpretation(name).algebra.alto_class}" for name in names]
    if not all(map(_DECLARATION.fullmatch, header[1:])) or any(":" in name for name in names):
        raise VandaError("a corpus file cannot hold an interpretation with a blank or colon in its name")
    return "\n".join([*(f"{comment} {line}" for line in header), *body]) + "\n"
