import math
from collections import Counter

import pytest

import vanda_py as vp

OUTPUTS = {"p q r s t": 0.3, "a b c d e": 0.25, "a b c d f": 0.24, "a b c": 0.11, "a a b c d e e": 0.1}


def forest():
    rules = "".join(f"S! -> r{n} [{p}] [s] w [t] '{text}'\n" for n, (text, p) in enumerate(OUTPUTS.items()))
    return vp.input_product(vp.parse_irtg(f"interpretation s: string\ninterpretation t: string\n{rules}"), "w")


def ngrams(text, n):
    return Counter(zip(*(text.split()[i:] for i in range(n)), strict=False))


@pytest.mark.parametrize("scale", [0.0, 1.0, 5.0, 50.0])
def test_the_order_follows_the_definition(scale):
    total = sum(p**scale for p in OUTPUTS.values())

    def expected(value):
        return sum(p**scale / total * value(text) for text, p in OUTPUTS.items())

    def gain(text):
        precision = 0.0
        for n in range(1, 5):
            own = ngrams(text, n)
            matches = sum(
                min(count, expected(lambda other, g=gram: ngrams(other, len(g))[g])) for gram, count in own.items()
            )
            precision += math.log((matches + 0.1) / (own.total() + 0.1)) / 4
        return precision + min(0, 1 - expected(lambda other: len(other.split())) / len(text.split()))

    assert [d.value() for d in vp.minimum_risk(forest(), scale=scale)] == sorted(OUTPUTS, key=gain, reverse=True)


def test_the_consensus_beats_a_likelier_outlier():
    assert (vp.knuth(forest()).value(), vp.minimum_risk(forest())[0].value()) == ("p q r s t", "a b c d e")
