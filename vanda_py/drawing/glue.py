"""Shows a chain of glue rules as the one rule that they amount to."""

from __future__ import annotations

from dataclasses import replace
from functools import partial

from vanda_py.core.derivation import Application
from vanda_py.core.terms import Image, Term, Variable, rewrite


def merge_glue(nodes: list[Application]) -> tuple[list[Application], list[int]]:
    """Return a tree in preorder with each chain as one node, and where each of its nodes stood before."""
    tops = list(range(len(nodes)))
    chains: dict[int, list[int]] = {}
    for index, node in enumerate(nodes):
        chains.setdefault(tops[index], []).append(index)
        for child in node.children:
            if _is_glue(node) and _is_glue(nodes[child]):
                tops[child] = tops[index]
    numbers = {top: number for number, top in enumerate(chains)}
    merged = [_composed(nodes, chain) if len(chain) > 1 else nodes[top] for top, chain in chains.items()]
    return [node._replace(children=tuple(numbers[each] for each in node.children)) for node in merged], list(chains)


def _is_glue(node: Application) -> bool:
    return node.rule.glue and node.word is None


def _composed(nodes: list[Application], chain: list[int]) -> Application:
    children = sorted({child for member in chain for child in nodes[member].children} - set(chain))
    top, images = nodes[chain[0]].rule, {}
    for side in top.images:
        below: dict[int, Image] = {child: Variable(place) for place, child in enumerate(children)}
        for member in reversed(chain):
            arguments = [below[child] for child in nodes[member].children]
            below[member] = rewrite(nodes[member].rule.images[side], partial(_substituted, arguments))
        images[side] = below[chain[0]]
    states = [nodes[child].rule.head for child in children]
    rule = replace(top, label=f"{top.label} \N{MULTIPLICATION SIGN}{len(chain)}", children=states, images=images)
    return Application(rule, tuple(children), sum(nodes[member].score for member in chain), None)


def _substituted(arguments: list[Image], node: Image, parts: list[Image]) -> Image:
    return arguments[node.child] if isinstance(node, Variable) else Term(node.label, parts)
