import itertools
import random

import pytest

import vanda_py as vp
from oracles import all_trees, build, random_rules, some_sentences
from vanda_py.search.kbest import best_list


@pytest.mark.parametrize("options", [{}, {"deleting": 0.25}, {"tree": True}], ids=str)
@pytest.mark.parametrize("seed", range(40))
def test_unique_gives_the_best_derivation_of_each_output(seed, options):
    rules, is_tree = random_rules(random.Random(seed), **options), options.get("tree", False)
    grammar, trees = build(rules, tree=is_tree), all_trees(rules, "S", 5)
    for sentence in some_sentences(trees):
        best = {}
        for tree in sorted((t for t in trees if t.source == sentence and t.cost < 5.99), key=lambda t: t.cost):
            best.setdefault(tree.images["t"] if is_tree else tree.target, -tree.cost)
        for searched, k in itertools.product((grammar, vp.binarize(grammar)), (3, len(best) + 1)):
            found = [d for d in vp.k_best(vp.input_product(searched, sentence), k, unique=True) if d.score > -5.99]
            assert [d.score for d in found] == pytest.approx(list(best.values())[:k])
            assert [d.score for d in found] == pytest.approx([best[d.value()] for d in found])
            assert len({d.value() for d in found}) == len(found)


def test_three_out_of_a_trillion(write):
    table = write("table", "[X] ||| a ||| p ||| F=-1\n[X] ||| a ||| q ||| F=-2\n")
    forest = vp.input_product(vp.load(table, weights={"F": 1}, pass_through=False), ["a"] * 40)
    assert vp.count_derivations(forest) == 2**40
    for unique in (False, True):
        assert [d.score for d in vp.k_best(forest, 3, unique=unique)] == [-40, -41, -41]
    many = list(itertools.islice(vp.k_best(forest, 10**15), 1500))
    assert len({d.value() for d in many}) == 1500
    assert many[-1].score == -43


def test_a_free_cycle_neither_hangs_nor_starves_the_rest():
    grammar = vp.parse_irtg(
        "interpretation i: string\nS! -> down(A) [0.5] [i] ?1\nA -> up(S) [i] ?1\nA -> loop(A) [i] ?1\nS -> w [i] w"
    )
    forest = vp.input_product(grammar, "w")
    assert [str(d.tree) for d in vp.k_best(forest, 3)] == ["w", "down(up(w))", "down(loop(up(w)))"]
    assert [d.value() for d in vp.k_best(forest, 100, unique=True)] == ["w"]


def test_unique_tells_passed_through_words_by_their_text(write):
    grammar = vp.load(write("table", "[X] ||| a ||| a\n[X] ||| [X] b [X] ||| [2] b [1]\n"), weights={})
    for sentence, outputs in [("a b a", {"a b a"}), ("u b u", {"u b u"}), ("u b v", {"u b v", "v b u"})]:
        found = [d.value() for d in vp.k_best(vp.input_product(grammar, sentence), 10, unique=True)]
        assert sorted(found) == sorted(outputs)


def test_a_huge_list_is_refused_unless_the_forest_runs_out():
    grammar = vp.parse_irtg("interpretation s: string\nS! -> pair(S, S) [s] *(?1, ?2)\nS -> word [s] a")
    assert len(best_list(vp.input_product(grammar, "a " * 5), 10**8)) == 14
    with pytest.raises(vp.LimitError, match="ask for at most"):
        best_list(vp.input_product(grammar, "a " * 30), 10**8)
