import copy
import importlib
import multiprocessing
import re
import sys
import tomllib
from dataclasses import replace

import numpy as np
import pytest

import vanda_py as vp

WIDE = """
interpretation de: string
interpretation en: string
S! -> r(X, X, Z, X)
  [de] *(*(?1, ?2), *(?3, ?4))
  [en] *(*(?4, ?3), *(?2, ?1))
X -> x
  [de] a
  [en] b
Z -> z
  [de] c
  [en] d
"""

PLUGIN = """
import numpy as np
import vanda_py as vp

class Shout(vp.Step):
    def prepare(self, sentence):
        sentence.notes["shouted"] = sentence.raw.isupper()
        for token in sentence.tokens:
            token.word = token.word.lower()

    def finish(self, words, sentence):
        for word in words if sentence.notes["shouted"] else ():
            word.text = word.text.upper()

class Names(vp.RuleSource):
    feature_names = ["Name"]

    def __init__(self, names):
        self.names = names

    def rules(self, sentence):
        for word in set(sentence.words) & set(self.names):
            images = {"source": vp.Term(word), "target": vp.Term(self.names[word])}
            yield vp.Rule("X", word, [], images, {"Name": 1.0})

class Table(vp.Rescorer):
    names = ["Table"]

    def __init__(self, table):
        self.table = table

    def values(self, derivations, on, context):
        return [[self.table[1, 0]]] * len(derivations)

class Forgetful(vp.Step):
    def __init__(self, setting):
        self.other = setting

class Broken(Forgetful):
    def to_data(self):
        return {}

class Sum(vp.Algebra):
    name = "sum"

    def evaluate(self, label, arguments):
        return sum(arguments) if arguments else len(label)
"""
ENTRY_POINTS = "[vanda_py.algebras]\nsum = plugin:Sum\n[vanda_py.parts]\n" + "".join(
    f"{name.lower()} = plugin:{name}\n" for name in ("Shout", "Names", "Table", "Forgetful", "Broken")
)


class Rules(vp.Feature):
    def step(self, site, image, children):
        return None, 1


@pytest.fixture
def pets(root):
    files = {"weights": root / "grammars/pets.weights", "lm": root / "grammars/pets.arpa"}
    return vp.load_model(root / "grammars/pets.scfg", **files)


def install(site, entry_points, monkeypatch):
    """Make a folder look like a package that pip has installed."""
    (site / "plugin-1.dist-info").mkdir(parents=True)
    (site / "plugin-1.dist-info/METADATA").write_text("Name: plugin\nVersion: 1\n")
    (site / "plugin-1.dist-info/entry_points.txt").write_text(entry_points)
    monkeypatch.syspath_prepend(site)
    monkeypatch.setenv("PYTHONPATH", str(site))


@pytest.fixture
def plugin(tmp_path, monkeypatch):
    install(tmp_path / "site", ENTRY_POINTS, monkeypatch)
    (tmp_path / "site/plugin.py").write_text(PLUGIN)
    yield importlib.import_module("plugin")
    del sys.modules["plugin"]


@pytest.fixture
def wide(write, tmp_path):
    vp.load_model(write("wide.irtg", WIDE)).save(tmp_path / "wide")
    return [vp.load(tmp_path / "wide.irtg"), vp.load(tmp_path / "wide"), vp.binarize(vp.load(tmp_path / "wide"))]


def test_a_feature_sees_whole_rules_however_the_grammar_was_stored(wide):
    for grammar in wide:
        assert vp.Decoder(grammar, Rules()).decode("a a c a").features["Rules"] == 5
        assert vp.Decoder(grammar, binarized=False).grammar.max_rank == 4
        assert vp.Decoder(grammar).grammar.max_rank == 2


def test_an_extended_grammar_keeps_its_own_rules(wide):
    rule = vp.Rule("Z", "y", [], {"de": vp.Term("e"), "en": vp.Term("f")})
    for grammar in wide:
        for larger in (grammar.extended([rule]), grammar.combined(wide[0].select(np.zeros(0, int)).extended([rule]))):
            assert str(vp.Decoder(larger).decode("a a e a").tree) == "r(x,x,y,x)"


def test_features_of_one_name_report_their_values_apart(root):
    first, second = (vp.read_arpa(root / f"grammars/{name}.arpa") for name in ("ente", "pets"))
    parsed = vp.input_product(vp.load(root / "grammars/ente.irtg"), "ich säge ihre Ente")
    weights = {"RuleWeight": 1, "LanguageModel": 2, "LanguageModel2": 0.5}
    in_turn = vp.output_product(vp.output_product(parsed, 2 * first), 0.5 * second)
    for best in map(vp.knuth, (vp.output_product(parsed, 2 * first + 0.5 * second), in_turn)):
        assert best.features["LanguageModel2"] == pytest.approx(second.score(best.value()))
        assert sum(weights[name] * value for name, value in best.features.items()) == pytest.approx(best.score)
    with pytest.raises(vp.VandaError, match="two features"):
        vp.Model(parsed.grammar, [first, second]).decoder()


def test_registered_parts_save_load_and_run_from_the_command_line(plugin, pets, vanda, tmp_path):
    parts = plugin.Shout(), plugin.Names({"bello": "rex"}), plugin.Table(np.arange(4.0).reshape(2, 2))
    counter = pets.parts_of(vp.NgramModel)[0].unknown_word_count("Unknown")
    pets.with_parts(*parts, counter, weights={"Name": 50, "Table": 1}).save(tmp_path / "model")
    assert vanda("decode", "model", input="DER HUND SIEHT BELLO\nbello").stdout == "THE DOG SEES REX\nrex\n"
    loaded = vp.load_model(tmp_path / "model")
    assert loaded.parts[-1].known is loaded.parts[0]
    assert loaded.decoder().decode("bello").features.items() >= {"Name": 1, "Table": 2, "Unknown": 1}.items()
    assert "kind 'shout'; install" in vanda("decode", "model", status=1, PYTHONPATH="").stderr


def test_a_registered_algebra_is_named_by_files_and_stored(plugin, vanda, write):
    write("sum.irtg", "interpretation s: string\ninterpretation n: sum\nS! -> r\n[s] *(a, b)\n[n] plus(abc, de)\n")
    vanda("compile", "sum.irtg", "-o", "model")
    assert vanda("decode", "model", input="a b").stdout == "5\n"


def test_saving_what_could_not_be_loaded_is_an_error(plugin, pets, tmp_path):
    class OwnScorer:
        list_size, features, rescorers, describe, save = 5, list, list, dict, print

    class OwnCount(vp.WordCount):
        pass

    class OwnAlgebra(vp.StringAlgebra):
        pass

    rule = vp.Rule("S", "r", [], {"a": vp.Term("a")})
    faulty = {
        "OwnScorer is not a Part": replace(pets, scorer=OwnScorer()),
        "OwnCount is not a Part with an entry point": pets.with_parts(OwnCount()),
        "no attribute 'setting'": pets.with_parts(plugin.Forgetful(1)),
        "from_data raises TypeError": pets.with_parts(plugin.Broken(1)),
        "a key that is not a string": pets.with_parts(plugin.Names({1: "one"})),
        "returns a set": pets.with_parts(plugin.Names({"one"})),
        "OwnAlgebra; an algebra needs": vp.Model(vp.Grammar.from_rules({"a": OwnAlgebra()}, [rule], ["S"])),
    }
    for message, model in faulty.items():
        with pytest.raises(vp.VandaError, match=message):
            model.save(tmp_path / "model")
        assert [path.name for path in tmp_path.iterdir()] == ["site"]


def test_models_and_decoders_can_be_copied_and_sent_to_other_processes(root):
    model, sentence = vp.load_model(root / "tests/formats/version-1"), "Der Hund sieht das Gartenhaus."
    decoder = model.decoder()
    expected = decoder.decode(sentence)
    for other in (copy.deepcopy(model).decoder(), copy.deepcopy(decoder)):
        assert other.decode(sentence).features == expected.features
    with multiprocessing.get_context("spawn").Pool(1) as pool:
        assert pool.map(decoder.translate, [sentence]) == [decoder.output(expected)]
        assert pool.apply(vp.Model.feature_names, [model]) == model.feature_names()


def test_the_package_in_the_manual_works(root, vanda, tmp_path, monkeypatch):
    blocks = dict(re.findall(r"^```(\w+)\n(.*?)^```", (root / "docs/parts.md").read_text(), re.MULTILINE | re.DOTALL))
    vanda("examples", ".")
    monkeypatch.chdir(tmp_path)
    exec(blocks["python"], {})
    points = tomllib.loads((tmp_path / "shouting/pyproject.toml").read_text())["project"]["entry-points"]
    [(group, kinds)] = points.items()
    install(tmp_path / "shouting", f"[{group}]\n" + "".join(f"{k} = {v}\n" for k, v in kinds.items()), monkeypatch)
    exec(blocks["py"], {})
    del sys.modules["shouting"]
    line, expected = re.fullmatch(r'echo "(.*)" \| vanda-py decode loud +# (.*)\n', blocks["sh"]).groups()
    assert vanda("decode", "loud", input=line).stdout == expected + "\n"
