import copy
import itertools
import random

import numpy as np
import pytest

import vanda_py as vp
from oracles import BackoffModel, all_trees, assert_same_above, build, random_rules, some_sentences


class Repeats(vp.Feature):
    """Counts words that follow themselves, and a final x."""

    def step(self, site, image, children):
        parts = [part for s in image if (part := children[s] if isinstance(s, int) else (s, s))]
        repeats = sum(left[1] == right[0] for left, right in itertools.pairwise(parts))
        return (parts[0][0], parts[-1][1]) if parts else None, repeats

    def finish(self, state):
        return float(state is not None and state[1] == "x")


class CompiledRepeats(vp.CompiledFeature):
    name = "Repeats"

    def encode(self, word):
        return ord(word[0])

    @staticmethod
    def step(tables, site, image, children):
        first = last = repeats = 0
        for symbol in image:
            part = children[~symbol] if symbol < 0 else symbol << 32 | symbol
            if part:
                repeats += last == part >> 32
                first, last = first or part >> 32, part & 0xFFFFFFFF
        return first << 32 | last, float(repeats)

    @staticmethod
    def finish(tables, state):
        return 1.0 if state & 0xFFFFFFFF == 120 else 0.0


@pytest.mark.parametrize("feature", [Repeats(), CompiledRepeats()], ids=["python", "compiled"])
@pytest.mark.parametrize("seed", range(15))
def test_a_users_stateful_feature_runs_beside_an_ngram_model(seed, feature, tmp_path):
    rules, oracle = random_rules(random.Random(seed), max_rank=2, deleting=0.1), BackoffModel(seed, order=2)
    features = vp.hadamard(-0.3 * feature, vp.read_arpa(oracle.write(tmp_path / "lm.arpa")))
    trees = all_trees(rules, "S", 5)

    def repeats(text):
        return sum(a == b for a, b in itertools.pairwise(text.split())) + text.endswith("x")

    for sentence in some_sentences(trees, 2):
        forest = vp.output_product(vp.input_product(build(rules), sentence), features, pop_limit=None)
        expected = [
            (t, oracle.score(t.target) - 0.3 * repeats(t.target) - t.cost) for t in trees if t.source == sentence
        ]
        for derivation in assert_same_above(vp.k_best(forest, 10**9), expected, -6)[:20]:
            assert derivation.features["Repeats"] == repeats(derivation.value())


@pytest.fixture
def colours(write):
    table = write("table", "[X] ||| rot ||| red ||| F=1\n[X] ||| rot ||| crimson\n")
    return vp.load(table, weights={"F": 1, "PassThrough": -9})


class Seen(vp.Feature):
    """Rewards the word that the context expects at each input position."""

    def bind(self, forest, context):
        bound = copy.copy(self)
        bound.expected = context
        return bound

    def step(self, site, image, children):
        return None, float(image == [self.expected.get(site.start)])


class CompiledSeen(vp.CompiledFeature):
    def encode(self, word):
        return len(word)

    def bind(self, forest, context):
        bound = copy.copy(self)
        bound.tables = (np.array([len(context.get(position, "")) for position in range(len(forest.input.words))]),)
        return bound

    @staticmethod
    def step(tables, site, image, children):
        return 0, 1.0 if len(image) == 1 and image[0] == tables[0][site.start] else 0.0


@pytest.mark.parametrize("feature", [Seen(), CompiledSeen()], ids=["python", "compiled"])
def test_a_feature_can_depend_on_the_input(colours, feature):
    decoder = vp.Decoder(colours, 2 * feature)
    assert decoder.translate("rot rot", {1: "crimson"}) == "red crimson"
    assert decoder.translate("rot rot", {0: "crimson"}) == "crimson red"
    assert decoder.decode("rot odd", {1: "odd"}).features[type(feature).__name__] == 1


def test_a_stateless_feature_runs_once_a_rule(colours):
    class Calls(vp.Feature):
        stateless, labels = True, []

        def step(self, site, image, children):
            self.labels.append(site.rule.label)
            return None, float(image == ["crimson"])

    decoder = vp.Decoder(colours, 5 * Calls())
    assert [decoder.translate("rot rot") for _ in range(3)] == ["crimson crimson"] * 3
    assert Calls.labels.count("r2") == 1


def test_the_decoder_shows_a_users_feature_whole_rules():
    class Rank(vp.Feature):
        def step(self, site, image, children):
            return None, len(site.rule.children) ** 2

    grammar = vp.parse_irtg("interpretation s: wide-string\nS! -> top(A, A, A) [s] c(?1, ?2, ?3)\nA -> a [s] a")
    assert vp.Decoder(grammar, Rank()).decode("a a a").score == 9


@pytest.mark.parametrize("stateless", [False, True])
@pytest.mark.parametrize(
    ("result", "error"),
    [
        (lambda: 1 / 0, ZeroDivisionError),
        (lambda: ([], 0.0), TypeError),
        (lambda: (0, float("inf")), vp.VandaError),
    ],
)
def test_a_failing_feature_raises_its_own_error(colours, stateless, result, error):
    feature = type("Broken", (vp.Feature,), {"stateless": stateless, "step": lambda *_: result()})()
    with pytest.raises(error):
        vp.Decoder(colours, feature).decode("rot")


def test_weights_distribute_over_a_product():
    first, second = vp.WordCount(), vp.SourceWordCount()
    assert 2 * vp.hadamard(first, 3 * second) == first * 2 + 6 * second
    assert (np.float64(2) * first).terms == ((2.0, first),)


def test_a_local_feature_scores_the_same_in_fewer_steps(root):
    class Width(vp.Feature):
        steps = 0

        def step(self, site, image, children):
            self.steps += 1
            return None, 0.1 * (site.stop - site.start) * len(image)

    files = root / "grammars"
    model = vp.load_model(files / "pets.scfg", weights=files / "pets.weights", lm=files / "pets.arpa")
    features, lists = [Width(), Width()], []
    features[1].local = True
    for feature in features:
        decoder = vp.Decoder(model.grammar, model.features() + feature, pop_limit=None)
        lists.append(sorted((str(d.tree), round(d.score, 9)) for d in decoder.k_best("hat den hund gesehen", 10**4)))
    assert lists[0] == lists[1]
    assert features[1].steps < features[0].steps
