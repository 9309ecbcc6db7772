import dataclasses
import itertools
import math
import random

import pytest

import vanda_py as vp
from oracles import all_trees, best_score, build, random_rules, some_sentences


@pytest.mark.parametrize("seed", range(80))
def test_best_score_or_improving_cycle_with_scores_of_any_sign(seed):
    rng = random.Random(seed)
    rules = [dataclasses.replace(r, features={"Cost": rng.uniform(-1, 3)}) for r in random_rules(rng, max_rank=2)]
    for sentence in some_sentences(all_trees(rules, "S", 4), 2):
        forest = vp.input_product(build(rules), sentence)
        early, late = best_score(rules, sentence, 12), best_score(rules, sentence, 18)
        if late == -math.inf:
            with pytest.raises(vp.NoDerivationError):
                vp.knuth(forest)
        elif late > early + 1e-9:
            with pytest.raises(vp.CycleError):
                vp.knuth(forest)
        else:
            best = vp.knuth(forest)
            assert best.score == pytest.approx(late) == -best.features["Cost"]
            assert best.value("s") == sentence
            assert next(vp.k_best(forest, 1)).tree == best.tree


THROUGH_A_CYCLE = [
    "S! -> q(A) [0.1] [i] ?1",
    "S -> r(B) [i] ?1",
    "A -> ab(B) [0.9] [i] ?1",
    "B -> ba(A) [0.9] [i] ?1",
    "A -> a [0.5] [i] w",
    "B -> b [0.01] [i] w",
]


def parse(rules, sentence="w"):
    return vp.input_product(vp.parse_irtg("\n".join(["interpretation i: string", *rules])), sentence)


def test_best_derivation_lies_through_a_cycle_in_every_rule_order():
    for rules in itertools.permutations(THROUGH_A_CYCLE):
        best = vp.knuth(parse(rules))
        assert (str(best.tree), math.exp(best.score)) == ("r(ba(a))", pytest.approx(0.45))


def test_a_cycle_of_weight_one_is_no_gain():
    rules = [
        "A! -> ab(B) [0.1] [i] ?1",
        "B -> bc(C) [3.2] [i] ?1",
        "C -> ca(A) [3.125] [i] ?1",
        "C -> c [0.7] [i] w",
    ]
    assert str(vp.knuth(parse(rules)).tree) == "ab(bc(c))"


def test_an_improving_cycle_is_named_but_only_if_it_is_used():
    rules = [
        "S! -> s(A) [i] ?1",
        "A -> ab(B) [2] [i] ?1",
        "B -> ba(A) [i] ?1",
        "A -> a [i] w",
        "S -> v [i] v",
    ]
    with pytest.raises(vp.CycleError, match=r"A -> ab\(B\)") as caught:
        vp.knuth(parse(rules))
    assert "B -> ba(A)" in str(caught.value)
    assert str(vp.knuth(parse([*rules, "S -> x(A) [i] *(?1, x)", "S -> wv [i] *(w, v)"], "w v")).tree) == "wv"


def test_a_tie_goes_to_the_earlier_rule():
    rules = ["S! -> p(A) [0.3] [i] ?1", "S -> q(B) [0.1] [i] ?1"]
    words = ["A -> a [0.1] [i] w", "B -> b [0.3] [i] w"]
    assert [vp.knuth(parse([*order, *words])).tree.label for order in (rules, rules[::-1])] == ["p", "q"]


def test_a_deep_derivation_needs_no_recursion():
    best = vp.knuth(parse(["S! -> more(S) [i] *(?1, w)", "S -> one [i] w"], ["w"] * 5000))
    assert str(best.tree) == "more(" * 4999 + "one" + ")" * 4999
    assert best.alignment() == [(i, i) for i in range(5000)]


def test_a_derivation_of_exponential_size_is_refused():
    rules = [f"N{i}{'!' * (i == 0)} -> r{i}(N{i + 1}, N{i + 1}) [i] *(?1, ?2)" for i in range(40)]
    with pytest.raises(vp.LimitError, match="rules"):
        vp.knuth(parse([*rules, "N40 -> end [i] ''"], ""))
