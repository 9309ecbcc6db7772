"""Trees as text: terms, and the brackets of the Penn Treebank."""

from __future__ import annotations

import re

from vanda_py.core.term_syntax import read_term
from vanda_py.core.terms import Image, Term
from vanda_py.errors import VandaError

_TOKEN = re.compile(r"[()]|[^ \t\r\n()]+")


def parse_tree(text: str) -> Term:
    """Read `S(NP(dogs),bark)` or `(S (NP dogs) bark)`. No term starts with a bracket, so neither can be mistaken."""
    if not text.lstrip(" \t\r\n").startswith("("):
        return read_term(text)
    top: list[Term] = []
    labels: list[str | None] = []
    children = [top]
    previous = ""
    for token in _TOKEN.findall(text):
        if top:
            raise VandaError(f"not a tree: {token!r} stands after the last bracket")
        if token == "(":
            labels.append(None)
            children.append([])
        elif token == ")":
            label, below = labels.pop(), children.pop()
            if label is None and (labels or len(below) != 1):
                raise VandaError("not a tree: a bracket has no label")
            # Treebanks put one bracket without a label around each tree.
            children[-1].append(below[0] if label is None else Term(label, below))
        elif previous == "(":
            labels[-1] = token
        else:
            children[-1].append(Term(token))
        previous = token
    if labels:
        raise VandaError("not a tree: a bracket is never closed")
    return top[0]


def format_penn(tree: Term) -> str:
    """Write a tree in Penn brackets. As in treebanks, a bracket in a label becomes `-LRB-` or `-RRB-`."""
    parts: list[str] = []
    pending: list[Image | None] = [tree]
    while pending:
        node = pending.pop()
        if not isinstance(node, Term):
            parts.append(")" if node is None else f" {node}")
            continue
        label = node.label.replace("(", "-LRB-").replace(")", "-RRB-")
        if not _TOKEN.fullmatch(label):
            raise VandaError(f"Penn brackets cannot hold the label {node.label!r}")
        is_bracketed = node.children or node is tree
        parts.append(f" ({label}" if is_bracketed else f" {label}")
        if is_bracketed:
            pending += [None, *reversed(node.children)]
    return "".join(parts)[1:]
