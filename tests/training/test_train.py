import json
import logging

import pytest

import vanda_py as vp


@pytest.fixture
def tiny(root):
    return {
        f"{part}.{side}": vp.read_lines(root / f"grammars/tiny-{part}.{side}")
        for part in ("train", "dev", "test")
        for side in ("de", "en")
    }


def arguments(root, *parts):
    names = {"train": ("--source", "--target"), "dev": ("--dev-source", "--dev-target")}
    return [
        x
        for part in parts
        for name, side in zip(names[part], ("de", "en"), strict=True)
        for x in (name, root / f"grammars/tiny-{part}.{side}")
    ]


def contents(directory):
    return {path.name: path.read_bytes() for path in directory.iterdir()}


def test_train_decode_score(vanda, root, tmp_path):
    vanda("train", *arguments(root, "train", "dev"), "-o", "model")
    assert [path.name for path in tmp_path.iterdir()] == ["model"]
    for options in ([], ["--mbr"]):
        result = vanda("decode", "model", *options, input=(root / "grammars/tiny-test.de").read_bytes())
        scores = json.loads(vanda("score", root / "grammars/tiny-test.en", "--json", input=result.stdout).stdout)
        assert (scores[0]["score"] > 90, result.stderr) == (True, "")
    before = contents(tmp_path / "model")
    assert "not empty" in vanda("train", *arguments(root, "train"), "-o", "model", status=1).stderr
    assert contents(tmp_path / "model") == before


def test_the_same_bytes_for_any_jobs_and_any_form_of_the_corpus(vanda, root, tiny, write, tmp_path):
    pairs = list(zip(tiny["train.de"], tiny["train.en"], strict=True))
    corpora = [
        arguments(root, "train"),
        ["--corpus", write("bars", "\ufeff" + "\r\n".join(f"{s} ||| {t}" for s, t in pairs))],
        ["--corpus", write("tabs", "".join(f"{s}\t{t}\n" for s, t in pairs) + "\n\n")],
    ]
    for jobs, corpus in enumerate(corpora, 1):
        result = vanda("train", *corpus, "--jobs", jobs, "-o", f"model{jobs}", PYTHONHASHSEED=str(jobs))
        assert "24 of the 240 pairs are held out" in result.stderr
    assert contents(tmp_path / "model1") == contents(tmp_path / "model2") == contents(tmp_path / "model3")


STAGES = ["index_rules", "estimate_lm", "estimate_class_lm", "train_context_lexicon", "tune"]
pytestmark = pytest.mark.filterwarnings("ignore::vanda_py.VandaWarning")


@pytest.mark.parametrize("stage", STAGES)
def test_an_interrupted_run_redoes_no_finished_stage(stage, tiny, tmp_path, monkeypatch, caplog):
    def run(name, count=50):
        model = vp.train(tiny["train.de"][:count], tiny["train.en"][:count], checkpoints=tmp_path / f"{name}.stages")
        model.save(tmp_path / name, overwrite=True)
        return contents(tmp_path / name)

    def interrupt(*_, **__):
        raise KeyboardInterrupt

    expected = run("whole")
    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(f"vanda_py.training.{'train' if stage == 'tune' else 'assembly'}.{stage}", interrupt)
        run("resumed")
    with caplog.at_level(logging.INFO):
        assert run("resumed") == expected
        assert caplog.text.count("already done") == 1 + STAGES.index(stage)
        caplog.clear()
        assert run("resumed", count=51) != expected
        assert "already done" not in caplog.text


def test_syntax_in_the_corpus_stays_text_and_saving_changes_nothing(tiny, tmp_path):
    renamed = {
        "hund": "[X]",
        "dog": "|||",
        "katze": "|||",
        "cat": "<s>",
        "kind": "<s>",
        "child": "[X,1]",
        "man": "5\u00a0km",
    }
    data = {
        name: [" ".join(renamed.get(word, word) for word in line.split()) for line in lines]
        for name, lines in tiny.items()
    }
    model = vp.train(data["train.de"], data["train.en"], data["dev.de"], data["dev.en"])
    model.save(tmp_path / "model")
    decoders = model.decoder(), vp.load_model(tmp_path / "model").decoder()
    assert decoders[1].translate("der [X] sieht die ||| .") == "the ||| sees the <s> ."
    assert decoders[1].translate("der mann sieht das <s> .") == "the 5\u00a0km sees the [X,1] ."
    first, second = ([vp.format_json(0, decoder.k_best(line, 5)) for line in data["test.de"]] for decoder in decoders)
    assert first == second


def test_raw_text_goes_in_and_comes_out(tiny, tmp_path):
    def raw(line):
        nouns = ("hund", "katze", "garten")
        return " ".join(w.title() if i == 0 or w in nouns else w for i, w in enumerate(line.split()[:-1])) + "."

    data = {name: list(map(raw, lines)) for name, lines in tiny.items()}
    vp.train(data["train.de"], data["train.en"], data["dev.de"], data["dev.en"], tokenize=("de", "en")).save(
        tmp_path / "m"
    )
    assert (
        vp.load_model(tmp_path / "m").decoder().translate("Die Katze hat den Garten gesehen.")
        == "The cat has seen the garden."
    )


def test_unknown_compounds_and_forms_are_translated(tiny):
    decoder = vp.train(tiny["train.de"], tiny["train.en"], tiny["dev.de"], tiny["dev.en"]).decoder()
    best = decoder.decode("bello findet das gartenhaus .")
    assert best.value() == "bello finds the garden house ."
    assert best.alignment() == [(0, 0), (1, 1), (2, 2), (3, 3), (3, 4), (4, 5)]
    assert decoder.translate("das pferde schläft .") == "the horse sleeps ."


def test_given_alignments_and_monolingual_text_are_used():
    sources, targets, crossed = ["a b", "c d"], ["w x", "y z"], [[(0, 1), (1, 0)]] * 2
    model = vp.train(sources, targets, ["b a"], ["x w"], alignments=crossed, monolingual=["extra words"])
    assert model.decoder().translate("a") == "x"
    assert "extra" in model.parts_of(vp.NgramModel)[0]
