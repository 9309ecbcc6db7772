import itertools
import random

import numpy as np
import pytest

import vanda_py as vp
from vanda_py.corpus import hmm


@pytest.mark.parametrize("seed", range(12))
def test_posteriors_equal_the_sum_over_all_alignments(seed):
    rng, lengths = np.random.default_rng(seed), (1 + seed % 3, 1 + seed % 4)
    cells = lengths[0] * lengths[1]
    model = hmm.Tables(rng.random((cells, 2), np.float32), rng.random((2, 4)), rng.random((2, 2 * hmm.REACH + 1)))
    counts = hmm.Tables(np.zeros(cells, np.int64), np.zeros((2, 4), np.int64), np.zeros(model.jumps.shape, np.int64))
    rows = [(np.array([0, size]), np.arange(size, dtype=np.int32)) for size in lengths]
    posteriors = np.empty((cells, 2))
    hmm.expect(*rows, np.arange(cells, dtype=np.int32), model, hmm.WITH_JUMPS, hmm.Work.allocate(4), counts, posteriors)

    for direction, (given, generated) in enumerate((lengths, lengths[::-1])):
        lexical = model.lexical[:, direction].reshape(lengths).astype(float)
        lexical, expected, total = lexical.T if direction else lexical, np.zeros((given, generated)), 0.0
        for links in itertools.product([None, *range(given)], repeat=generated):
            weight, last = 1.0, -1
            for j, i in enumerate([*links, given]):
                if i is None:
                    weight *= hmm.EMPTY * model.empty[direction, j]
                    continue
                jumps = model.jumps[direction, hmm.REACH - last :][: given + 1]
                weight *= (1 - hmm.EMPTY) * jumps[i] / jumps.sum() * (lexical[i, j] if i < given else 1)
                last = i
            total += weight
            for j, i in enumerate(links):
                if i is not None:
                    expected[i, j] += weight
        assert posteriors[:, direction].reshape(lengths) == pytest.approx(
            (expected.T if direction else expected) / total
        )


def cipher(seed, count):
    """Pairs with a known dictionary, in which some neighbours swap and some words have no counterpart."""
    rng, pairs = random.Random(seed), []
    for _ in range(count):
        words = rng.sample(range(60), rng.randint(3, 9))
        order, swap = list(range(len(words))), rng.randrange(len(words) - 1)
        order[swap : swap + 2] = order[swap : swap + 2][:: rng.choice([1, -1])]
        target = " ".join(f"t{words[i]}" for i in order) + " um" * rng.randint(0, 1)
        pairs.append((" ".join(f"s{word}" for word in words), target, sorted((i, j) for j, i in enumerate(order))))
    return zip(*pairs, strict=True)


def test_a_known_alignment_is_found_for_any_number_of_jobs_and_shards(monkeypatch):
    sources, targets, gold = cipher(0, 2500)
    found = vp.align(sources, targets, jobs=1)
    right = sum(len(set(ours) & set(theirs)) for ours, theirs in zip(found, gold, strict=True))
    assert right > 0.99 * sum(map(len, gold))
    assert right > 0.98 * sum(map(len, found))
    assert vp.align(sources, targets, jobs=3) == found
    monkeypatch.setattr("vanda_py.training.align.aligner._SHARD_CELLS", 2000)
    assert vp.align(sources, targets, jobs=2) == found


def test_words_that_always_swap_are_linked_across_in_a_small_corpus():
    pairs = list(itertools.product(range(6), repeat=2))[2:]
    found = vp.align([f"verb{v} noun{n}" for v, n in pairs], [f"N{n} V{v}" for v, n in pairs])
    assert [list(links) for links in found] == [[(0, 1), (1, 0)]] * len(pairs)


def grow_diag_final_and(forward, reverse):
    links = forward & reverse

    def free(i, j):
        return all(i != k for k, _ in links), all(j != k for _, k in links)

    for _ in forward | reverse:
        for i, j in sorted(forward | reverse):
            if any(free(i, j)) and any(max(abs(i - k), abs(j - m)) == 1 for k, m in links):
                links.add((i, j))
    for i, j in [*sorted(forward), *sorted(reverse)]:
        if all(free(i, j)):
            links.add((i, j))
    return links


def test_symmetrisations_follow_their_definitions():
    rng = random.Random(0)
    sides = [[" ".join(rng.choices("abcdefghijklmnop", k=rng.randint(1, 8))) for _ in range(60)] for _ in range(2)]
    methods = ("forward", "reverse", "intersection", "union", "grow-diag-final-and")
    results = [list(map(set, vp.align(*sides, symmetrize=method))) for method in methods]
    assert results[2] != results[4] != results[3]
    for forward, reverse, *combined in zip(*results, strict=True):
        assert len({j for _, j in forward}) == len(forward)
        assert combined == [forward & reverse, forward | reverse, grow_diag_final_and(forward, reverse)]


def test_an_overlong_pair_gets_no_links():
    with pytest.warns(vp.VandaWarning, match="over 250 words get no links: line 2"):
        assert vp.align(["a", "a " * 251], ["b", "b"]) == [[(0, 0)], []]
