import itertools
import math
import random
from collections import Counter

import numpy as np
import pytest

import vanda_py as vp
from oracles import all_trees, build, random_rules


def probabilities(grammar):
    return {str(rule): math.exp(score) for rule, score in zip(grammar.rules(), grammar.scores, strict=True)}


@pytest.mark.parametrize("seed", range(20))
def test_em_never_lowers_the_likelihood(seed):
    rng = random.Random(seed)
    rules = random_rules(rng)
    trees = rng.choices(all_trees(rules, "S", 4), k=6)
    inputs = [{"s": tree.source, "t": tree.target} if seed % 2 else tree.source for tree in trees]
    rounds = list(itertools.islice(vp.em(build(rules), inputs, jobs=1), 6))
    assert (np.diff([each.log_likelihood for each in rounds]) > -1e-9).all()
    grammar = rounds[2].grammar
    forests = [vp.joint_product(grammar, each if seed % 2 else {"s": each}) for each in inputs]
    assert sum(vp.InsideOutside(forest).total for forest in forests) == pytest.approx(rounds[3].log_likelihood)
    assert np.bincount(grammar.heads, np.exp(grammar.scores))[grammar.heads] == pytest.approx(1)


def test_forests_that_are_not_kept_give_the_same(monkeypatch, root):
    def learn():
        grammar = vp.load(root / "grammars/ente.irtg")
        return probabilities(list(itertools.islice(vp.em(grammar, ["ich säge ihre Ente"] * 2), 3))[-1].grammar)

    kept = learn()
    monkeypatch.setattr("vanda_py.training.em._EDGES_KEPT", 0)
    assert learn() == pytest.approx(kept)


@pytest.mark.parametrize("seed", range(10))
def test_counting_gives_relative_frequencies(seed):
    rng = random.Random(seed)
    rules = random_rules(rng)
    trees = [tree.term for tree in rng.choices(all_trees(rules, "S", 4), k=9)]
    labels = Counter(label for tree in trees for label in str(tree).replace("(", ",").replace(")", "").split(","))
    totals = {head: sum(labels[rule.label] + 0.5 for rule in rules if rule.head == head) for head in "SAB"}
    expected = {str(rule): (labels[rule.label] + 0.5) / totals[rule.head] for rule in rules}
    assert probabilities(vp.count_rules(build(rules), trees, smoothing=0.5)) == pytest.approx(expected)


def test_a_table_keeps_its_features_and_built_in_rules(write):
    table = write("table", "[X] ||| a ||| b ||| F=1\n[X] ||| a ||| c ||| F=2\n")
    grammar = vp.load(table, weights={"F": 1, "Glue": -1, "PassThrough": -9})
    with pytest.warns(vp.VandaWarning, match="without a parse are left out: 2"):
        learned = next(vp.em(grammar, [{"source": "a a a", "target": "b b c"}, {"source": "a", "target": "z"}])).grammar
    assert np.exp(learned.scores) == pytest.approx([2 / 3, 1 / 3, 1, math.exp(-1), math.exp(-9)])
    vp.write_rule_table(learned, table)
    assert table.read_text().startswith("[X] ||| a ||| b ||| F=1.0 RuleWeight=-0.405")
