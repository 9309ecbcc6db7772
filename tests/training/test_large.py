"""What only a large corpus would otherwise meet: many shards, a tight budget, and counts past 32 bits."""

import random
import tempfile

import numpy as np
import psutil
import pytest

import vanda_py as vp
from vanda_py.runtime import grouping
from vanda_py.runtime.spill import Folder
from vanda_py.training.rules import counts as rule_counts
from vanda_py.training.workspace import Workspace

pytestmark = pytest.mark.filterwarnings("ignore::vanda_py.VandaWarning")


@pytest.fixture
def tiny(root):
    return [vp.read_lines(root / f"grammars/tiny-train.{side}")[:120] for side in ("de", "en")]


@pytest.fixture
def nothing_used(monkeypatch):
    """Make budgets independent of what the other tests have left in this process."""
    usage = psutil.Process().memory_info()._replace(rss=0, shared=0)
    monkeypatch.setattr(psutil.Process, "memory_info", lambda _: usage)


def saved(model, directory):
    model.save(directory)
    return {path.name: path.read_bytes() for path in directory.iterdir()}


def test_shards_and_the_budget_change_no_byte_and_leave_no_file(tiny, tmp_path, monkeypatch, nothing_used):
    recipe = vp.Recipe(rounds=1, max_rules=3000)
    expected = saved(vp.train(*tiny, recipe=recipe, jobs=1), tmp_path / "whole")
    sizes = {"align.aligner._SHARD_CELLS": 500, "ngrams.kneser_ney._SHARD_WORDS": 50, "rules.counts._SHARD_WORDS": 50}
    for name, size in (sizes | {"rules.counts._WORDS_PER_FILE": 40, "rules.counts._WAITING_BYTES": 9000}).items():
        monkeypatch.setattr(f"vanda_py.training.{name}", size)
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path / "absent"))
    model = vp.train(*tiny, recipe=recipe, jobs=3, memory=10**7, scratch=tmp_path)
    assert [path.name for path in tmp_path.iterdir()] == ["whole"]
    assert saved(model, tmp_path / "sharded") == expected


def test_the_budget_limits_how_many_shards_are_under_way(nothing_used):
    started = []
    for done, _ in enumerate(Workspace(jobs=50, memory=400).map(started.append, range(300), each=100), 1):
        assert len(started) - done <= 4
    assert done == 300


def test_a_budget_that_is_too_small_is_refused_and_a_larger_one_resumes(
    tiny, tmp_path, monkeypatch, nothing_used, caplog
):
    monkeypatch.setattr("vanda_py.training.rules.indexing._BYTES_PER_RULE", 10**6)
    with pytest.raises(vp.LimitError, match=r"the grammar does not fit .* to [0-9.]+G or more, or keep fewer") as error:
        vp.train(*tiny, memory=2**30, checkpoints=tmp_path)
    with caplog.at_level("INFO"):
        advised = float(str(error.value).split(" to ")[1].split("G")[0])
        vp.train(*tiny, memory=int(advised * 2**30), checkpoints=tmp_path)
    assert "aligning: already done" in caplog.text


@pytest.mark.parametrize(
    ("size", "status", "message"), [("1M", 1, "does not fit"), ("4", 2, "such as 4G"), ("1.5gb", 0, "")]
)
def test_the_memory_option(size, status, message, vanda, write):
    assert message in vanda("align", "--corpus", write("corpus", "a ||| b\n"), "--memory", size, status=status).stderr


def test_counts_add_up_past_32_bits(tmp_path):
    with Folder(tmp_path) as folder:
        sides = folder.store(np.array([(7, 2**31 - 1)] * 5 + [(9, 1)], rule_counts._TARGET))
        assert rule_counts._look_up((sides, np.array([7], np.uint64))).tolist() == [[5 * (2**31 - 1)], [5]]


def test_ngrams_stay_distinct_when_their_numbers_pass_32_bits():
    rng, words = random.Random(0), [f"w{n}" for n in range(70_000)]
    lines = [" ".join(rng.sample(words, len(words))) for _ in range(2)]
    model = vp.estimate_lm(lines, 3, quiet=True)
    marked = [["<s>", *line.split(), "</s>"] for line in lines]
    distinct = {tuple(line[i : i + n]) for line in marked for n in (2, 3) for i in range(len(line) - n + 1)}
    assert len(model.tables.grams) - 1 - len(model.words) == len(distinct)


def test_a_spilled_file_may_pass_4_gigabytes(tmp_path):
    with Folder(tmp_path) as folder:
        stored = folder.store(np.empty(0, np.uint8))
        with stored.path.open("wb") as file:
            file.truncate(2**32)  # A hole, which takes no space.
        stored.append([np.array([5], np.uint8)])
        assert (stored.count(), stored.load()[2**32]) == (2**32 + 1, 5)


@pytest.mark.parametrize("expected", [None, 0, 3])
def test_grouping_numbers_keys_in_the_order_of_appearance(expected):
    keys = np.random.default_rng(0).integers(-300, 300, 2000) << 50
    numbers, firsts = grouping.group(keys, expected)
    assert keys[firsts].tolist() == list(dict.fromkeys(keys.tolist()))
    assert (keys[firsts][numbers] == keys).all()


def test_packed_links_read_like_lists(tmp_path, monkeypatch):
    monkeypatch.setattr("vanda_py.formats.corpus._CHUNK_PAIRS", 2)
    lists = [[(1, 0), (0, 1), (1, 0)], [], [(0, 0)], [(1, 1)], []]
    packed, lines = vp.PackedLinks.of(lists), ["a b"] * 5
    assert (list(packed), packed[-2], list(packed[::2]), list(packed[9:])) == (lists, lists[-2], lists[::2], [])
    vp.write_links(packed, tmp_path / "links")
    assert (tmp_path / "links").read_text() == "1-0 0-1 1-0\n\n0-0\n1-1\n\n"
    assert vp.read_links(tmp_path / "links", lines, lines) == lists
    tidy = [sorted(set(links)) for links in lists]
    assert list(vp.extract(lines, lines, packed).rules()) == list(vp.extract(lines, lines, tidy).rules())


def test_given_links_follow_the_parts_of_a_split_compound():
    sources, targets = ["garten", "haus"] * 6 + ["gartenhaus da"], ["garden", "house"] * 6 + ["here shed"]
    links = [[(0, 0)]] * 12 + [[(0, 1), (1, 0)]]
    decoder = vp.train(sources, targets, ["da"], ["here"], alignments=links).decoder()
    assert decoder.translate("da") == "here"
    assert "shed" in {derivation.value() for derivation in decoder.k_best("garten haus", 9)}
    with pytest.raises(vp.VandaError, match="line 13: link 2-0 is outside"):
        vp.train(sources, targets, alignments=[*links[:12], [(2, 0)]])
