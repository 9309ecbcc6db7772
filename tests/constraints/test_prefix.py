import random

import pytest

import oracles
import vanda_py as vp

MOST = 5


def distance(typed, words):
    """The cheapest edits from the start of an output to some typed words, of which the last may go on."""
    row = [5 * place for place in range(len(typed) + 1)]
    best = row[-1]
    for word in words:
        fits = [word == each for each in typed[:-1]] + [word.startswith(typed[-1])]
        new = [row[0] + 3]
        for place, is_fit in enumerate(fits):
            new.append(min(row[place] + 4 * (not is_fit), row[place + 1] + 3, new[place] + 5))
        row, best = new, min(best, new[-1])
    return best


@pytest.mark.parametrize("seed", range(30))
def test_a_prefix_keeps_exactly_the_derivations_that_begin_with_it(seed, tmp_path):
    rng = random.Random(seed)
    rules = oracles.random_rules(rng, deleting=0.1 * (seed % 4 == 0))
    trees, model = oracles.all_trees(rules, "S", MOST), oracles.BackoffModel(seed, 2)
    features = vp.read_arpa(model.write(tmp_path / "lm")) if seed % 2 else None
    decoder = vp.Decoder(oracles.build(rules), features, pop_limit=None)
    for sentence in oracles.some_sentences(trees)[:2]:
        own = [tree for tree in trees if tree.source == sentence]
        for tree in [tree for tree in rng.sample(own, min(3, len(own))) if tree.target]:
            typed = tree.target[: rng.randint(1, len(tree.target))]
            scored = [(each, -each.cost + (model.score(each.target) if features else 0)) for each in own]
            expected = [pair for pair in scored if pair[0].target.startswith(typed)]
            found = decoder.constrained(vp.Prefix(typed)).k_best(sentence, 10**6)
            oracles.assert_same_above(found, expected, -MOST - 1)


@pytest.mark.parametrize("seed", range(25))
def test_a_prefix_that_no_rule_can_write_keeps_the_closest_derivations(seed):
    rng = random.Random(seed)
    rules = oracles.random_rules(rng)
    trees, decoder = oracles.all_trees(rules, "S", MOST), vp.Decoder(oracles.build(rules))
    for sentence in oracles.some_sentences(trees)[:-1]:
        typed = rng.choices([*oracles.TARGET_WORDS, "odd"], k=rng.randint(1, 3))
        assert decoder.translate(sentence, prefix=" ".join(typed)).startswith(" ".join(typed))
        found = list(decoder.constrained(vp.Prefix(" ".join(typed))).k_best(sentence, 20))
        (least,) = {distance(typed, each.value().split()) for each in found}
        own = [(distance(typed, tree.target.split()), tree.cost) for tree in trees if tree.source == sentence]
        assert (least, -found[0].score - 1e-6) <= min(own)


@pytest.mark.parametrize(
    ("typed", "expected"),
    [
        ("", "the dog sees the cat"),
        ("the h", "the hound sees the cat"),
        ("the dog ", "the dog sees the cat"),
        ("the dog sees the cat", "the dog sees the cat"),
        ("the cat i", "the cat is seen by the dog"),
        ("the puppy", "the puppy sees the cat"),
        ("the puppy ", "the puppy sees the cat"),
        ("the puppy s", "the puppy sees the cat"),
        ("the old dog se", "the old dog sees the cat"),
        ("dog sees t", "dog sees the cat"),
        ("The  Hound\ts", "The  Hound\tsees the cat"),
        ("the dog sees the cat and runs away ", "the dog sees the cat and runs away "),
        (" ", " the dog sees the cat"),
    ],
)
def test_completions(animals, typed, expected):
    assert animals.decoder().translate("der hund sieht die katze", prefix=typed) == expected


def test_a_huge_prefix_is_refused(animals):
    with pytest.raises(vp.LimitError, match="prefix"):
        animals.decoder().translate("der hund", prefix="a " * 10_000)


def test_a_tree_takes_no_prefix():
    grammar = oracles.build(oracles.random_rules(random.Random(0), tree=True), tree=True)
    with pytest.raises(vp.GrammarError, match="needs strings"):
        vp.Decoder(grammar).translate("a", prefix="x")


def test_the_command_reads_the_typed_text_after_a_tab(vanda, animal_files):
    lines = "der hund\tthe h\nder hund\t\nder hund\nder hund\tmy \n"
    assert vanda("decode", *animal_files, "--prefix", input=lines).stdout == "the hound\nthe dog\nthe dog\nmy dog\n"
