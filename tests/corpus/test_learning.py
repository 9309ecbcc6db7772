import copy
import json
import pickle
import random
import subprocess
import sys
import threading

import pytest

import vanda_py as vp
from vanda_py.formats.learned import format_pair, parse_pairs

WOMBAT = ["der wombat schläft ."], ["the quokka sleeps ."]


def test_every_trained_segment_comes_back_with_its_commonest_translation(trained, tiny):
    decoder = vp.load_model(trained).decoder()
    expected = dict(zip(*tiny, strict=True))
    assert {source: decoder.translate(source) for source in expected} == expected
    assert decoder.translate("O\u0308ffne %s in <b>Firefox</b>.").strip() == "Open %s in <b>Firefox</b>!"
    first, second = decoder.k_best("der hund bellt .", 2, unique=True)
    assert ("ExactMatch" in first.features, "ExactMatch" in second.features) == (True, False)


def test_a_learned_word_counts_at_once_in_other_sentences_and_the_newest_wins(directory):
    model = vp.load_model(directory)
    decoder, elsewhere = model.decoder(), vp.load_model(directory).decoder()
    before = decoder.decode("die katze sieht den wombat .")
    for word in ("quokka", "numbat", "quokka"):
        model.learn(["der wombat schläft ."], [f"the {word} sleeps ."])
        for each in (decoder, elsewhere):
            assert each.translate("die katze sieht den wombat .") == f"the cat sees the {word} ."
            assert each.translate("der wombat schläft .") == f"the {word} sleeps ."
    best = decoder.decode("die katze sieht den wombat .")
    assert best.features["LearnedLanguageModel"] > 0
    assert sum(model.weights[name] * value for name, value in best.features.items()) == pytest.approx(best.score)
    assert {"line": 3, "learned": True} in model.describe(best)["corpus_lines"]
    assert (before.value(), before.features.get("LearnedLanguageModel", 0)) == ("the cat sees the wombat .", 0)


def test_a_repeated_correction_outweighs_the_corpus(directory, tiny):
    model, outputs = vp.load_model(directory), []
    for verb, translation in [("singt", "sings"), ("schläft", "sleeps"), ("bellt", "barks"), ("lacht", "laughs")]:
        model.learn([f"ein hund {verb} ."], [f"a hound {translation} ."])
        outputs.append(model.decoder().translate("die katze sieht den hund ."))
    assert outputs[-1] == "the cat sees the hound ."
    model.learn([tiny[0][0]], ["Corrected!"])
    assert model.decoder().translate(tiny[0][0]) == "Corrected!"


def test_a_learned_segment_comes_back_with_its_own_tags_and_lines(directory):
    model = vp.load_model(directory)
    pairs = {"halte <b>es</b> kurz.": "<b>short</b>!", "Regel 1:\nhalte es kurz.": "Rule 1: short!"}
    model.learn([*pairs], [*pairs.values()])
    assert {source: model.decoder().translate(source) for source in pairs} == pairs


def test_a_pair_that_is_too_long_to_align_only_comes_back_whole(directory):
    model, source, target = vp.load_model(directory), " ".join(["wombat"] * 400), " ".join(["quokka"] * 600)
    model.learn([source, "wombat"], [target, target])
    assert model.decoder().translate(source) == model.decoder().translate("wombat") == target
    assert model.decoder().translate("der wombat singt .") == "the wombat sings ."


def test_a_person_can_edit_the_file_under_a_running_decoder(directory):
    model, path = vp.load_model(directory), directory / "learned.tsv"
    decoder = model.decoder()
    model.learn(["der emu singt .", *WOMBAT[0]], ["the kiwi sings .", *WOMBAT[1]])
    assert path.read_text() == "der emu singt .\tthe kiwi sings .\nder wombat schläft .\tthe quokka sleeps .\n"
    path.write_bytes("\ufeff\r\nder wombat schläft .\tthe numbat sleeps .".encode())
    assert decoder.translate("der emu sieht den wombat .") == "the emu sees the numbat ."
    model.learn(["ja"], ["yes"])
    assert path.read_text().splitlines()[1:] == ["der wombat schläft .\tthe numbat sleeps .", "ja\tyes"]
    path.write_text("ja\tyes\nnein no\n")
    for action in (lambda: decoder.translate("ja"), lambda: model.learn(*WOMBAT)):
        with pytest.raises(vp.FormatError, match=r"learned\.tsv:2: expected a source, one tab"):
            action()
    assert path.read_text() == "ja\tyes\nnein no\n"
    path.unlink()
    assert decoder.translate("ja") == "ja"


@pytest.mark.parametrize("seed", range(3))
def test_any_text_survives_the_file(seed):
    rng = random.Random(seed)
    pairs = [["".join(["a", *rng.choices('a \t\n\r␉␊␍␛\\"\u2028', k=6), "b"]) for _ in range(2)] for _ in range(50)]
    assert [list(pair) for _, *pair in parse_pairs("".join(format_pair(*pair) for pair in pairs), "")] == pairs


def test_bad_pairs_are_refused_and_nothing_is_learned(directory, root):
    model = vp.load_model(directory)
    for sources, targets in [
        ("ja", "yes"),
        (["a"], []),
        (["a", "b"], ["x", " "]),
        (["a\0"], ["x"]),
        (["a" * 30_000], ["x"]),
    ]:
        with pytest.raises(vp.VandaError):
            model.learn(sources, targets)
    assert not (directory / "learned.tsv").exists()
    with pytest.raises(vp.VandaError, match="holds no corpus"):
        vp.load_model(root / "tests/formats/version-1").learn(*WOMBAT)


def test_writers_in_several_processes_and_threads_lose_nothing_even_if_killed(directory):
    script = """if True:
        import itertools, sys, vanda_py as vp
        model = vp.load_model(sys.argv[1])
        for number in itertools.count():
            model.learn([f"der emu{number} singt ."], [f"the kiwi{number} sings ."])
            print(number, flush=True)
    """
    model, wrong = vp.load_model(directory), []
    decoder = model.decoder()

    def teach(name):
        for number in range(10):
            model.learn([f"der {name}{number} singt ."], [f"the {name}x{number} sings ."])
            if decoder.translate(f"der {name}{number} singt .") != f"the {name}x{number} sings .":
                wrong.append((name, number))

    with subprocess.Popen([sys.executable, "-c", script, directory], stdout=subprocess.PIPE, text=True) as other:
        acknowledged = other.stdout.readline()
        threads = [threading.Thread(target=teach, args=[name]) for name in ("ara", "boa")]
        for thread in threads:
            thread.start()
        for thread in threads:
            thread.join()
        other.kill()
        acknowledged += other.stdout.read()
    lines = (directory / "learned.tsv").read_text().splitlines()
    assert not wrong
    assert sum("emu" not in line for line in lines) == 20
    assert {f"der emu{n} singt .\tthe kiwi{n} sings ." for n in acknowledged.split()} <= set(lines)


def test_learned_pairs_go_with_the_model(directory, tmp_path):
    model = vp.load_model(directory)
    model.learn(*WOMBAT)
    model.save(tmp_path / "other")
    vp.load_model(tmp_path / "other").learn(["ja"], ["yes"])
    for target in (directory, tmp_path / "other"):
        model.save(target, overwrite=True)
    assert [(path / "learned.tsv").read_text().count("\n") for path in (directory, tmp_path / "other")] == [1, 2]
    for each in (vp.load_model(tmp_path / "other"), copy.deepcopy(model), pickle.loads(pickle.dumps(model))):
        assert each.decoder().translate("ein wombat singt .") == "a quokka sings ."


def test_the_commands_learn_explain_align_and_leave_the_corpus_out(directory, vanda, write, tiny):
    assert (
        "learned 1 pair"
        in vanda("learn", "model", "--corpus", write("new.tsv", format_pair(*WOMBAT[0], *WOMBAT[1]))).stderr
    )
    text = "ein wombat singt .\nblah blub\n"
    known, unknown = (
        json.loads(line)["hypotheses"][0] for line in vanda("decode", "model", "--json", input=text).stdout.splitlines()
    )
    assert (known["output"], unknown["output"]) == ("a quokka sings .", "blah blub")
    assert 0 <= unknown["confidence"] < 0.5 < known["confidence"] <= 1
    assert ": learned line 1" in vanda("decode", "model", "--explain", input=text).stdout
    pairs = write("pairs", "die katze sieht den emu .\tthe cat sees , well , the kiwi .\n\t\n")
    assert vanda("align", "--model", "model", "--corpus", pairs).stdout == "0-0 1-1 2-2 3-6 4-7 5-8\n\n"
    assert {"corpus", "corpus rules", "LanguageModel"} <= json.loads(vanda("inspect", "model", "--json").stdout)[
        "bytes"
    ].keys()

    vanda("compile", "model", "--no-corpus", "-o", "bare")
    assert vanda("decode", "bare", input=text).stdout == "a quokka sings .\nblah blub\n"
    assert not {"corpus", "corpus rules"} & vp.part_sizes(directory.parent / "bare").keys()
    assert not (directory.parent / "bare/learned.tsv").exists()
    assert "holds no corpus" in vanda("learn", "bare", "--corpus", "new.tsv", status=1).stderr


def test_a_close_match_draws_the_output_to_its_translation(trained):
    decoder = vp.load_model(trained).decoder()
    near, far = (decoder.decode(line).features["CloseMatch"] for line in ("der hund bellt heute .", "bellt x y z"))
    assert near > far == 0
