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


def test_a_form_needs_endings_that_alternate_in_the_corpus():
    forms = [stem + ending for stem in ("klein", "groß", "jung", "schön") for ending in ("", "e", "en", "er")]
    words = vp.RareWords.learn(dict.fromkeys([*forms, "grün", "grüne", "marine", "müll", "sand", "schminkt"], 9))
    assert [reading.words for reading in words.readings("grüner")] == [("grüne",), ("grün",)]
    assert not any(map(words.readings, ["maria", "müller", "sandra", "schmidt"]))


def test_a_word_that_translators_copied_is_a_name():
    counts = {"garten": 9, "haus": 9, "gartenhaus": 1}
    assert vp.RareWords.learn(counts).split("gartenhaus") == ("garten", "haus")
    assert vp.RareWords.learn(counts, ["gartenhaus"]).split("gartenhaus") == ("gartenhaus",)


def test_a_line_of_thousands_of_compounds_stays_a_small_lattice():
    lattice = vp.TextProcessing((learned(),)).prepare("zeithaushund " * 4500)
    assert len(lattice.first_arcs) < 5100 and lattice.arcs["copyable"].sum() == 4500


def test_stored_models_gain_the_care_with_accents_and_names(root):
    translate = vp.load_model(root / "tests/formats/version-1").decoder().translate
    assert translate("Der Hund schla\u0308ft im Gar\u00adten.") == translate("Der Hund schläft im Garten.")
    assert translate("Der Hund sieht Gartenra.").endswith(" Gartenra.")
