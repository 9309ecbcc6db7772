import math
import random
from itertools import pairwise

import pytest

import oracles
import vanda_py as vp

MOST = 5


class NoWordTwice(vp.Feature):
    """Vetoes the same word twice in a row, and an output that ends in z."""

    def step(self, site, image, children):
        ends = [(children[part] if isinstance(part, int) else (part, part)) for part in image]
        ends = [pair for pair in ends if pair]
        is_bad = any(first[1] == second[0] for first, second in pairwise(ends))
        return (ends[0][0], ends[-1][1]) if ends else (), -math.inf if is_bad else 0.0

    def finish(self, state):
        return -math.inf if state and state[1] == "z" else 0.0


class NoNew(vp.Feature):
    local = True

    def step(self, site, image, children):
        return None, -math.inf if "new" in image else 0.0


@pytest.mark.parametrize("seed", range(25))
def test_a_feature_vetoes_derivations_whatever_its_weight(seed):
    rng = random.Random(seed)
    rules = oracles.random_rules(rng)
    features = rng.choice([-1.0, 0.0, 1.0]) * NoWordTwice() + rng.choice([-1.0, 0.0, 1.0]) * NoNew()
    trees, decoder = oracles.all_trees(rules, "S", MOST), vp.Decoder(oracles.build(rules), features, pop_limit=None)

    def is_allowed(words):
        return "new" not in words and words[-1:] != ["z"] and all(a != b for a, b in pairwise(words))

    for sentence in oracles.some_sentences(trees):
        allowed = [(tree, -tree.cost) for tree in trees if tree.source == sentence and is_allowed(tree.target.split())]
        oracles.assert_same_above(decoder.k_best(sentence, 10**6), allowed, -MOST - 1)


def test_vetoes_do_not_use_up_the_pop_limit(animals):
    class NoDog(NoNew):
        def step(self, site, image, children):
            return None, -math.inf if {"dog", "hund"} & set(image) else 0.0

    decoder = vp.Decoder(animals.grammar, NoDog(), pop_limit=1)
    assert decoder.translate("der hund") == "the hound"
    with pytest.raises(vp.NoDerivationError):
        decoder.translate("dog")
