import itertools
import math
import random
from collections import Counter, defaultdict

import pytest

import vanda_py as vp


def table_of(grammar, tmp_path):
    vp.write_rule_table(grammar, tmp_path / "table")
    rows = [line.split(" ||| ") for line in (tmp_path / "table").read_text().splitlines()]
    features = [{name: float(value) for name, value in (f.split("=") for f in row[3].split())} for row in rows]
    return {(row[1], row[2]): (defaultdict(float, own), row[4]) for row, own in zip(rows, features, strict=True)}


def brute_force(source, target, links):
    """Each rule once for each choice of source words, with its links."""
    phrases = [
        (range(a, b + 1), range(c, d + 1))
        for a, b in itertools.combinations_with_replacement(sorted({i for i, _ in links}), 2)
        for c, d in itertools.combinations_with_replacement(sorted({j for _, j in links}), 2)
        if all((a <= i <= b) == (c <= j <= d) for i, j in links) and max(b - a, d - c) < 15
    ]
    found = {}
    for whole in phrases:
        inner = [phrase for phrase in phrases if set(phrase[0]) < set(whole[0])]
        pairs = [(x, y) for x in inner for y in inner if x[0].stop < y[0].start]
        for gaps in [(), *((gap,) for gap in inner), *pairs]:
            sides = []
            for side in (0, 1):
                labels = [next((f"[X,{n}]" for n, gap in enumerate(gaps, 1) if p in gap[side]), p) for p in whole[side]]
                sides.append(tuple(dict.fromkeys(labels)))
            own = sorted((sides[0].index(i), sides[1].index(j)) for i, j in links if i in sides[0])
            if own and len(sides[0]) <= 5:
                texts = [
                    " ".join(s if isinstance(s, str) else words[s] for s in side)
                    for side, words in zip(sides, (source, target), strict=True)
                ]
                found[sides[0], *texts] = " ".join(f"{i}-{j}" for i, j in own)
    return [((source_side, target_side), own) for (_, source_side, target_side), own in found.items()]


def random_corpus(seed):
    rng, corpus = random.Random(seed), []
    for longest in (4, 4, 6, 6, 9, 19):
        source, target = (rng.choices(words, k=rng.randint(longest - 3, longest)) for words in ("abc", "xyz"))
        near = [
            (i, i + rng.choice([-2, -1, 0, 0, 0, 1]))
            for i in range(len(source))
            for _ in range(rng.choice([0, 1, 1, 2]))
        ]
        corpus.append((source, target, sorted({(i, j) for i, j in near if 0 <= j < len(target)})))
    return corpus


def extracted(corpus, **options):
    sources, targets, links = zip(*corpus, strict=True)
    return vp.extract(list(map(" ".join, sources)), list(map(" ".join, targets)), links, **options)


def lexical_weight(corpus, words, givens, links, flip):
    joint = Counter()
    for pair in corpus:
        (others, own), aligned = pair[:2][:: -1 if flip else 1], [link[:: -1 if flip else 1] for link in pair[2]]
        joint.update((others[i], own[j]) for i, j in aligned)
        joint.update((None, word) for j, word in enumerate(own) if all(j != k for _, k in aligned))
        joint.update((word, None) for i, word in enumerate(others) if all(i != k for k, _ in aligned))
    total = 0.0
    for j, word in enumerate(words):
        if not word.startswith("["):
            linked = [givens[link[flip]] for link in links if link[not flip] == j] or [None]
            shares = [joint[given, word] / sum(n for (g, _), n in joint.items() if g == given) for given in linked]
            total += math.log10(sum(shares) / len(shares))
    return total


@pytest.mark.parametrize("seed", range(20))
def test_rules_counts_links_and_scores_equal_brute_force(seed, tmp_path, monkeypatch):
    monkeypatch.setattr("vanda_py.training.rules.counts._SHARD_WORDS", 12)
    monkeypatch.setattr("vanda_py.training.rules.counts._WAITING_BYTES", 100 * seed)
    monkeypatch.setattr("vanda_py.training.rules.counts._WORDS_PER_FILE", 5 + seed)
    corpus = random_corpus(seed)
    occurrences = Counter(found for pair in corpus for found in brute_force(*pair))
    counts = Counter(rule for rule, _ in occurrences.elements())
    sources, targets = Counter(), Counter()
    for (source, target), count in counts.items():
        sources[source] += count
        targets[target.replace("2]", "1]")] += count
    table = table_of(extracted(corpus, smooth=False, scratch=tmp_path), tmp_path)
    assert table.keys() == counts.keys()
    assert [path.name for path in tmp_path.iterdir()] == ["table"]
    for (source, target), (features, links) in list(table.items())[::5]:
        count, pairs = counts[source, target], [tuple(map(int, link.split("-"))) for link in links.split()]
        assert occurrences[(source, target), links] == max(
            n for (rule, _), n in occurrences.items() if rule == (source, target)
        )
        expected = {
            "Count": math.log10(count),
            "TargetGivenSource": math.log10(count / sources[source]),
            "SourceGivenTarget": math.log10(count / targets[target.replace("2]", "1]")]),
            "LexTargetGivenSource": lexical_weight(corpus, target.split(), source.split(), pairs, False),
            "LexSourceGivenTarget": lexical_weight(corpus, source.split(), target.split(), pairs, True),
            "Swap": 0 <= target.find("[X,2]") < target.find("[X,1]"),
            "UnalignedSource": sum("[" not in word for word in source.split()) - len({i for i, _ in pairs}),
        }
        assert {name: features[name] for name in expected} == pytest.approx(
            {n: float(v) for n, v in expected.items()}, abs=1e-4
        )


def test_the_rules_of_cdecs_extractor(shared, tmp_path, write):
    folder = shared / "conformance/cdec/extractor"
    source, target, links = (folder / "test.in").read_text().split(" ||| ")
    table = table_of(vp.extract([source], [target], vp.read_links(write("links", links), [source], [target])), tmp_path)
    gold = [line.split(" ||| ") for line in (folder / "gold-rules.sort").read_text().splitlines()]
    assert {rule: links for rule, (_, links) in table.items()} == {(row[1], row[2]): row[4] for row in gold}


def test_a_budget_drops_rare_rules_and_leaves_the_others_alone(tmp_path, monkeypatch):
    monkeypatch.setattr("vanda_py.training.rules.counts._WORDS_PER_FILE", 30)
    corpus = [pair for seed in range(20) for pair in random_corpus(seed)]
    whole, part, least = (table_of(extracted(corpus, max_rules=most), tmp_path) for most in (None, 600, 1))
    assert len(least) < len(part) <= 600 < len(whole)
    assert part.items() <= whole.items()
    assert least.keys() == {rule for rule in whole if len(rule[0]) == 1}
    assert max(whole[rule][0]["Count"] for rule in whole.keys() - part) <= min(
        part[r][0]["Count"] for r in part.keys() - least
    )


def test_an_overlong_pair_is_skipped_with_a_warning(tmp_path):
    with pytest.warns(vp.VandaWarning, match="over 250 words .* line 2"):
        grammar = vp.extract(["a", "b " * 251], ["x", "y"], [[(0, 0)], [(0, 0)]])
    assert list(table_of(grammar, tmp_path)) == [("a", "x")]


def test_a_pair_without_links_yields_no_rule(tmp_path):
    assert list(table_of(vp.extract(["a", "b"], ["x", "y"], [[], [(0, 0)]]), tmp_path)) == [("b", "y")]
    assert vp.Decoder(vp.extract(["a"], ["x"], [[]])).translate("a") == "a"
    with pytest.raises(vp.VandaError, match="line 1: link 1-1 is outside the pair: target length 1"):
        vp.extract(["guten tag"], ["hello"], [[(0, 0), (1, 1)]])
