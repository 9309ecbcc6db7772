import random

import numpy as np
import pytest

import vanda_py as vp
from vanda_py.corpus.ngram_gains import Gains, NgramGain, code_of
from vanda_py.runtime.arrays import Ragged

GRAMMAR = """
interpretation i: de.up.ling.irtg.algebra.StringAlgebra
interpretation o: de.up.ling.irtg.algebra.StringAlgebra
S! -> straight(S, S) [i] *(?1, ?2) [o] *(?1, ?2)
S -> swapped(S, S) [i] *(?1, ?2) [o] *(?2, *(c, ?1))
S -> one [i] x [o] a
S -> two [i] x [o] *(b, a)
"""


def ngrams(words, order):
    return [tuple(words[end - n : end]) for n in range(1, order + 1) for end in range(n, len(words) + 1)]


@pytest.mark.parametrize("order", [2, 3])
@pytest.mark.parametrize("seed", range(3))
def test_an_output_gains_by_the_newest_line_with_each_of_its_ngrams(order, seed):
    rng, gains, newest, bound = random.Random(seed), Gains(), {}, []
    for number in range(0, 12, 2):
        lines = [rng.choices("abc", k=rng.randint(1, 4)) for _ in range(2)]
        codes = Ragged.from_rows([[*map(code_of, line)] for line in lines], np.int64)
        gains.add(codes, np.tile(np.arange(1.0, order + 1)[:, None], len(codes.values)))
        newest |= {gram: number + offset for offset, line in enumerate(lines) for gram in ngrams(line, order)}
        bound.append((NgramGain().with_gains(gains), dict(newest), number + 1))

    forest = vp.input_product(vp.parse_irtg(GRAMMAR), "x x x", on="i")
    for feature, known, last in bound:
        for derivation in vp.k_best(vp.output_product(forest, feature, on="o", pop_limit=None), 100):
            grams = [gram for gram in ngrams(derivation.value("o").split(), order) if gram in known]
            expected = sum(len(gram) * 0.5 ** ((last - known[gram]) / 20) for gram in grams)
            assert derivation.features.get(feature.name, 0) == pytest.approx(expected)
