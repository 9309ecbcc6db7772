"""Feature structures, written as `[num: #1 sg, subject: [num: #1]]`."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Container, Iterable
from dataclasses import dataclass
from functools import cached_property

from vanda_py.core import limits
from vanda_py.core.term_syntax import END, QUOTED, Tokens, unquoted
from vanda_py.errors import FormatError, LimitError, VandaError

Atom = str | int
_Frozen = tuple[tuple[str, int], ...] | Atom | None

_NAME = re.compile(r"(?![0-9])[\w*$@+][\w<>*$@+/.-]*")
_TOKEN = re.compile(rf"\s*({QUOTED}|#[\w-]*|{_NAME.pattern}|[0-9]{{1,18}}|\S|\Z)")


@dataclass(frozen=True, repr=False)
class FeatureStructure:
    """Features with values, which are atoms or further structures, and which several features may share.

    `structure["subject", "num"]` follows a path, to an atom, a structure, or None where nothing is known yet.
    """

    nodes: tuple[_Frozen, ...]
    """Each is an atom, None, or sorted pairs of a feature and a node. They are numbered breadth-first from the top."""

    def __getitem__(self, path: str | tuple[str, ...]) -> FeatureStructure | Atom | None:
        unifier = Unifier()
        node: int | None = unifier.add(self)
        for feature in (path,) if isinstance(path, str) else path:
            if node is None or (node := unifier.get(node, feature)) is None:
                raise KeyError(path)
        part = unifier.structure(node or 0)
        return part if isinstance(part.nodes[0], tuple) else part.nodes[0]

    def __length_hint__(self) -> int:
        return len(self.nodes)

    @cached_property
    def _hash(self) -> int:
        return hash(self.nodes)

    def __hash__(self) -> int:
        return self._hash

    def __str__(self) -> str:
        uses = Counter([0, *(below for node in self.nodes if isinstance(node, tuple) for _, below in node)])
        indices: dict[int, str] = {}
        parts, pending = [], list[int | str]([0])
        while pending:
            item = pending.pop()
            if isinstance(item, str) or item in indices:
                parts.append(item if isinstance(item, str) else indices[item])
                continue
            node = self.nodes[item]
            if node is None or uses[item] > 1:
                parts.append(indices.setdefault(item, f"#{len(indices) + 1}") + " " * (node is not None))
            if isinstance(node, tuple):
                inside = [each for feature, below in node for each in (", ", f"{_spelled(feature)}: ", below)][1:]
                pending += ["]", *reversed(inside), "["]
            elif node is not None:
                parts.append(_spelled(node))
        return "".join(parts)

    def __repr__(self) -> str:
        return f"<FeatureStructure {self}>"


def _spelled(atom: Atom) -> str:
    if isinstance(atom, int) or _NAME.fullmatch(atom):
        return str(atom)
    return f'"{atom}"' if "'" in atom else f"'{atom}'"


class Unifier:
    """Nodes of feature structures that can be unified in place."""

    def __init__(self) -> None:
        self.nodes: list[dict[str, int] | Atom | None] = []
        self._forward: dict[int, int] = {}

    def new(self, content: dict[str, int] | Atom | None = None) -> int:
        """Add a node."""
        self.nodes.append(content)
        return len(self.nodes) - 1

    def add(self, structure: FeatureStructure) -> int:
        """Add a copy of a structure, and return its top."""
        top = len(self.nodes)
        for node in structure.nodes:
            self.new({feature: top + below for feature, below in node} if isinstance(node, tuple) else node)
        return top

    def find(self, node: int) -> int:
        """Return the node that stands for all that have been unified with a given one."""
        while node in self._forward:
            node = self._forward[node]
        return node

    def features(self, node: int) -> dict[str, int]:
        """Return a node's features."""
        content = self.nodes[self.find(node)]
        return content if isinstance(content, dict) else {}

    def get(self, node: int, feature: str) -> int | None:
        """Return the value of a feature, if the node has it."""
        return self.features(node).get(feature)

    def unify(self, first: int, second: int) -> bool:
        """Make two nodes one, and say whether they agreed."""
        pending = [(first, second)]
        while pending:
            kept, fused = map(self.find, pending.pop())
            if kept == fused:
                continue
            ours, theirs = self.nodes[kept], self.nodes[fused]
            self._forward[fused] = kept
            if ours is None:
                self.nodes[kept] = theirs
            elif isinstance(ours, dict) and isinstance(theirs, dict):
                pending += [(ours.setdefault(feature, below), below) for feature, below in theirs.items()]
            elif theirs is not None and ours != theirs:
                return False
        return True

    def reachable(self, tops: Iterable[int]) -> set[int]:
        """Return some nodes and all below them."""
        found, pending = set(), list(tops)
        while pending:
            if (node := self.find(pending.pop())) not in found:
                found.add(node)
                pending += self.features(node).values()
        return found

    def structure(self, top: int, only: Container[str] | None = None) -> FeatureStructure:
        """Return the structure below a node, perhaps with `only` some of the top's features."""
        order, frozen = [self.find(top)], list[_Frozen]()
        numbers = {order[0]: 0}
        for node in order:
            content = self.nodes[node]
            if not isinstance(content, dict):
                frozen.append(content)
                continue
            kept = [(f, self.find(content[f])) for f in sorted(content) if frozen or only is None or f in only]
            for _, below in kept:
                if numbers.setdefault(below, len(order)) == len(order):
                    order.append(below)
            frozen.append(tuple((feature, numbers[below]) for feature, below in kept))
        if len(frozen) > limits.STRUCTURE_NODES:
            raise LimitError(f"a feature structure has more than {limits.STRUCTURE_NODES:,} nodes")
        return FeatureStructure(tuple(frozen))


class _Reader(Tokens):
    def __init__(self, text: str) -> None:
        super().__init__(text, _TOKEN, "<structure>")
        self.unifier, self.place, self.indices = Unifier(), 0, dict[str, int]()

    def take(self, token: str) -> bool:
        found = self.items[self.place] == token
        self.place += found
        return found

    def name(self, expected: str) -> str:
        token = self.items[self.place]
        if not (_NAME.fullmatch(token) or re.fullmatch(QUOTED, token)):
            self.unexpected(self.place, expected)
        self.place += 1
        return unquoted(token)

    def value(self) -> int:
        start, token = self.place, self.items[self.place]
        if not token.startswith("#"):
            return self.content()
        self.place += 1
        node = self.indices.setdefault(token, self.unifier.new())
        if self.items[self.place] not in (",", "]", END) and not self.unifier.unify(node, self.content()):
            self.fail(start, f"{token} has two values that disagree")
        return node

    def content(self) -> int:
        token = self.items[self.place]
        if token.isascii() and token.isdigit() and self.take(token):
            return self.unifier.new(int(token))
        if not self.take("["):
            return self.unifier.new(self.name("a value"))
        features: dict[str, int] = {}
        while not self.take("]"):
            feature = self.name("a feature or ']'")
            if not self.take(":"):
                self.unexpected(self.place, "':'")
            features[feature] = self.value()
            if not self.take(",") and self.items[self.place] != "]":
                self.unexpected(self.place, "',' or ']'")
        return self.unifier.new(features)


def parse_feature_structure(text: str) -> FeatureStructure:
    """Read a feature structure such as `[num: #1 sg, subject: [num: #1]]`."""
    reader = _Reader(text)
    try:
        top = reader.value()
        if reader.items[reader.place] != END:
            reader.unexpected(reader.place, "the end of the structure")
    except FormatError as error:
        raise VandaError(f"not a feature structure: column {error.column}: {error.reason}") from None
    except RecursionError:
        raise LimitError("the feature structure has too many brackets inside one another") from None
    return reader.unifier.structure(top)
