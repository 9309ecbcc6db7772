import random
from collections import Counter

import pytest

import vanda_py as vp
from oracles import BackoffModel, all_trees, assert_same_above, build, random_rules, some_sentences

MOST = 5


def setting(seed, tmp_path, **options):
    rules = random_rules(random.Random(seed), **options)
    oracle = BackoffModel(seed, order=1 + seed % 4, closed=seed % 3 > 0)
    model = vp.read_arpa(oracle.write(tmp_path / "lm.arpa"))
    return build(rules, tree=options.get("tree", False)), all_trees(rules, "S", MOST), oracle, model


@pytest.mark.parametrize("options", [{}, {"deleting": 0.25}, {"tree": True}], ids=str)
@pytest.mark.parametrize("seed", range(45))
def test_exact_product_scores_every_derivation(seed, options, tmp_path):
    grammar, trees, oracle, model = setting(seed, tmp_path, max_rank=2, **options)
    weights = {
        "Cost": -1,
        "LanguageModel": 0.5,
        "WordCount": -0.1,
        "LanguageModel_OOV": -0.05,
        "SourceWordCount": -0.02,
    }
    counts = (vp.WordCount(), model.unknown_word_count(), vp.SourceWordCount())
    features = vp.hadamard(*(weights[feature.name] * feature for feature in (model, *counts)))

    def values(tree):
        words = tree.target.split()
        unknown = sum(word not in "xyz" for word in words)
        return dict(
            zip(
                weights,
                (tree.cost, oracle.score(tree.target), len(words), unknown, len(tree.source.split())),
                strict=True,
            )
        )

    for sentence in some_sentences(trees, 2):
        forest = vp.output_product(vp.input_product(grammar, sentence), features, pop_limit=None)
        expected = {tree.term: (tree, values(tree)) for tree in trees if tree.source == sentence}
        scored = [(tree, sum(weights[name] * own[name] for name in own)) for tree, own in expected.values()]
        for derivation in assert_same_above(vp.k_best(forest, 10**9), scored, -(MOST + 1))[:20]:
            assert derivation.features == pytest.approx(expected[derivation.tree][1], abs=1e-5)


@pytest.mark.parametrize("seed", range(30))
def test_two_products_in_turn_equal_their_hadamard_product(seed, tmp_path):
    grammar, trees, first_oracle, first = setting(seed, tmp_path, max_rank=2, deleting=0.1)
    second_oracle = BackoffModel(seed + 100, order=2)
    second = vp.read_arpa(second_oracle.write(tmp_path / "second.arpa"), "Second")
    for sentence in some_sentences(trees, 1):
        forest = vp.input_product(grammar, sentence)
        expected = [
            (
                t,
                first_oracle.score(t.target)
                + 0.5 * second_oracle.score(t.target)
                - 0.1 * len(t.target.split())
                - t.cost,
            )
            for t in trees
            if t.source == sentence
        ]
        in_turn = forest
        for feature in (-0.1 * vp.WordCount(), first, 0.5 * second):
            in_turn = vp.output_product(in_turn, feature, pop_limit=None)
        at_once = vp.output_product(forest, first + 0.5 * second + -0.1 * vp.WordCount(), pop_limit=None)
        for product in (in_turn, at_once):
            assert_same_above(vp.k_best(product, 10**9), expected, -(MOST + 1))


@pytest.mark.parametrize("pop_limit", [1, 3, 10])
@pytest.mark.parametrize("seed", range(30))
def test_pruning_keeps_some_derivations_with_their_true_scores(seed, pop_limit, tmp_path):
    grammar, trees, oracle, model = setting(seed, tmp_path)
    for sentence in some_sentences(trees):
        forest = vp.input_product(grammar, sentence)
        pruned = vp.output_product(forest, 2 * model, pop_limit=pop_limit)
        assert bool(pruned) == bool(forest)
        assert pruned.edge_count <= pop_limit * forest.node_count
        for derivation in vp.k_best(pruned, 10):
            cost = sum(rule.features["Cost"] for rule in derivation.rules)
            assert derivation.value("s") == sentence
            assert derivation.score == pytest.approx(2 * oracle.score(derivation.value("t")) - cost, abs=1e-5)


@pytest.mark.parametrize("seed", range(10))
def test_passed_through_words_reach_the_features(seed, write, tmp_path):
    oracle = BackoffModel(seed, order=3)
    model = vp.read_arpa(oracle.write(tmp_path / "lm.arpa"))
    table = write("table", "[X] ||| a ||| x\n[X] ||| a [X] ||| [1] y\n")
    forest = vp.input_product(vp.load(table, weights={}), "a z x a odd y")
    forest = vp.output_product(forest, model + -1 * model.unknown_word_count(), pop_limit=None)
    found = list(vp.k_best(forest, 100))
    assert Counter(d.value().split()[0] for d in found) == {"a": 3, "x": 3, "z": 3}
    for derivation in found:
        unknown = sum(word not in "xyz" for word in derivation.value().split())
        assert derivation.score == pytest.approx(oracle.score(derivation.value()) - unknown, abs=1e-5)


def test_features_without_a_state_prune_nothing(write):
    table = write("table", "[X] ||| a ||| p p ||| F=2\n[X] ||| a ||| q ||| F=1\n[X] ||| a ||| r r r\n")
    forest = vp.input_product(vp.load(table, weights={"F": 1}, pass_through=False), "a a a")
    forest = vp.output_product(forest, -2 * vp.WordCount(), pop_limit=1)
    assert (vp.count_derivations(forest), vp.knuth(forest).value()) == (27, "q q q")


def test_copying_works_on_output_but_not_under_features():
    grammar = vp.parse_irtg(
        "interpretation s: string\ninterpretation t: string\nS! -> twice(A) [s] ?1 [t] *(?1, ?1)\nA -> a [s] a [t] b"
    )
    forest = vp.input_product(grammar, "a")
    assert (vp.knuth(forest).value(), vp.knuth(forest).alignment()) == ("b b", [(0, 0), (0, 1)])
    with pytest.raises(vp.GrammarError, match=r"S -> twice\(A\) uses a child twice"):
        vp.output_product(forest, vp.WordCount())


def test_an_exact_product_without_end_is_refused(monkeypatch):
    class Length(vp.Feature):
        def step(self, site, image, children):
            return 1 + sum(children), 0.0

    monkeypatch.setattr("vanda_py.core.limits.FOREST_EDGES", 1000)
    forest = vp.input_product(vp.parse_irtg("interpretation s: string\nS! -> loop(S) [s] ?1\nS -> a [s] a"), "a")
    with pytest.raises(vp.LimitError, match="set a pop limit"):
        vp.output_product(forest, Length(), pop_limit=None)
    assert vp.count_derivations(vp.output_product(forest, Length(), pop_limit=7)) == 7


def test_the_beam_saves_work_on_a_large_forest_and_only_there(root, write):
    words = ["the", "cat", "dog", "sees", "a", "small", "house"]
    rules = [f"[X] ||| w ||| {word} ||| Cost={2 * cost}" for cost, word in enumerate(words)]
    rules += ["[X] ||| [X] [X] ||| [1] [2] ||| Cost=1", "[X] ||| [X] w [X] ||| [2] sees [1] ||| Cost=1"]
    grammar = vp.load(write("table", "\n".join(rules)), weights={"Cost": -1, "PassThrough": -9})
    model = vp.read_arpa(root / "grammars/pets.arpa")
    for length, saves in [(4, False), (12, True)]:
        forest = vp.input_product(grammar, ["w"] * length)
        narrow, full = (vp.output_product(forest, model, beam=beam) for beam in (1.0, None))
        assert (narrow.edge_count < full.edge_count) == saves
        assert vp.knuth(narrow).score == pytest.approx(vp.knuth(full).score)


def test_features_that_weigh_nothing_prune_by_no_beam(root):
    grammar = vp.load(root / "grammars/pets.scfg", weights=root / "grammars/pets.weights")
    forest, model = vp.input_product(grammar, "der hund sieht das haus " * 9), vp.read_arpa(root / "grammars/pets.arpa")
    sizes = {vp.output_product(forest, 0 * model, pop_limit=50, beam=beam).edge_count for beam in (1.0, None)}
    assert forest.edge_count > 50
    assert len(sizes) == 1


def test_a_feature_may_have_nothing_to_add_for_an_input(write):
    class Sometimes(vp.WordCount):
        def bind(self, forest, context):
            return self if context else None

    forest = vp.input_product(vp.load(write("table", "[X] ||| a ||| p p"), weights={}, pass_through=False), "a")
    found = [vp.knuth(vp.output_product(forest, Sometimes("Some"), context=context)) for context in (False, True)]
    assert [(each.score, each.features.get("Some", 0)) for each in found] == [(0, 0), (2, 2)]
