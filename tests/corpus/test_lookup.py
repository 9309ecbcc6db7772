"""Looking rules up gives what the whole, spelled-out grammar gives."""

import random

import numpy as np
import pytest

import vanda_py as vp
from vanda_py.corpus.aligner import estimate_jumps
from vanda_py.corpus.lexicon import Lexicon
from vanda_py.corpus.memory import Memory
from vanda_py.corpus.transcript import Transcript
from vanda_py.training.numbered import checked_links, parallel_texts
from vanda_py.training.rules.extract import STARTING_WEIGHTS, aligned_corpus
from vanda_py.training.rules.indexing import index_rules
from vanda_py.training.workspace import Workspace


def random_line(rng, words, longest=9):
    return " ".join(rng.choices(words, k=rng.randint(1, longest)))


def random_corpus(rng):
    sources = [random_line(rng, "abcdef") for _ in range(25)]
    targets, links = [], []
    for words in map(str.split, sources):
        order = sorted(range(len(words)), key=lambda i: i + rng.uniform(0, 2))
        targets.append(" ".join(words[i].upper() + rng.choice("12") for i in order))
        links.append([(i, j) for j, i in enumerate(order) if rng.random() < 0.85])
    return sources, targets, links


def indexed(sources, targets, links, max_rules=None, table_limit=1000):
    texts = parallel_texts(sources, targets)
    words, corpus = aligned_corpus(*texts, checked_links(*texts, links))
    lines = Transcript.of(sources, targets), np.arange(len(sources))
    memory = Memory(words, corpus, Lexicon.of(corpus), estimate_jumps(corpus), *lines, ())
    with Workspace(1) as workspace:
        rules = index_rules(memory, max_rules, table_limit, True, workspace)
    return vp.Model(rules.grammar(STARTING_WEIGHTS), [memory])


def by_sides(grammar):
    return {tuple(map(str, rule.images.values())): (rule.features, rule.links) for rule in grammar.rules()}


@pytest.mark.parametrize("seed", range(4))
def test_the_index_has_the_extracted_rules_but_some_that_glue_can_make(seed):
    corpus = random_corpus(random.Random(seed))
    grammar, extracted = indexed(*corpus).grammar, vp.extract(*corpus, max_rules=None, jobs=1)
    ours, theirs = by_sides(grammar), by_sides(extracted)
    assert ours.items() <= theirs.items()
    left_out = [rule for rule in extracted.rules() if tuple(map(str, rule.images.values())) not in ours]
    assert left_out
    assert all(rule.features["SeenOnce"] and rule.children for rule in left_out)
    for rule in left_out:
        source, target = (image.children for image in rule.images.values())
        assert any(isinstance(source[end], vp.Variable) and source[end] == target[end] for end in (0, -1))


@pytest.mark.parametrize("seed", range(6))
def test_an_input_finds_every_rule_that_it_can_use(seed, monkeypatch):
    monkeypatch.setattr("vanda_py.corpus.rules._SHELF_RULES", 2000)
    rng = random.Random(seed)
    sources, targets, links = random_corpus(rng)
    model = indexed(sources, targets, links, table_limit=4)
    if seed % 2:
        model.learn([random_line(rng, "abcg") for _ in range(6)], [random_line(rng, ["A1", "G"]) for _ in range(6)])
    whole = model.grammar.select(np.arange(len(model.grammar)))
    for _ in range(12):
        input, span = random_line(rng, "abcdefgx", 12), rng.choice([None, 2, 5, 15])
        if rng.random() < 0.4:
            arcs = [
                (i, rng.choice("abcdef"), 0.0, min(6, i + step)) for i in range(6) for step in (1, rng.randint(1, 2))
            ]
            input, span = vp.StringAutomaton.from_arcs(arcs, {6: 0.0}), None
        ours, theirs = (vp.input_product(each, input, max_span=span) for each in (model.grammar, whole))
        assert vp.count_derivations(ours) == vp.count_derivations(theirs)
        assert vp.InsideOutside(ours).total == pytest.approx(vp.InsideOutside(theirs).total)
        assert vp.knuth(ours).score == pytest.approx(vp.knuth(theirs).score)


def test_a_cyclic_input_finds_its_rules_too():
    model = indexed(*random_corpus(random.Random(0)))
    loop = vp.StringAutomaton.from_arcs([(0, "a", -9.0, 1), (1, "b", -9.0, 0), (1, "c", -9.0, 1)], {0: 0.0})
    whole = model.grammar.select(np.arange(len(model.grammar)))
    assert vp.input_product(model.grammar, loop).edge_count == vp.input_product(whole, loop).edge_count


def test_limits_keep_the_best_rules_of_a_side_and_all_of_single_words():
    corpus = random_corpus(random.Random(0))
    everything = indexed(*corpus).grammar
    assert sorted(indexed(*corpus, table_limit=2).grammar.scores) == sorted(vp.limit_table(everything, 2).scores)
    few = indexed(*corpus, max_rules=100).grammar
    assert len(few) <= 103 < len(everything)
    assert few.single_words("source") == everything.single_words("source")


def test_each_rule_names_exactly_the_lines_that_have_it():
    sources, targets, _ = corpus = random_corpus(random.Random(1))
    model = indexed(*corpus)
    alone = [by_sides(vp.extract([s], [t], [own], jobs=1)) if own else {} for s, t, own in zip(*corpus, strict=True)]
    for derivation in model.decoder().k_best(sources[3] + " x " + sources[4], 5):
        for rule, origins in zip(derivation.rules, vp.corpus_lines(model, derivation, 99), strict=True):
            having = [line for line, rules in enumerate(alone, 1) if tuple(map(str, rule.images.values())) in rules]
            assert sorted(origin.line for origin in origins) == (having if rule.label[0] == "r" else [])
            assert all(origin[2:] == (sources[origin.line - 1], targets[origin.line - 1]) for origin in origins)


def test_results_do_not_depend_on_what_was_translated_before(trained, root):
    lines = vp.read_parallel(root / "grammars/tiny-test.de")[0]

    def lists(order):
        decoder = vp.load_model(trained).decoder()
        return {line: vp.format_json(0, decoder.k_best(line, 5)) for line in order}

    assert lists(lines) == lists(reversed(lines))


def test_decoding_spells_out_only_what_it_needs(trained, monkeypatch):
    monkeypatch.setattr("vanda_py.corpus.rules._Lookup._spell_all", None)
    model = vp.load_model(trained, pass_through=False)
    decoder = model.decoder()
    best = decoder.decode({"source": "die katze sieht den ball .", "target": "the cat sees the ball ."})
    assert "corpus_lines" in model.describe(best)
    assert vp.drawing.explain(best, model.weights)
    assert not decoder.forest("wombat")
