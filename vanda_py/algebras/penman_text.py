"""PENMAN notation through the `penman` library, with Alto's sources as in `(u<root> :ARG0 (v<subj>))`."""

from __future__ import annotations

import itertools
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any, NamedTuple, NoReturn, TypeVar

from vanda_py.core import limits
from vanda_py.errors import LimitError, VandaError

Line = TypeVar("Line")
Edge = tuple[int, str, int]
INVERSE = "-of"

_STRING = r'"[^"\\]*(?:\\.[^"\\]*)*"'
_NAME = r'[^\s()/:<"]'
# What `penman` would read otherwise than Alto. Each is replaced by text of the same length, so places stay right.
_RESPELLED = re.compile(
    rf"""{_STRING}
    | (?P<blank>^[ \t]*\#.* | ~(?:[a-z]\.?)?[0-9]+(?:,[0-9]+)*)  # A comment line, or an alignment.
    | (?P<squeezed>(?<=\()\s*{_NAME}*\s+<[^<>()"]*> | <[^<>()"\s]*\s[^<>()"]*>)  # Sources with blanks.
    | (?P<hidden>(?<=:){_NAME}+(?::{_NAME}+)+ | [\#~])  # A role with colons, as in :acl:relcl.""",
    re.VERBOSE | re.MULTILINE,
)
_HIDE, _SHOW = str.maketrans(":#~", "\ue000\ue001\ue002"), str.maketrans("\ue000\ue001\ue002", ":#~")
_STRUCTURE = re.compile(rf'{_STRING}|[()"]|(?P<dangling>(?:/|:[^\s()/:"]*)(?=\s*[):]))|:')
_WITH_SOURCES = re.compile(r"([^<]*)<([^<>]+)>")
_VARIABLE = re.compile(r"[a-z][0-9]*")
_BARE_LABEL = re.compile(r"[\w.'+-]+")


class GraphParts:
    """Collects a graph from the trees that `penman` reads."""

    def __init__(self, trees: Sequence[Any]) -> None:
        self.labels: list[str | None] = []
        self.edges: dict[Edge, None] = {}
        self.sources: dict[str, int] = {}
        self.literals: dict[int, str] = {}
        self._numbers: dict[str, int] = {}
        self._defined = {variable.partition("<")[0] for tree in trees for variable, _ in tree.nodes()}
        for tree in trees:
            self._add_tree(*tree.node)

    def _add_node(self, variable: str) -> int:
        match = _WITH_SOURCES.fullmatch(variable)
        name = match[1] if match else variable
        node = self._numbers.setdefault(name, len(self.labels)) if name else len(self.labels)
        if node == len(self.labels):
            self.labels.append(None)
        if match:
            self.sources.update(dict.fromkeys(match[2].split(","), node))
        return node

    def _add_atom(self, atom: str) -> int:
        if atom in self._defined or _VARIABLE.fullmatch(atom) or (atom[0] != '"' and _WITH_SOURCES.fullmatch(atom)):
            return self._add_node(atom)
        self.labels.append(label := _label(atom))
        self.literals[len(self.labels) - 1] = atom if atom[0] == '"' else _spelled(label)
        return len(self.labels) - 1

    def _add_tree(self, variable: str, branches: list[tuple[str, Any]]) -> int:
        node = self._add_node(variable)
        for role, target in branches:
            if role == "/":
                label, earlier = _label(target), self.labels[node]
                if earlier not in (None, label):
                    raise VandaError(f"not a graph: the variable {variable} has two labels, {earlier} and {label}")
                self.labels[node] = label
                continue
            end = self._add_atom(target) if isinstance(target, str) else self._add_tree(*target)
            label = role[1:].translate(_SHOW)
            edge = (end, label.removesuffix(INVERSE), node) if label.endswith(INVERSE) else (node, label, end)
            self.edges[edge] = None
        return node


def _label(atom: str) -> str:
    return atom[1:-1].replace('\\"', '"') if atom[0] == '"' else atom.translate(_SHOW)


def _spelled(label: str) -> str:
    return label if _BARE_LABEL.fullmatch(label) else '"' + label.replace('"', '\\"') + '"'


def _respelled(match: re.Match[str]) -> str:
    if match.lastgroup == "blank":
        return " " * len(match[0])
    if match.lastgroup == "squeezed":
        return "".join(match[0].split()).ljust(len(match[0]))
    return match[0].translate(_HIDE) if match.lastgroup else match[0]


def _fail(text: str, offset: int, reason: str) -> NoReturn:
    line, column = text.count("\n", 0, offset) + 1, offset - text.rfind("\n", 0, offset)
    place = f"its line {line}, column {column}" if "\n" in text.strip() else f"column {column}"
    raise VandaError(f"not a graph: {place}: {reason}")


def _graph_spans(text: str) -> Iterator[tuple[int, int]]:
    """Yield where each outermost pair of brackets lies, and refuse what `penman` would let pass."""
    opened: list[int] = []
    stop = parts = 0
    for match in _STRUCTURE.finditer(text):
        token, offset = match[0], match.start()
        if not opened and (token != "(" or text[stop:offset].strip()):
            break
        if match.lastgroup or token == '"':
            _fail(text, offset, f"nothing follows {token!r}" if match.lastgroup else "this quote is never closed")
        parts += token in "(:"
        require_size(parts, len(opened))
        if token == "(":
            opened.append(offset)
        elif token == ")":
            start, stop = opened.pop(), offset + 1
            if not text[start + 1 : start + 2].strip(")") or text[start + 1 : offset].isspace():
                _fail(text, start, "these brackets are empty")
            if not opened:
                yield start, stop
    if opened:
        _fail(text, opened[-1], "this bracket is never closed")
    if (rest := text[stop:].lstrip()) or not stop:
        reason = f"{rest[0]!r} stands after the last bracket" if stop else "expected '(', as in (b / boy)"
        _fail(text, len(text) - len(rest), reason)


def require_size(parts: int, depth: int = 0) -> None:
    """Refuse a graph with too many nodes and edges, or brackets inside one another."""
    if parts > limits.GRAPH_PARTS:
        raise LimitError(f"the graph has more than {limits.GRAPH_PARTS:,} nodes and edges")
    if depth > limits.GRAPH_DEPTH:
        raise LimitError(f"the graph has more than {limits.GRAPH_DEPTH:,} brackets inside one another")


def read_graphs(text: str, only_first: bool = False) -> GraphParts:
    """Read one or more graphs in a row as one. With `only_first`, ignore all that follows the first."""
    import penman  # type: ignore[import-untyped]

    respelled, trees = _RESPELLED.sub(_respelled, text), []
    for start, stop in _graph_spans(respelled):
        try:
            trees.append(penman.parse([respelled[start:stop]]))
        except penman.DecodeError as error:
            _fail(text, start + (error.offset or 0), _expectation(error.message or ""))
        if only_first:
            break
    return GraphParts(trees)


def graph_blocks(lines: Iterable[Line]) -> Iterator[str | Line]:
    """Join the lines between blank ones, as AMR files have a graph. A block with only comments is left out.

    Anything that is not text, such as an error for a line, takes the place of its block.
    """
    for is_blank, group in itertools.groupby(lines, lambda line: isinstance(line, str) and not line.strip()):
        block = list(group)
        texts = [line for line in block if isinstance(line, str)]
        if len(texts) < len(block):
            yield next(line for line in block if not isinstance(line, str))
        elif not is_blank and not all(text.lstrip().startswith("#") for text in texts):
            yield "\n".join(texts)


def _expectation(message: str) -> str:
    expected = message.removeprefix("Expected: ")
    return {"ROLE": "expected a role such as :ARG0, or ')'", "SYMBOL": "expected a variable"}.get(
        expected, "expected a node or a constant"
    )


class Node(NamedTuple):
    """A node as it is written. An edge leads to a further node, or to a variable or constant."""

    variable: str
    sources: list[str]
    label: str | None
    edges: list[tuple[str, Node | str]]


def variable_names(labels: Mapping[int, str | None]) -> dict[int, str]:
    """Name nodes by the first letters of their labels: b, b2, b3."""
    names, counts = {}, Counter[str]()
    for node, label in labels.items():
        letter = first if _VARIABLE.fullmatch(first := (label or "")[:1].lower()) else "x"
        counts[letter] += 1
        names[node] = f"{letter}{counts[letter]}" if counts[letter] > 1 else letter
    return names


def format_nodes(tops: Iterable[Node], indent: int | None) -> str:
    """Write graphs one after another."""
    import penman

    def tree(node: Node, depth: int) -> tuple[str, list[Any]]:
        require_size(0, depth)
        label = [] if node.label is None else [("/", _spelled(node.label))]
        edges = [(f":{role}", end if isinstance(end, str) else tree(end, depth + 1)) for role, end in node.edges]
        return node.variable + (f"<{','.join(node.sources)}>" if node.sources else ""), label + edges

    return (" " if indent is None else "\n").join(penman.format(penman.Tree(tree(top, 1)), indent) for top in tops)
