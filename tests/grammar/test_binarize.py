import itertools
import random

import pytest

import vanda_py as vp
from oracles import BackoffModel, all_trees, assert_same_above, build, random_rules, some_sentences


@pytest.mark.parametrize("options", [{}, {"deleting": 0.2}, {"tree": True}, {"tree": True, "deleting": 0.2}], ids=str)
@pytest.mark.parametrize("seed", range(25))
def test_derivations_scores_and_values_stay(seed, options, tmp_path):
    rules, is_tree = random_rules(random.Random(seed), max_rank=4, **options), options.get("tree", False)
    grammar, trees = vp.binarize(build(rules, tree=is_tree)), all_trees(rules, "S", 5)
    # Read back from a file, the pieces are a grammar in their own right.
    pieces = vp.parse_irtg(vp.format_irtg(grammar))
    oracle = BackoffModel(seed, order=2)
    model = vp.read_arpa(oracle.write(tmp_path / "lm.arpa"))
    for sentence in some_sentences(trees):
        own = {tree.term: tree for tree in trees if tree.source == sentence}
        forest = vp.input_product(grammar, sentence)
        found = assert_same_above(vp.k_best(forest, 10**9), [(t, -t.cost) for t in own.values()], -6)
        values = [str(own[d.tree].images["t"]) if is_tree else own[d.tree].target for d in found]
        assert [str(derivation.value("t")) for derivation in found] == values
        in_pieces = vp.k_best(vp.input_product(pieces, sentence), max(1, len(found)))
        assert sorted(str(d.value("t")) for d in in_pieces if found) == sorted(values)
        expected = [(tree, oracle.score(tree.target) - tree.cost) for tree in own.values()]
        assert_same_above(vp.k_best(vp.output_product(forest, model, pop_limit=None), 10**9), expected, -6)


def permuting(order):
    join = vp.WideStringAlgebra().join
    images = {
        "s": join([vp.Variable(i) for i in range(len(order))]),
        "t": join([vp.Variable(i) for i in order]),
    }
    words = [vp.Rule("A", f"w{i}", (), {"s": vp.Term(f"s{i}"), "t": vp.Term(f"t{i}")}) for i in range(len(order))]
    return build([vp.Rule("S", "top", ("A",) * len(order), images), *words])


@pytest.mark.parametrize(("rank", "separable"), [(3, 6), (4, 22), (5, 90)])
def test_exactly_the_separable_permutations_are_binarized_and_all_decode(rank, separable):
    binary = 0
    for order in itertools.permutations(range(rank)):
        grammar = vp.binarize(permuting(order))
        binary += grammar.max_rank == 2
        best = vp.knuth(vp.input_product(grammar, [f"s{i}" for i in range(rank)]))
        assert best.value() == " ".join(f"t{i}" for i in order)
        assert str(best.tree) == f"top({','.join(f'w{i}' for i in range(rank))})"
        assert best.alignment() == sorted((i, j) for j, i in enumerate(order))
    assert binary == separable


def test_the_decoder_binarizes_a_rule_that_would_flood_the_forest():
    body = ", ".join(f"?{child}" for child in range(1, 13))
    grammar = vp.parse_irtg(
        f"interpretation s: wide-string\nS! -> top({', '.join('A' * 12)}) [s] c({body})\n"
        "A -> one [s] a\nA -> more(A) [s] c(a, ?1)"
    )
    forest = vp.Decoder(grammar).forest(["a"] * 45)
    assert vp.count_derivations(forest) == 7_669_339_132
    assert len(vp.knuth(forest).tree.children) == 12


@pytest.fixture(autouse=True)
def predict_by_needed_words(monkeypatch):
    """Pieces are what the filter on predictions is for, so it runs on small grammars too."""
    monkeypatch.setattr("vanda_py.products.trie._FEW_STATES", 0)
