import itertools
import math
import random

import numpy as np
import pytest

import vanda_py as vp
from oracles import BackoffModel, leaves


def random_pair(rng):
    names = itertools.count()

    def tree(depth):
        label = f"N{next(names)}"
        if depth == 0 or rng.random() < 0.25:
            return vp.Term(label, [vp.Term(rng.choice("xyz"))])
        return vp.Term(label, [tree(depth - 1) for _ in range(rng.randint(1, 3))])

    target = tree(3)
    count = len(leaves(target))
    source = [f"w{at}" for at in range(count + 2)]
    links = {
        (min(count + 1, max(0, j + rng.choice([0, 0, 0, 1, 2, -2]))), j)
        for j in range(count)
        if j == 0 or rng.random() < 0.8
    }
    return source, target, sorted(links)


def frontier_labels(tree, links):
    """By the definition: nothing outside the node is linked into the stretch that its words are linked to."""
    found, position = {tree.label}, itertools.count()

    def visit(node):
        own = {j for child in node.children for j in visit(child)} if node.children else {next(position)}
        span = [i for i, j in links if j in own]
        if node.children and span and not any(min(span) <= i <= max(span) for i, j in links if j not in own):
            found.add(node.label)
        return own

    visit(tree)
    return found


@pytest.mark.parametrize("seed", range(25))
def test_rules_are_cut_at_the_frontier_and_derive_the_pair(seed):
    source, tree, links = random_pair(random.Random(seed))
    minimal = vp.extract_ghkm([source], [vp.format_penn(tree)], [links], compose=1)
    assert sorted(rule.head for rule in minimal.rules()) == sorted(frontier_labels(tree, links))
    assert vp.count_derivations(vp.joint_product(minimal, {"source": source, "target": tree})) == 1
    # With no bound on their size, each frontier node below the root is cut or not.
    composed = vp.extract_ghkm([source], [tree], [links], compose=6)
    count = vp.count_derivations(vp.joint_product(vp.binarize(composed), {"source": source, "target": tree}))
    assert count == 2 ** (len(minimal) - 1) if len(minimal) <= 6 else 1 < count < 2 ** (len(minimal) - 1)
    assert len(vp.extract_ghkm([source], [tree], [links], compose=2)) == 2 * len(minimal) - 1
    assert np.bincount(composed.heads, np.exp(composed.scores)) == pytest.approx(1)


def test_a_learned_grammar_decodes_with_a_language_model(root, tmp_path):
    sources, trees = vp.read_parallel(root / "grammars/treebank.de", root / "grammars/treebank.en")
    links = [
        [tuple(map(int, link.split("-"))) for link in line.split()]
        for line in vp.read_lines(root / "grammars/treebank.links")
    ]
    grammar, model = (
        vp.extract_ghkm(sources, trees, links, pass_through=True),
        BackoffModel(0, 3, words=("the", "dog", "cat")),
    )
    best = vp.Decoder(grammar, math.log(10) * vp.read_arpa(model.write(tmp_path / "lm"))).decode(
        "der hund hat den igel gesehen"
    )
    assert (
        vp.format_penn(best.value())
        == "(S (NP (DT the) (NN dog)) (VP (VBZ has) (VP (VBN seen) (NP (DT the) (NN igel)))))"
    )
    assert best.features["LanguageModel"] == pytest.approx(model.score("the dog has seen the igel"), abs=1e-5)


@pytest.mark.parametrize(
    ("tree", "links", "message"),
    [("(S a", [(0, 0)], "pair 1: not a tree"), ("(S a)", [(0, 1)], "pair 1: link 0-1"), ("(S a)", [], "no pair")],
)
def test_bad_pairs_are_named(tree, links, message):
    with pytest.raises(vp.VandaError, match=message):
        vp.extract_ghkm(["w"], [tree], [links])
