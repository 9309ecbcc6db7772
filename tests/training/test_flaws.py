"""Corpora with a flaw are refused or mended before any stage runs, and good ones pass."""

import itertools

import numpy as np
import pytest

import vanda_py as vp
from vanda_py.files import read_lines
from vanda_py.training.flaws import check_corpus, check_development_set
from vanda_py.training.held_out import split_for_tuning


@pytest.fixture(scope="module")
def tiny(root):
    return [read_lines(root / f"grammars/tiny-{part}.{side}") for part in ("train", "dev") for side in ("de", "en")]


@pytest.mark.parametrize("lost", [0, 1])
def test_a_lost_line_is_found_on_either_side(lost, tiny):
    sides = tiny[:2]
    sides[lost] = [*sides[lost][:100], *sides[lost][101:], "x"]
    with pytest.raises(vp.VandaError, match=r"part at about line (9|10)\d:"):
        check_corpus(*sides)


def test_a_corpus_in_which_lengths_match_by_chance_passes():
    words = {"a": "xxxxxxxxxxxx", "bbbbbb": "y", "cccccccccccc": "zzzzzz"}
    pairs = [(f"s{n % 7} {word}", f"t{n % 7} {words[word]}") for n, word in itertools.product(range(50), words)]
    check_corpus(*zip(*pairs, strict=True))


@pytest.mark.parametrize(
    ("folder", "sides"), [("mafand-en-swa", ("en", "swa")), ("messages-zh-en", ("zh", "en")), ("chren", ("chr", "en"))]
)
def test_real_corpora_raise_no_alarm(folder, sides, shared, recwarn):
    names = [shared / "data" / folder / f"{part}.{side}.xz" for part in ("train", "dev") for side in sides]
    sources, targets, *dev = map(read_lines, names)
    check_corpus(sources, targets)
    check_development_set(sources, targets, dev[0], dev[1:])
    assert split_for_tuning(sources, targets, np.arange(len(sources)), dev, 0).dev == dev
    assert not [each for each in recwarn if each.category is vp.VandaWarning]


def test_bad_development_sets_are_named(tiny):
    sources, targets, dev_sources, references = tiny
    cases = {
        "swapped": (references, dev_sources),
        "in the target language": (references, references),
        "is empty": ([], []),
        "line 2 .* more than": (["a", "a " * 6000], ["b", "b"]),
    }
    for message, (own_sources, own_references) in cases.items():
        with pytest.raises(vp.VandaError, match=message):
            check_development_set(sources, targets, own_sources, [own_references])


@pytest.mark.parametrize(
    ("copies", "seen", "message"),
    [(3, None, "repetitions"), (1, 10, "uses the others"), (1, 40, "held out of training"), (1, 200, "held out for")],
)
def test_tuning_sees_no_pair_of_the_training_text(copies, seen, message):
    sources, targets = ([f"{side} {n}" for n in range(200)] * copies for side in "st")
    dev = [[f"{side} {n}" for n in [*range(seen), *range(500, 520)]] for side in "ST"] if seen else []
    with pytest.warns(vp.VandaWarning, match=message):
        training, (dev_sources, _) = split_for_tuning(sources, targets, np.arange(len(sources)), dev, 0)
    assert len(dev_sources) >= 20
    assert len(training) >= 160 * copies
    assert not {line.lower() for line in dev_sources} & {sources[pair] for pair in training}
