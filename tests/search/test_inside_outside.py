import math
import random
from collections import Counter

import numpy as np
import pytest

import vanda_py as vp
from oracles import BackoffModel, all_trees, build, random_rules, some_sentences


def finite_forests(tmp_path, count=12):
    """Small forests of every kind, each with all its derivations and their probabilities."""
    model = vp.read_arpa(BackoffModel(1, 3).write(tmp_path / "lm"))
    seed = 0
    while count:
        seed += 1
        rules = random_rules(random.Random(seed), deleting=0.1 * (seed % 2))
        words = some_sentences(all_trees(rules, "S", 5), 1)[0].split()
        arcs = [(at, word, {"Cost": 0.1 * at + extra}, at + 1) for at, word in enumerate(words) for extra in (0, 0.3)]
        input = vp.StringAutomaton.from_arcs(arcs, {len(words): -0.5}) if seed % 3 == 0 else words
        forest = vp.input_product(vp.binarize(build(rules)), input)
        if 3 < vp.count_derivations(forest) < 400:
            count -= 1
            for features in (vp.hadamard(), -0.3 * vp.WordCount(), 2 * model + vp.WordCount()):
                product = vp.output_product(forest, features, pop_limit=None)
                derivations = list(vp.k_best(product, 400))
                weights = np.exp([each.score for each in derivations])
                yield product, derivations, weights / weights.sum(), weights.sum()


def test_sums_and_expectations_equal_those_over_all_derivations(tmp_path):
    for forest, derivations, probabilities, total in finite_forests(tmp_path):
        sums, features, rules = vp.InsideOutside(forest), Counter(), Counter()
        for derivation, probability in zip(derivations, probabilities, strict=True):
            features.update({name: probability * value for name, value in derivation.features.items()})
            rules.update({label: probability * n for label, n in Counter(r.label for r in derivation.rules).items()})
        assert sums.total == pytest.approx(math.log(total))
        assert vp.expected_features(forest) == pytest.approx(dict(features), abs=1e-5)
        assert {forest.grammar.original.label(r): n for r, n in zip(*sums.rule_counts(), strict=True)} == pytest.approx(
            rules
        )
        assert vp.InsideOutside(forest, scale=0).total == pytest.approx(math.log(len(derivations)))


def test_samples_follow_the_weights(tmp_path):
    for forest, derivations, probabilities, _ in finite_forests(tmp_path, 3):
        scores = {each.steps.tobytes(): each.score for each in derivations}
        drawn = list(vp.sample(forest, 3000, seed=0))
        counts = Counter(each.steps.tobytes() for each in drawn)
        assert [each.score for each in drawn] == pytest.approx([scores[each.steps.tobytes()] for each in drawn])
        assert [counts[steps] / 3000 for steps in scores] == pytest.approx(list(probabilities), abs=0.03)
        assert [each.tree for each in vp.sample(forest, 5, seed=0)] == [each.tree for each in drawn[:5]]


def test_pruning_keeps_what_is_likely(tmp_path):
    for forest, derivations, probabilities, _ in finite_forests(tmp_path):
        everything = {each.steps.tobytes(): each.score for each in derivations}
        for threshold in (0, 0.05, 1):
            kept = {each.steps.tobytes(): each.score for each in vp.k_best(vp.prune(forest, threshold), 400)}
            assert kept == pytest.approx({steps: everything[steps] for steps in kept})
            assert max(kept.values()) == pytest.approx(derivations[0].score)
            assert {steps for steps, p in zip(everything, probabilities, strict=True) if p > threshold} <= set(kept)
        assert len(kept) == 1


def test_a_forest_is_a_grammar_again(tmp_path):
    for forest, derivations, _, total in finite_forests(tmp_path):
        again = vp.all_derivations(vp.parse_irtg(vp.format_irtg(vp.forest_grammar(forest))))
        assert vp.InsideOutside(again).total == pytest.approx(math.log(total))
        assert {each.value("t") for each in vp.k_best(again, 400)} == {each.value("t") for each in derivations}


def automaton(text):
    return vp.all_derivations(vp.parse_automaton(text))


@pytest.mark.parametrize("p", [0.1, 0.45, 0.4999, 0.5, 0.5001, 0.9])
def test_branching_has_the_known_sum(p):
    sums = vp.InsideOutside(automaton(f"S! -> f(S, S) [{p}] S -> a [{1 - p}]"))
    assert math.exp(sums.total) == pytest.approx(min(1, (1 - p) / p), abs=1e-6)
    if p == 0.5:
        with pytest.raises(vp.CycleError, match=r"S -> f\(S, S\)"):
            sums.rule_counts()
    else:
        low = min(p, 1 - p)
        assert sums.rule_counts()[1] == pytest.approx([low / (1 - 2 * low), (1 - low) / (1 - 2 * low)], rel=1e-5)


@pytest.mark.parametrize("weight", [0.5, 0.9999])
def test_a_cycle_is_a_geometric_series(weight):
    forest = automaton(f"S! -> top(A) A -> ab(B) [{weight / 4}] B -> ba(A) [4] B -> b [1e-400]")
    assert vp.InsideOutside(forest).total == pytest.approx(math.log(weight / 4 / (1 - weight)) - 400 * math.log(10))
    assert vp.InsideOutside(forest).rule_counts()[1][1] == pytest.approx(1 / (1 - weight))
    assert vp.knuth(vp.prune(forest, 1)).tree == vp.knuth(forest).tree


@pytest.mark.parametrize(
    "rules", ["A -> ab(B) [0.5] B -> ba(A) [2]", "A -> ab(B) [1e200] B -> ba(A)", "A -> ab(B, B) [0.3] B -> ba(A)"]
)
def test_a_diverging_cycle_is_named(rules):
    with pytest.raises(vp.CycleError, match=r"diverges on this cycle: [AB] -> [ab]{2}.*, [AB] -> [ab]{2}"):
        next(vp.sample(automaton(f"S! -> top(A) {rules} B -> b")))


@pytest.mark.parametrize("seed", range(30))
def test_expectations_are_the_gradient_on_cyclic_forests(seed):
    rules = random_rules(random.Random(seed), deleting=0.1)
    sentence = some_sentences(all_trees(rules, "S", 4), 1)[0]

    def forest(cost, words):
        parsed = vp.input_product(build(rules).with_weights({"Cost": cost}), sentence)
        return vp.output_product(parsed, words * vp.WordCount())

    def slope(cost, words):
        ahead, behind = (vp.InsideOutside(forest(-3 + step * cost, step * words)).total for step in (1e-5, -1e-5))
        return (ahead - behind) / 2e-5

    assert vp.expected_features(forest(-3, 0)) == pytest.approx(
        {"Cost": slope(1, 0), "WordCount": slope(0, 1)}, abs=1e-5
    )


def test_an_empty_forest():
    forest = automaton("S! -> f(S)")
    assert (vp.InsideOutside(forest).total, vp.expected_features(forest), len(vp.forest_grammar(forest))) == (
        -math.inf,
        {},
        0,
    )
    assert not vp.prune(forest, 0.5)
    assert not vp.to_networkx(forest)
    with pytest.raises(vp.NoDerivationError):
        vp.sample(forest)


def test_useless_rules_are_found_and_trimmed():
    grammar = vp.parse_irtg(
        """interpretation s: wide-string interpretation t: wide-string
        S! -> four(A, A, A, A) [s] c(?1, ?2, ?3, ?4) [t] c(?2, ?4, ?1, ?3)
        S -> dead(D, B) [s] c(?1, ?2) [t] c(?1, ?1)
        A -> loop(E, A) [s] c(?1, ?2) [t] c(?1, ?2)
        A -> a [s] a [t] a   B -> a   E -> e [s] '' [t] e"""
    )
    found = vp.inspect(grammar)
    assert (found.unproductive, found.unreachable, found.unbinarizable) == ([1], [4], [0])
    assert (found.cycles, found.recursive, found.ranks) == ({"s": [[2]], "t": []}, True, {0: 3, 2: 2, 4: 1})
    assert (found.copying, found.deleting) == ({"s": [], "t": [1]}, {"s": [], "t": [1]})
    assert [rule.label for rule in vp.trim(grammar).rules()] == ["four", "loop", "a", "e"]


def test_graphs_keep_text_as_text():
    forest = automaton(r"""'"]; x\N'! -> '&lt;'(A, A) [0.5] A -> a""")
    graph = vp.to_networkx(forest)
    (rule,) = graph.successors(r'"]; x\N')
    assert (graph.nodes[rule]["label"], list(graph.out_edges(rule, keys=True))) == (
        "&lt;",
        [(rule, "A", 0), (rule, "A", 1)],
    )
    assert r'[label="&quot;]; x\\N"]' in vp.to_dot(forest)
    assert r'label="&amp;lt;\n-0.6931"' in vp.to_dot(forest)
