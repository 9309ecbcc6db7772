import itertools
import math
import random

import pytest

import vanda_py as vp
from oracles import all_trees, assert_same_above, build, random_rules, some_sentences

MOST = 5


@pytest.mark.parametrize("deleting", [0.0, 0.25])
@pytest.mark.parametrize("seed", range(60))
def test_forest_holds_exactly_the_derivations_of_the_sentence(seed, deleting):
    rules = random_rules(random.Random(seed), deleting=deleting)
    finals = ["S", "A"][: 1 + seed % 2]
    grammar, trees = (
        build(rules, finals),
        [tree for final in finals for tree in all_trees(rules, final, MOST)],
    )
    for sentence in some_sentences(trees):
        forest = vp.input_product(grammar, sentence, on="s")
        expected = [(tree, -tree.cost) for tree in trees if tree.source == sentence]
        found = assert_same_above(vp.k_best(forest, 10**9), expected, -(MOST + 1))
        targets = {tree.term: tree.target for tree, _ in expected}
        for derivation in found:
            assert (derivation.value("s"), derivation.value("t")) == (sentence, targets[derivation.tree])
        if vp.count_derivations(forest) < 2000:
            assert vp.count_derivations(forest) == len({d.tree for d in vp.k_best(forest, 2000)})


@pytest.mark.parametrize("seed", range(40))
def test_weighted_automata_with_cycles(seed):
    rng = random.Random(seed)
    rules = random_rules(rng, max_rank=2)
    arcs = [(rng.randrange(3), rng.choice("ab"), -rng.random() / 3, rng.randrange(3)) for _ in range(6)]
    finals = {rng.randrange(3): -0.25, 2: 0.0}

    def path_scores(words, state=0):
        if not words:
            return [finals[state]] if state in finals else []
        return [s + rest for q, w, s, to in arcs if (q, w) == (state, words[0]) for rest in path_scores(words[1:], to)]

    forest = vp.input_product(build(rules), vp.StringAutomaton.from_arcs(arcs, finals))
    expected = [(t, score - t.cost) for t in all_trees(rules, "S", 4) for score in path_scores(t.source.split())]
    for derivation in assert_same_above(vp.k_best(forest, 10**9), expected, -5):
        assert derivation.score == pytest.approx(derivation.features["InputScore"] - derivation.features["Cost"])


BRACKETS = "interpretation s: string\nS! -> pair(S, S) [s] *(?1, ?2)\nS -> word [s] a"


def test_counts_are_exact_past_the_range_of_floats():
    forest = vp.input_product(vp.parse_irtg(BRACKETS), ["a"] * 41)
    assert vp.count_derivations(forest) == math.comb(80, 40) // 41


def test_span_limit_binds_every_rule_but_glue(write):
    table = write("table", "[X] ||| a ||| b\n[X] ||| [X] [X] ||| [1] [2]\n")
    grammar = vp.load(table, weights={}, pass_through=False)
    chain = vp.StringAutomaton.from_arcs([(i, "a", 0.0, i + 1) for i in range(4)], {4: 0.0})
    for words in ("a a a a", chain):
        counts = [vp.count_derivations(vp.input_product(grammar, words, max_span=span)) for span in (1, 2, 3, 4)]
        assert counts == [1, 5, 9, 14]


def test_glue_applies_only_at_the_start(write):
    grammar = vp.load(write("table", "[X] ||| a ||| b\n[X] ||| c [S] ||| [1] d\n"), weights={}, pass_through=False)
    assert not vp.input_product(grammar, "c a")


def test_high_rank():
    rank = 300
    body = ", ".join(f"?{child}" for child in range(rank, 0, -1))
    text = f"interpretation s: wide-string\nS! -> top({', '.join('A' * rank)}) [s] c({body})"
    text += "\nA -> a [s] a\nA -> b [s] b"
    best = vp.knuth(vp.input_product(vp.parse_irtg(text), ["b"] + ["a"] * (rank - 1)))
    assert str(best.tree) == f"top({'a,' * (rank - 1)}b)"


def test_inputs_that_cannot_be_parsed_are_named():
    grammar = vp.parse_irtg(
        "interpretation s: string\ninterpretation t: tree\nS! -> twice(A) [s] *(?1, ?1) [t] f(?1)\nA -> a [s] a [t] a"
    )
    with pytest.raises(vp.GrammarError, match=r"S -> twice\(A\) uses a child twice"):
        vp.input_product(grammar, "a a", on="s")
    with pytest.raises(vp.GrammarError, match="no interpretation 'u'; it has s, t"):
        vp.input_product(grammar, "a", on="u")


@pytest.mark.parametrize(
    ("limit", "message"), [("CHART_SIZE", "chart"), ("FOREST_EDGES", "forest"), ("INPUT_WORDS", "words")]
)
def test_limits(monkeypatch, limit, message):
    monkeypatch.setattr(f"vanda_py.core.limits.{limit}", 128)
    with pytest.raises(vp.LimitError, match=message):
        vp.input_product(vp.parse_irtg(BRACKETS), list(itertools.repeat("a", 150)))


def test_rules_that_the_input_cannot_finish_take_no_room(write, monkeypatch):
    """As in a grammar with syntactic labels, many rules begin with a state that the input does derive."""
    rules = [f"[A{a}] ||| w ||| v" for a in range(40)]
    rules += [f"[A{a}] ||| [A{b}] odd{a} ||| [1]" for a in range(40) for b in range(40)]
    rules += [f"[X] ||| [A{a}] ||| [1]" for a in range(40)]
    grammar = vp.load(write("table", "\n".join(rules)), weights={}, pass_through=False)
    monkeypatch.setattr("vanda_py.core.limits.CHART_SIZE", 1 << 16)
    assert vp.count_derivations(vp.input_product(grammar, "w " * 142, max_span=12)) == 40**142
    ending = " ".join(f"odd{a}" for a in range(10))
    assert vp.input_product(grammar, "w " * 142 + ending, max_span=12)
    with pytest.raises(vp.LimitError, match="lower the span limit"):
        vp.input_product(grammar, "w " * 5000, max_span=12)


@pytest.mark.parametrize("span", [2, 3, 5])
def test_a_word_at_the_far_end_of_the_span_is_within_reach(span, write):
    grammar = vp.load(write("table", "[X] ||| a ||| a\n[X] ||| [X] b ||| [1]"), weights={}, pass_through=False)
    for before in range(17 * span):
        assert vp.input_product(grammar, "a " * before + "a " + "b " * (span - 1), max_span=span)
