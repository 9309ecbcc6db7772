import itertools
import math
import random

import pytest

import vanda_py as vp
from oracles import all_trees, assert_same_above, build, random_rules, some_sentences

MOST = 5


def ranked(forest):
    return vp.k_best(forest, 10**9)


def random_arcs(rng, words):
    return [(rng.randrange(3), rng.choice(words), -rng.random() / 3, rng.randrange(3)) for _ in range(7)]


def path_scores(arcs, finals, words, state=0):
    if not words:
        return [finals[state]] if state in finals else []
    leaving = [(score, to) for source, word, score, to in arcs if (source, word) == (state, words[0])]
    return [score + rest for score, to in leaving for rest in path_scores(arcs, finals, words[1:], to)]


@pytest.mark.parametrize("seed", range(40))
def test_the_general_product_equals_earley_on_strings(seed):
    rng = random.Random(seed)
    rules = random_rules(rng, deleting=0.2 * (seed % 2))
    grammar = build(rules, ["S", "A"][: 1 + seed % 3 // 2])
    automaton = vp.StringAutomaton.from_arcs(random_arcs(rng, "ab"), {1: -0.25, 2: 0.0})
    for input in [*some_sentences(all_trees(rules, "S", 4)), automaton]:
        span = rng.choice([None, 2]) if isinstance(input, str) else None
        earley = vp.input_product(grammar, input, max_span=span)
        general = vp.input_product(grammar, vp.StringAlgebra().decompose(input), max_span=span)
        assert vp.count_derivations(general) == vp.count_derivations(earley)
        ours, theirs = (
            sorted((str(d.tree), round(d.score, 6), round(d.features.get("InputScore", 0), 6)) for d in found)
            for found in (itertools.takewhile(lambda d: d.score > -4.9, ranked(f)) for f in (general, earley))
        )
        assert ours == theirs


def test_the_general_product_knows_glue_and_pass_through(write):
    table = write("table", "[X] ||| a ||| b\n[X] ||| c [S] ||| [1] d\n[X] ||| [X] a ||| e [1]\n")
    grammar = vp.load(table, weights={})
    ours, theirs = (
        sorted((d.value(), str(d.tree)) for d in ranked(vp.input_product(grammar, input, max_span=2)))
        for input in (vp.StringAlgebra().decompose("c a a z"), "c a a z")
    )
    assert ours == theirs
    assert len(ours) == 8


@pytest.mark.parametrize("deleting", [0.0, 0.2])
@pytest.mark.parametrize("seed", range(20))
def test_trees_are_inputs_too(seed, deleting):
    rules = random_rules(random.Random(seed), tree=True, deleting=deleting)
    grammar, trees = build(rules, tree=True), all_trees(rules, "S", MOST)
    for wanted in random.Random(seed).choices(trees, k=3):
        expected = [(tree, -tree.cost) for tree in trees if tree.images["t"] == wanted.images["t"]]
        for parser in (grammar, vp.binarize(grammar)):
            assert_same_above(ranked(vp.input_product(parser, str(wanted.images["t"]), "t")), expected, -(MOST + 1))


@pytest.mark.parametrize("seed", range(40))
def test_a_second_input_keeps_the_derivations_that_have_both(seed):
    is_tree, rng = seed % 2 == 0, random.Random(seed)
    rules = random_rules(rng, tree=is_tree, deleting=0.2 * (seed % 3 == 0))
    grammar, trees = vp.binarize(build(rules, tree=is_tree)), all_trees(rules, "S", MOST)

    def target(tree):
        return tree.images["t"] if is_tree else tree.target

    for wanted in rng.choices(trees, k=3):
        forest = vp.output_product(vp.input_product(grammar, wanted.source), -0.01 * vp.WordCount())
        same = [tree for tree in trees if (tree.source, target(tree)) == (wanted.source, target(wanted))]
        expected = [(tree, -tree.cost - 0.01 * len(tree.target.split())) for tree in same]
        for found in assert_same_above(ranked(vp.input_product(forest, target(wanted))), expected, -(MOST + 1)):
            assert found.score == pytest.approx(-found.features["Cost"] - 0.01 * found.features["WordCount"])


@pytest.mark.parametrize("seed", range(20))
def test_both_inputs_may_be_weighted_automata(seed):
    rng = random.Random(seed)
    rules, finals = random_rules(rng, max_rank=2), {0: -0.5, 1: -0.25, 2: 0.0}
    first, second = random_arcs(rng, "ab"), random_arcs(rng, "xyz")
    inputs = {"s": vp.StringAutomaton.from_arcs(first, finals), "t": vp.StringAutomaton.from_arcs(second, finals)}
    expected = [
        (tree, here + there - tree.cost)
        for tree in all_trees(rules, "S", 4)
        for here in path_scores(first, finals, tree.source.split())
        for there in path_scores(second, finals, tree.target.split())
    ]
    for found in assert_same_above(ranked(vp.joint_product(build(rules), inputs)), expected, -5):
        assert found.score == pytest.approx(found.features["InputScore"] - found.features["Cost"])


def test_forced_decoding_reaches_copied_words(write):
    grammar = vp.load(write("table", "[X] ||| rot ||| red\n"), weights={"PassThrough": -1})
    forest = vp.input_product(grammar, "rot rot blau")
    best = vp.knuth(vp.input_product(forest, "rot red blau"))
    assert (best.value(), best.score, best.alignment()) == ("rot red blau", -2, [(0, 0), (1, 1), (2, 2)])
    with pytest.raises(vp.NoDerivationError, match="unknown words: blue"):
        vp.knuth(vp.input_product(forest, "red red blue"))


def random_automaton(rng, labels):
    rules = {
        f"{rng.choice('pq')} -> {label}" + (f"({','.join(rng.choices('pq', k=rank))})" if rank else "")
        for label, rank in labels
        for _ in range(2)
    }
    return vp.parse_automaton(
        " ".join(f"{rule.replace('p ->', 'p! ->')} [{rng.uniform(0.7, 1)}]" for rule in sorted(rules))
    )


def runs(automaton, tree, state="p"):
    return [
        rule.features["RuleWeight"] + sum(below)
        for rule in automaton.rules()
        if (rule.head, rule.label, len(rule.children)) == (state, tree.label, len(tree.children))
        for below in itertools.product(*map(runs, itertools.repeat(automaton), tree.children, rule.children))
    ]


@pytest.mark.parametrize("seed", range(20))
def test_output_product_with_an_explicit_automaton(seed):
    rng = random.Random(seed)
    rules = random_rules(rng, tree=True)
    grammar, trees = build(rules, tree=True), all_trees(rules, "S", 2)
    automaton = random_automaton(rng, grammar.interpretation("t").symbols.names[1:])
    for sentence in some_sentences(trees, 1):
        own = [tree for tree in trees if tree.source == sentence]
        expected = [(tree, score - tree.cost) for tree in own for score in runs(automaton, tree.images["t"])]
        for parser in (grammar, vp.binarize(grammar)):
            forest = vp.output_product(vp.input_product(parser, sentence), automaton)
            for found in assert_same_above(ranked(forest), expected, -3):
                assert found.score == pytest.approx(found.features["InputScore"] - found.features["Cost"])


@pytest.mark.parametrize("seed", range(20))
def test_hadamard_product_of_automata(seed):
    rng = random.Random(seed)
    rules = random_rules(rng, max_rank=2)
    second = random_automaton(rng, [(rule.label, len(rule.children)) for rule in rules])
    expected = [(tree, score - tree.cost) for tree in all_trees(rules, "S", 4) for score in runs(second, tree.term)]
    product = vp.hadamard(vp.as_automaton(build(rules)), second)
    assert_same_above(ranked(vp.all_derivations(product)), expected, -5)
    if len(product):
        assert [product.states.names[final] for final in product.finals] == ["S,p"]
        assert_same_above(ranked(vp.all_derivations(vp.parse_automaton(vp.format_automaton(product)))), expected, -5)


class Sums(vp.Algebra):
    name = "sums"

    def evaluate(self, label, arguments):
        return sum(arguments) if arguments else 1

    def read(self, text):
        return int(text)

    def decompose(self, value):
        return vp.Decomposition.explore(
            value, lambda n: [("plus", (k, n - k)) for k in range(1, n)] if n > 1 else [("one", ())]
        )


def test_an_algebra_of_the_users():
    text = "interpretation n: sums interpretation s: string S! -> p(S, S) [n] plus(?1, ?2) [s] *(?1, ?2)"
    grammar = vp.parse_irtg(text + " S -> a [n] one [s] a", algebras=[Sums()])
    assert vp.count_derivations(vp.input_product(grammar, "12")) == math.comb(22, 11) // 12
    assert vp.Decoder(grammar).translate(3) == "a a a"
    assert [d.value() for d in vp.Decoder(grammar, source="s").k_best("a a a a", 3, unique=True)] == [4]


def test_a_derivation_five_thousand_levels_deep():
    text = "interpretation t: tree interpretation s: string S! -> f(S) [t] f(?1) [s] ?1 S -> a [t] a [s] a"
    tree = "f(" * 5000 + "a" + ")" * 5000
    best = vp.Decoder(vp.parse_irtg(text)).decode(tree)
    assert str(best.tree) == str(best.value("t")) == tree
    assert vp.parse_tree(vp.format_penn(best.tree)) == best.tree


def test_a_failure_is_explained(root):
    grammar = vp.load(root / "grammars/syntax.irtg")
    failure = vp.explain_failure(grammar, "Kater der Hund schläft")
    assert (failure.unknown_words, failure.spans) == (["Kater"], [(1, 4, ["der", "Hund", "schläft"], ["S"])])
    assert "0-2 'the dog' (NP" in str(vp.explain_failure(grammar, "X(NP(DT(the),NN(dog)))", "en"))
