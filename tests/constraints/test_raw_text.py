"""Trained models: text steps, rules that are looked up, and stored translations."""

import itertools
import random

import pytest

import vanda_py as vp
from vanda_py.corpus import further_rules

VERBS = {
    "Open": ("öffnen", "打开"),
    "Save": ("speichern", "保存"),
    "Delete": ("löschen", "删除"),
    "Print": ("drucken", "打印"),
}
NOUNS = {"file": ("Datei", "文件"), "page": ("Seite", "页面"), "table": ("Tabelle", "表格"), "row": ("Zeile", "行")}
SHAPES = [
    ("{v} the {n}.", "Die {n} {v}.", "{v}{n}。"),
    ("{v} the {n} %s.", "Die {n} %s {v}.", "{v}{n} %s。"),
    ("_{v} {n}", "_{n} {v}", "{v}{n}"),
    ("{v} {n} 12, please!", "Bitte {n} 12 {v}!", "请{v}{n} 12！"),  # noqa: RUF001
]


def train(source, target):
    rows = [
        [shape[side].format(v=(verb, *VERBS[verb])[side], n=(noun, *NOUNS[noun])[side]) for side in (source, target)]
        for shape, verb, noun in itertools.product(SHAPES, VERBS, NOUNS)
    ]
    sources, targets = map(list, zip(*rows, strict=True))
    recipe = vp.Recipe(order=3, classes=0, context_lexicon=False, rounds=0)
    return vp.train(sources, targets, sources[:1], targets[:1], recipe=recipe, jobs=1)


pytestmark = pytest.mark.filterwarnings("ignore::vanda_py.VandaWarning")


@pytest.fixture(scope="module")
def model():
    return train(0, 1)


@pytest.mark.parametrize(
    ("entries", "source", "expected"),
    [
        ({"FILE": "Akte"}, "Open the file.", "Die Akte öffnen."),
        ({"file": "E-Akte (neu)"}, "Open the file %s.", "Die E-Akte (neu) %s öffnen."),
        ({"file": "Akte"}, "Open _file", "_Akte öffnen"),
        ({"file": "eAkte"}, "Open the <b>file</b>. Save the file.", "Die <b>eAkte</b> öffnen. Die eAkte speichern."),
        ({"file": "Akte"}, "Open the page /etc/file.", "Die Seite /etc/file öffnen."),
        ({"page 12": "Titelblatt"}, "Open the page 12.", "Die Titelblatt öffnen."),
        ({"node.js": None}, "Open the Node.js.", "Die Node.js öffnen."),
        ({"npm": None}, "npm", "npm"),
        ({"straße": "Weg 7"}, "Open the STRASSE.", "Die Weg 7 öffnen."),
        ({"file": "datei"}, "File", "Datei"),
    ],
)
def test_terms_in_raw_text(model, entries, source, expected):
    assert model.decoder().translate(source, glossary=entries) == expected


def test_a_term_is_found_inside_a_run_without_blanks():
    decoder = train(2, 0).decoder()
    assert decoder.translate("打开页面。", glossary={"页面": "sheet"}).endswith(" sheet.")
    assert "side" in decoder.translate("打开页面。", glossary={"面": "side"})


def test_a_stored_translation_gives_way_only_if_it_must(model):
    model = train(0, 1)
    model.learn(["Print the table."], ["Raus mit der Tabelle!"])
    translate = model.decoder().translate
    assert translate("Print the table.", glossary={"table": "Tabelle"}, prefix="Ra") == "Raus mit der Tabelle!"
    assert "Tafel" in translate("Print the table.", glossary={"table": "Tafel"})
    assert translate("Print the table.", prefix="Die T") == "Die Tabelle drucken."


@pytest.mark.parametrize(
    ("source", "typed", "expected"),
    [
        ("Save the row %s.", "Die Zeile %", "Die Zeile %s speichern."),
        ("Save the row %s.", "Die Zeile »%s« s", "Die Zeile »%s« speichern."),
        ("Save the <b>row</b>.", "Die <b>Z", "Die <b>Zeile</b> speichern."),
        ("Save row 345, please!", "Bitte Zeile 3", "Bitte Zeile 345 speichern!"),
        ("_Save row", "Z", "Zeile speichern"),
        ("_Save row", "Zeile _s", "Zeile _speichern"),
        ("Save the row.", "Die Tab", "Die Tabelle speichern."),
        ("Save the row. Open the page.", "Die Reihe sichern. D", "Die Reihe sichern. Die Seite öffnen."),
    ],
)
def test_completions_of_raw_text(model, source, typed, expected):
    assert model.decoder().translate(source, prefix=typed).replace("_", "", typed == "Z") == expected


def test_any_typed_text_is_kept_and_any_form_comes_out(model):
    rng, decoder = random.Random(0), model.decoder()
    pieces = [
        "file",
        "Open",
        "Die",
        " ",
        " ",
        " ",
        ". ",
        "%s",
        "<b>",
        "</b>",
        "_",
        "(",
        '"',
        "12",
        "文件",
        "￭",
        "é",
        "\n",
        "-",
    ]
    for _ in range(150):
        source, typed, form = ("".join(rng.choices(pieces, k=rng.randint(1, 7))) for _ in range(3))
        assert decoder.translate(source + "x", prefix=typed).startswith(typed), (source, typed)
        form = " ".join(f"X{form}X".split())
        assert form in decoder.translate(f"Save the row. {source} row", glossary={"row": form}), (source, form)


def test_further_rules_give_the_same_derivations_on_the_shelf_as_in_a_grammar_of_their_own(model, monkeypatch):
    def listed():
        decoder = model.with_parts(vp.Glossary({"file": ["Akte", "Datei"], "open": "auf tun"})).decoder()
        decoder.pop_limit = None
        found = decoder.k_best("Open the file.", 10**5)
        return sorted((str(each.tree), each.value(), round(each.score, 6)) for each in found)

    shelved = listed()
    monkeypatch.setattr(further_rules, "LONGEST_IMAGE", 0)
    assert len(shelved) > 10
    assert listed() == shelved
