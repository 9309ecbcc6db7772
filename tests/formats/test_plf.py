import random

import pytest

import vanda_py as vp

COPY = vp.parse_irtg("interpretation s: string\nS! -> none [s] ''\nS -> a(S) [s] *(?1, a)\nS -> b(S) [s] *(?1, b)")


@pytest.mark.parametrize("seed", range(30))
def test_every_path_appears_once_with_its_features(seed):
    rng, size = random.Random(seed), 1 + seed % 5
    nodes = [
        tuple(
            (rng.choice(["a", "b", "*EPS*"]), rng.randrange(99), {"F": 1}, rng.randint(1, size - at))
            for _ in range(rng.randint(1, 3))
        )
        for at in range(size)
    ]

    def paths(at):
        if at == size:
            return [("", 0, 0)]
        return [
            (f"{word} {rest}", cost + c, 1 + n) for word, cost, _, far in nodes[at] for rest, c, n in paths(at + far)
        ]

    forest = vp.input_product(COPY.with_weights({"LatticeCost_0": -1}), vp.parse_plf(repr(tuple(nodes))))
    found = [(d.value(), -d.score, d.features["F"]) for d in vp.k_best(forest, 1000)]
    expected = [(text.replace("*EPS* ", "").strip(), cost, n) for text, cost, n in paths(0)]
    wordless = [path for path in expected if not path[0]]
    assert sorted(found) == sorted([path for path in expected if path[0]] + wordless[:1])


def test_bad_lattices_are_refused_line_by_line(vanda, rot):
    lines = [
        "((('rot',0,1),),)",
        "rot",
        "((('rot',0,2),),)",
        "((('rot',0,0),),)",
        "((('a b',1),),)",
        "((('a',1e999,1),),)",
        "",
        "(" * 9999,
    ]
    result = vanda("decode", *rot, "--input-format", "plf", input="\n".join(lines), status=1)
    assert result.stdout == "red\nred" + "\n" * 7
    assert [line.split(": ")[2] for line in result.stderr.splitlines()] == [f"line {n}" for n in (3, 4, 5, 6, 8)]


def test_a_lattice_is_not_translated_as_words(vanda, rot):
    assert "--input-format plf" in vanda("decode", *rot, input="((('rot',0,1),),)\n", status=1).stderr
