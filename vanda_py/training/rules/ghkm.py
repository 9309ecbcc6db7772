"""Extracts string-to-tree rules (Galley, Hopkins, Knight and Marcu 2004; composed as in Galley et al. 2006)."""

from __future__ import annotations

import math
from collections import Counter
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from vanda_py.algebras.brackets import parse_tree
from vanda_py.algebras.strings import WideStringAlgebra
from vanda_py.algebras.trees import TreeWithAritiesAlgebra
from vanda_py.core import limits
from vanda_py.core.grammar import Grammar, Rule
from vanda_py.core.interpretation import WILDCARD
from vanda_py.core.lines import require_lines
from vanda_py.core.terms import Image, Term, Variable, fold, preorder
from vanda_py.core.vocabulary import tokenize
from vanda_py.core.weights import RULE_WEIGHT
from vanda_py.errors import VandaError, abridged, warn
from vanda_py.formats.files import collection_paused
from vanda_py.formats.tables.glue import SOURCE, TARGET

_CHILD = -1
_Symbol = tuple[str, int]
"""A label with its number of children, or a state with _CHILD."""
_Pattern = tuple[tuple[str | int, ...], tuple[_Symbol, ...]]
"""A rule's source, with the indices of its children, and its tree in preorder."""


class _Frontier(NamedTuple):
    """A node whose words translate the source from `start` to `stop`, and nothing else does."""

    first: int
    end: int
    """With `first`, its subtree among the nodes in preorder."""
    start: int
    stop: int


def extract_ghkm(
    sources: Sequence[str | Sequence[str]],
    trees: Sequence[str | Term],
    links: Sequence[Sequence[tuple[int, int]]],
    *,
    compose: int = 3,
    pass_through: bool = False,
) -> Grammar:
    """Return the grammar, over `source` strings and `target` trees, of the rules of aligned pairs.

    Links lead from source words to leaves. A rule is made of at most `compose` minimal ones, and its weight is
    its relative frequency among the rules of its root. `pass_through` adds a rule that copies any word under
    each tag that had words only once: a last resort, weighted by how many there were.
    """
    require_lines("the sources and the trees", sources, trees)
    if not len(sources) == len(trees) == len(links):
        raise VandaError(
            f"there are {len(sources):,} sentences, {len(trees):,} trees and {len(links):,} lines of links"
        )
    if not 1 <= compose <= limits.COMPOSED_RULES:
        raise VandaError(f"a rule can be composed of 1 to {limits.COMPOSED_RULES} minimal ones")
    counts: Counter[_Pattern] = Counter()
    finals: dict[str, None] = {}
    too_long = []
    with collection_paused():
        for number, (source, tree, own) in enumerate(zip(sources, trees, links, strict=True), 1):
            try:
                words = tuple(tokenize(source) if isinstance(source, str) else source)
                if len(words) > limits.PAIR_WORDS:
                    too_long.append(str(number))
                elif len(own):
                    term = parse_tree(tree) if isinstance(tree, str) else tree
                    symbols = tuple((n.label, len(n.children)) for n in preorder(term) if isinstance(n, Term))
                    counts.update(_patterns(words, symbols, own, compose))
                    finals[term.label] = None
            except VandaError as error:
                raise VandaError(f"pair {number}: {error}") from None
        if too_long:
            warn(f"pairs with more than {limits.PAIR_WORDS} words yield no rules: {abridged(too_long)}")
        if not counts:
            raise VandaError("no pair yields a rule")
        algebras = {SOURCE: WideStringAlgebra(), TARGET: TreeWithAritiesAlgebra()}
        return Grammar.from_rules(algebras, _rules(counts, pass_through), finals)


def _patterns(
    words: tuple[str, ...], symbols: tuple[_Symbol, ...], links: Sequence[tuple[int, int]], compose: int
) -> Iterator[_Pattern]:
    # For each node, the ways to cut a fragment out below it, by the number of minimal rules in the fragment.
    cuts: dict[_Frontier, list[list[tuple[_Frontier, ...]]]] = {}
    for node, children in _frontier(symbols, links, len(words)):
        own: list[list[tuple[_Frontier, ...]]] = [[()], *([] for _ in range(compose - 1))]
        for child in children:
            below: list[list[tuple[_Frontier, ...]]] = [[(child,)], *cuts.pop(child)]
            own = [
                [left + right for used in range(size + 1) for left in own[size - used] for right in below[used]]
                for size in range(compose)
            ]
            # A very flat node would give more rules than all the rest of a corpus, so its largest are left out.
            while sum(map(len, own)) > limits.RULES_AT_A_NODE:
                own[max(size for size in range(compose) if own[size])] = []
        cuts[node] = own
        yield from (_pattern(words, symbols, node, cut) for same_size in own for cut in same_size)


def _frontier(
    symbols: tuple[_Symbol, ...], links: Sequence[tuple[int, int]], length: int
) -> list[tuple[_Frontier, list[_Frontier]]]:
    """Return each frontier node with the nearest ones below it, bottom-up. Unlinked words go as high as they can."""
    leaves = [index for index, (_, arity) in enumerate(symbols) if not arity]
    linked: dict[int, list[int]] = {}
    before = [0] * (length + 1)
    for source, target in links:
        if not (0 <= source < length and 0 <= target < len(leaves)):
            raise VandaError(f"link {source}-{target} points outside the {length} words and {len(leaves)} leaves")
        linked.setdefault(leaves[target], []).append(source)
        before[source + 1] += 1
    for position in range(length):
        before[position + 1] += before[position]
    found = []

    def visit(
        index: int, parts: list[tuple[_Frontier, int, list[_Frontier]]]
    ) -> tuple[_Frontier, int, list[_Frontier]]:
        if not parts and index:
            own = linked.get(index, [])
            return _Frontier(index, index + 1, min(own, default=length), max(own, default=-1) + 1), len(own), []
        node = _Frontier(0, len(symbols), 0, length)
        if index:
            node = _Frontier(index, parts[-1][0].end, min(p[0].start for p in parts), max(p[0].stop for p in parts))
        count, below = sum(part[1] for part in parts), [each for part in parts for each in part[2]]
        if index and not 0 < count == before[node.stop] - before[node.start]:
            return node, count, below
        found.append((node, below))
        return node, count, [node]

    fold(range(len(symbols)), lambda index: symbols[index][1], visit)
    return found


def _pattern(
    words: tuple[str, ...], symbols: tuple[_Symbol, ...], top: _Frontier, cut: tuple[_Frontier, ...]
) -> _Pattern:
    source: tuple[str | int, ...] = ()
    tree: tuple[_Symbol, ...] = ()
    place = top.first
    for node in cut:
        tree, place = (*tree, *symbols[place : node.first], (symbols[node.first][0], _CHILD)), node.end
    position = top.start
    for start, stop, index in sorted((node.start, node.stop, index) for index, node in enumerate(cut)):
        source, position = (*source, *words[position:start], index), stop
    return source + words[position : top.stop], tree + symbols[place : top.end]


def _rules(counts: Counter[_Pattern], pass_through: bool) -> Iterator[Rule]:
    totals: Counter[str] = Counter()
    rare: Counter[str] = Counter()
    for (source, tree), count in counts.items():
        totals[tree[0][0]] += count
        if count == 1 and len(source) == 1 and [arity for _, arity in tree] == [1, 0]:
            rare[tree[0][0]] += 1
    for number, ((source, tree), count) in enumerate(counts.items(), 1):
        children = [label for label, arity in tree if arity == _CHILD]
        parts = [Variable(part) if isinstance(part, int) else Term(part) for part in source]
        images = {SOURCE: WideStringAlgebra().join(parts), TARGET: _image(tree, len(children))}
        yield Rule(tree[0][0], f"r{number}", children, images, {RULE_WEIGHT: math.log(count / totals[tree[0][0]])})
    for tag in rare if pass_through else ():
        images = {SOURCE: WILDCARD, TARGET: Term(f"{tag}_1", [WILDCARD])}
        yield Rule(tag, f"copy-{tag}", (), images, {RULE_WEIGHT: -math.log(totals[tag] * len(counts) / rare[tag])})


def _image(tree: tuple[_Symbol, ...], rank: int) -> Image:
    variables = list(map(Variable, range(rank)))

    def build(symbol: _Symbol, children: list[Image]) -> Image:
        return variables.pop() if symbol[1] == _CHILD else Term(f"{symbol[0]}_{symbol[1]}", children)

    return fold(tree, lambda symbol: max(symbol[1], 0), build)
