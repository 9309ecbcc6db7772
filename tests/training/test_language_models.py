import itertools
import lzma
import math
import random
import warnings
from collections import Counter

import pytest

import vanda_py as vp


def entries(text):
    rows = [line.split("\t") for line in text.splitlines() if "\t" in line]
    return {row[1]: (float(row[0]), float(row[2]) if row[2:] else 0.0) for row in rows}


def test_the_reference_model_is_reproduced(shared, vanda, tmp_path):
    vanda("lm", shared / "data/multi30k/train.en.gz", "-o", "lm.arpa")
    ours = entries((tmp_path / "lm.arpa").read_text())
    theirs = entries(lzma.decompress((shared / "data/reference-de-en/lm.arpa.xz").read_bytes()).decode())
    assert ours.keys() == theirs.keys()
    assert max(abs(a - b) for gram in ours for a, b in zip(ours[gram], theirs[gram], strict=True)) < 1e-5


def assert_normalized(path, order):
    table = entries(path.read_text())

    def probability(gram):
        if " ".join(gram) in table:
            return table[" ".join(gram)][0]
        return table.get(" ".join(gram[:-1]), (0, 0))[1] + probability(gram[1:])

    words = [gram for gram in table if " " not in gram and gram != "<s>"]
    for context in [[], *(gram.split(" ") for gram in table if gram.count(" ") < order - 1)]:
        assert sum(10 ** probability([*context, word]) for word in words) == pytest.approx(1, abs=1e-5)


def test_a_closed_vocabulary_falls_back_and_says_so(vanda, write, tmp_path):
    assert "using 0.5, 1 and 1.5" in vanda("lm", write("text", "x y\n" * 3), "--order", 2, "-o", "lm.arpa").stderr
    assert_normalized(tmp_path / "lm.arpa", 2)


@pytest.mark.parametrize("order", range(1, 7))
def test_every_context_sums_to_one_and_saving_changes_nothing(order, tmp_path, kenlm):
    rng, words = random.Random(order), ["<s>", "</s>", "<unk>", "|||", "5\u00a0km", *"abcdefghijklmnopqrstuvwxyz"]
    lines = [" ".join(rng.choices(words, [1 / n for n in range(1, 32)][::-1], k=rng.randrange(6))) for _ in range(80)]
    model = vp.estimate_lm(lines, order, quiet=True)
    vp.write_arpa(model, tmp_path / "lm.arpa")
    with warnings.catch_warnings(action="ignore"):
        vp.estimate_arpa(lines, tmp_path / "direct.arpa", order)
    assert (tmp_path / "direct.arpa").read_text() == (tmp_path / "lm.arpa").read_text()
    assert "5\u00a0km" in model
    assert_normalized(tmp_path / "lm.arpa", order)
    for other in [
        vp.read_arpa(tmp_path / "lm.arpa"),
        *(kenlm.Model(str(tmp_path / "lm.arpa")) for _ in range(order > 1)),
    ]:
        assert list(map(other.score, lines)) == pytest.approx(list(map(model.score, lines)), abs=1e-4)


@pytest.mark.parametrize("prune", [(0, 1), (0, 0, 1, 3), (0, 999)])
def test_pruning_keeps_the_frequent_ngrams_and_sums_to_one(prune, tmp_path):
    rng = random.Random(0)
    lines = [["<s>", *rng.choices("abcde", [9, 5, 2, 1, 1], k=rng.randrange(7)), "</s>"] for _ in range(80)]
    model = vp.estimate_lm([" ".join(line[1:-1]) for line in lines], 5, prune=prune, quiet=True)
    vp.write_arpa(model, tmp_path / "lm.arpa")
    counts = Counter(tuple(line[i : i + n]) for line in lines for n in range(1, 6) for i in range(len(line) - n + 1))
    frequent = {" ".join(gram) for gram, count in counts.items() if count > prune[: len(gram)][-1]}
    assert entries((tmp_path / "lm.arpa").read_text()).keys() == frequent | {"<unk>"}
    assert_normalized(tmp_path / "lm.arpa", 5)
    assert vp.read_arpa(tmp_path / "lm.arpa").score("a a b a") == pytest.approx(model.score("a a b a"))


@pytest.mark.parametrize("prune", [(1,), (0, 2, 1)])
def test_pruning_never_takes_a_part_of_what_it_keeps(prune):
    with pytest.raises(vp.VandaError, match="never fall"):
        vp.estimate_lm(["a b"], prune=prune)


@pytest.mark.parametrize("seed", range(5))
def test_no_single_move_improves_the_classes(seed):
    rng = random.Random(seed)
    lines = [" ".join(rng.choices("abcdefghij", k=rng.randint(1, 6))) for _ in range(40)]

    def likelihood(classes):
        bigrams = Counter(
            pair for line in lines for pair in itertools.pairwise(["", *map(classes.get, line.split()), ""])
        )
        sizes = Counter(first for first, _ in bigrams.elements())
        return sum(n * math.log(n / sizes[a] / sizes[b]) for (a, b), n in bigrams.items())

    classes = vp.cluster_words(lines, 3, seed)
    assert (
        max(likelihood(classes | {word: name}) for word in "abcdefghij" for name in "012") <= likelihood(classes) + 1e-6
    )


def test_a_class_model_generalises_to_unseen_pairs_of_words():
    lines = [f"{a} {n} {v}" for a in ("the", "a") for n in ("cat", "dog", "duck") for v in ("runs", "sits")]
    model = vp.estimate_class_lm([line for line in lines if "a duck" not in line], classes=3, order=3)
    assert model.score("a duck sits") == model.score("the cat runs") > model.score("duck a sits")
