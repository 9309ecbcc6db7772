import json
import random
from pathlib import Path

import pytest

import vanda_py as vp

SENTENCES = ["die katze hat den hund gesehen", "bello sieht das kleine haus"]


def lists(model, sentences=SENTENCES):
    decoder = model.decoder()
    return [vp.format_json(0, decoder.k_best(sentence, 30), decoder.output) for sentence in sentences]


@pytest.fixture
def pets(root):
    def load(**options):
        files = {"weights": root / "grammars/pets.weights", "lm": root / "grammars/pets.arpa"}
        return vp.load_model(root / "grammars/pets.scfg", **files | options)

    return load


@pytest.fixture
def saved(pets, tmp_path):
    pets().save(tmp_path / "model")
    return tmp_path / "model"


@pytest.mark.filterwarnings("ignore::vanda_py.VandaWarning")
@pytest.mark.parametrize(
    "options",
    [
        {},
        {"pop_limit": 2, "max_span": 2, "beam": None},
        {"pop_limit": None, "table_limit": 1},
        {"pass_through": False},
        {"weights": {"Cost": 1, "LanguageModel": 0.1}},
    ],
    ids=str,
)
def test_options_act_the_same_when_stored_and_when_given_later(options, pets, saved, tmp_path):
    pets(**options).save(tmp_path / "other")
    expected = lists(pets(**options))
    assert lists(vp.load_model(tmp_path / "other")) == expected
    assert lists(vp.load_model(saved, **options)) == expected
    assert (expected == lists(pets())) == (not options)


def test_a_binarized_grammar_keeps_its_own_rules(root, tmp_path):
    model, sentences = vp.load_model(root / "grammars/syntax.irtg"), ["die Katze hat den Hund gesehen"]
    model.save(tmp_path / "model")
    assert vp.load(tmp_path / "model").max_rank == model.grammar.max_rank > 2
    assert lists(vp.load_model(tmp_path / "model"), sentences) == lists(model, sentences)


def test_damage_is_an_error(saved):
    rng = random.Random(0)
    for path in list(saved.iterdir()):
        whole = path.read_bytes()
        flips = [rng.randrange(len(whole)) for _ in range(20 * (path.suffix == ".bin"))]
        flipped = [whole[:at] + bytes([whole[at] ^ 1]) + whole[at + 1 :] for at in flips]
        for content in [b"", whole[: len(whole) // 2], whole + b"x", *flipped, None]:
            path.unlink() if content is None else path.write_bytes(content)
            with pytest.raises(vp.FormatError, match=path.name):
                vp.load_model(saved)
        path.write_bytes(whole)


@pytest.mark.parametrize(
    "change",
    [
        {"version": 99},
        {"format": "other"},
        {"source": "de"},
        {"pop_limit": 0},
        {"weights": {"A": "1"}},
        {"archive": "../x"},
    ],
    ids=str,
)
def test_an_inconsistent_manifest_is_an_error(change, saved):
    path = saved / "model.json"
    path.write_text(json.dumps(json.loads(path.read_text()) | change))
    with pytest.raises(vp.FormatError, match=r"model\.json"):
        vp.load_model(saved)


def test_overwriting_needs_asking_and_spares_other_files(pets, saved):
    (saved / "notes.txt").write_text("mine")
    open_model, smaller = vp.load_model(saved), pets(table_limit=1)
    with pytest.raises(vp.FormatError, match="not empty"):
        smaller.save(saved)
    smaller.save(saved, overwrite=True)
    assert lists(vp.load_model(saved)) == lists(smaller)
    assert lists(open_model) == lists(pets())
    assert sorted(path.suffix for path in saved.iterdir()) == [".bin", ".json", ".txt"]


def test_a_failed_write_leaves_the_earlier_model(pets, saved, tmp_path, monkeypatch):
    def full(_):
        raise OSError(28, "No space left on device")

    before = sorted(tmp_path.rglob("*"))
    monkeypatch.setattr("os.fsync", full)
    for directory in (saved, tmp_path / "new"):
        with pytest.raises(vp.FormatError, match="No space"):
            pets(table_limit=1).save(directory, overwrite=True)
    assert sorted(tmp_path.rglob("*")) == before
    assert lists(vp.load_model(saved)) == lists(pets())


def test_a_directory_of_format_version_1_opens(root):
    """The fixture stands for what users have stored. It must never be regenerated."""
    decoder = vp.load_model(root / "tests/formats/version-1").decoder()
    best = decoder.decode("Der Hund sieht das Gartenhaus.")
    assert (decoder.output(best), best.score) == ("The dog sees the garden house.", pytest.approx(1.56614))
    assert {"LanguageModel", "ClassModel", "ContextLexicon", "Split"} <= best.features.keys()


def test_a_directory_of_format_version_2_opens(root):
    """This one must not be regenerated either. tests/visual opens its scorer."""
    model = vp.load_model(root / "tests/formats/version-2", scorer=False)
    best = model.decoder().decode("die katze hat eine katze gesehen .")
    assert (best.value(), best.score) == ("the cat has seen a cat .", pytest.approx(-18.38497))


def test_the_stored_order_of_rules_is_used_only_for_the_stored_model(root, tmp_path):
    files = {name: root / f"grammars/pets.{name}" for name in ("scfg", "weights", "arpa")}
    weights = vp.read_weights(files["weights"]) | {"SourceWordPenalty": 1.5}
    vp.load_model(files["scfg"], weights=weights, lm=files["arpa"]).save(tmp_path / "model")
    changes = [{}, {"weights": weights | {"WordPenalty": 9}}, {"lm": root / "grammars/ente.arpa"}]
    for change in changes:
        stored = vp.load_model(tmp_path / "model", **change)
        fresh = vp.load_model(files["scfg"], **{"weights": weights, "lm": files["arpa"], **change})
        ours, theirs = (
            vp.format_k_best(0, m.decoder().k_best("the cat hat den hund gesehen", 50)) for m in (stored, fresh)
        )
        assert ours == theirs


def test_stored_indexes_spare_the_work_of_deriving_them(root, tmp_path, monkeypatch):
    model = vp.load_model(root / "grammars/syntax.irtg")
    model.save(tmp_path / "model")
    monkeypatch.setattr("vanda_py.grammar.binarize._binarized", None)
    assert vp.load_model(tmp_path / "model", weights={"RuleWeight": 2}).decoder().grammar.max_rank == 2
    monkeypatch.setattr("vanda_py.products.trie._build", None)
    assert vp.load_model(tmp_path / "model").decoder().translate("die Katze hat den Hund gesehen")


@pytest.mark.parametrize("direction", [{"source": "target"}, {"target": "source"}], ids=str)
def test_parts_made_for_one_direction_refuse_another(direction, root, saved):
    for directory in (saved, root / "tests/formats/version-1"):
        with pytest.raises(vp.VandaError, match=r"only from \[source\] to \[target\].*LanguageModel"):
            vp.load_model(directory, **direction)


def test_a_directory_turns_round_once_nothing_in_it_is_one_way(pets, root, saved):
    options, sentences = {"source": "target", "lm": root / "grammars/ente.arpa"}, ["the cat"]
    assert lists(vp.load_model(saved, **options), sentences) == lists(pets(**options), sentences)


def test_edited_weights_count_and_slips_in_their_names_are_caught(pets, saved):
    path = saved / "model.json"
    text = path.read_text()
    for slip in ("Languagemodel", "LanguageModle", "Wordpenalty"):
        path.write_text(text.replace('"WordPenalty"' if slip[0] == "W" else '"LanguageModel"', f'"{slip}"'))
        with pytest.raises(vp.FormatError, match=f"model.json: no feature is named {slip}; did you mean"):
            vp.load_model(saved)
    path.write_text(text.replace('"LanguageModel"', '"Fluency"'))
    with pytest.warns(vp.VandaWarning, match="uses: Fluency"), pytest.warns(vp.VandaWarning, match="0: LanguageModel"):
        vp.load_model(saved)
    path.write_text(text.replace('"pop_limit"', '"pop_limit": 1, "poplimit"'))
    with pytest.raises(vp.FormatError, match="poplimit"):
        vp.load_model(saved)
    weights = pets().weights | {"LanguageModel": 0.25, "SourceWordPenalty": 2.0}
    path.write_text(json.dumps(json.loads(text) | {"weights": weights}))
    assert lists(vp.load_model(saved)) == lists(pets(weights=weights))


def test_what_a_killed_writer_left_does_not_block_the_next(pets, tmp_path):
    (tmp_path / "model/.new.0123abcd.tmp").mkdir(parents=True)
    (tmp_path / "model/arrays-0123abcd.bin").write_bytes(b"never named by a manifest")
    pets().save(tmp_path / "model")
    assert lists(vp.load_model(tmp_path / "model")) == lists(pets())
    assert len(list((tmp_path / "model").glob("*.bin"))) == 1


def test_saving_over_a_mapped_model_needs_no_change_to_its_file(pets, saved, monkeypatch):
    """Windows refuses to replace or remove a file that is mapped."""
    [mapped] = saved.glob("*.bin")

    def refusing(method):
        def call(*paths, **options):
            if mapped in paths:
                raise PermissionError
            return method(*paths, **options)

        return call

    with monkeypatch.context() as patch:
        for name in ("replace", "unlink"):
            patch.setattr(Path, name, refusing(getattr(Path, name)))
        for model in (pets(pop_limit=7), pets(table_limit=1)):
            model.save(saved, overwrite=True)
            assert lists(vp.load_model(saved)) == lists(model)
    pets(table_limit=1).save(saved, overwrite=True)
    assert not mapped.exists()
