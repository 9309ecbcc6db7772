import itertools

import vanda_py as vp

COMMON = ["arbeit", "hund", "Haus", "geburt", "zeit", "zeitung", "grünes", "saftig"]


def learned():
    compounds = [f"{a}s{b.lower()}" for a, b in itertools.permutations(COMMON[:4], 2)]
    return vp.RareWords.learn(dict.fromkeys(COMMON, 50) | dict.fromkeys(compounds, 1) | {"hundhaus": 20})


def test_linkers_are_learned_from_the_counts():
    words = learned()
    assert words.linkers == ["", "-", "s"]
    assert words.split("Zeitungshaus") == ("zeitung", "Haus")
    assert words.split("saftig-grünes") == ("saftig", "grünes")
    assert [words.split(word) for word in ("hundhaus", "zeitxhaus", "haus2haus")] == [
        ("hundhaus",),
        ("zeitxhaus",),
        ("haus2haus",),
    ]


def test_only_a_word_of_the_input_passes_through(write):
    lattice = vp.TextProcessing((learned(),)).prepare("zeithund Hund")
    grammar = vp.load(write("table", "[X] ||| hund ||| dog"), weights={})
    assert {d.value() for d in vp.k_best(vp.input_product(grammar, lattice), 99)} == {"zeithund Hund", "zeithund dog"}
