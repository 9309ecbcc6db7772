"""Slow, obviously right counterparts of the library's algorithms, and random inputs for them."""

import functools
import itertools
import math
import random
from collections import Counter

import pytest

import vanda_py as vp

SOURCE_WORDS, TARGET_WORDS = ["a", "b"], ["x", "y", "z", "new"]


def random_image(rng, rank, words, *, tree=False, deleting=0.0):
    parts = [vp.Variable(child) for child in range(rank) if rng.random() >= deleting]
    parts += [vp.Term(rng.choice(words)) for _ in range(rng.choice([0, 0, 1, 1, 2] if rank else [0, 1, 1, 1, 1, 2]))]
    rng.shuffle(parts)
    if not tree:
        return vp.WideStringAlgebra().join(parts)
    while len(parts) != 1:
        start = rng.randint(0, len(parts))
        stop = rng.randint(start, len(parts))
        parts[start:stop] = [vp.Term(rng.choice("fg"), parts[start:stop])]
    return parts[0]


def random_rules(rng, *, max_rank=3, tree=False, deleting=0.0):
    """Every rule costs at least 1, so a bound on the score bounds the size of a derivation."""
    states, rules = ["S", "A", "B"][: rng.randint(1, 3)], []
    for number in range(rng.randint(5, 9)):
        rank = 0 if number < 3 else rng.randint(0, max_rank)
        head, children = states[number % len(states)], tuple(rng.choices(states, k=rank))
        source = random_image(rng, rank, SOURCE_WORDS, deleting=deleting)
        # Rules that differ only in their target share a bundle.
        for variant in "pq"[: rng.choice([1, 1, 2])]:
            target = random_image(rng, rank, TARGET_WORDS, tree=tree, deleting=deleting)
            cost = rng.choice([1.0, 1.5, rng.uniform(1, 2)])
            rules.append(vp.Rule(head, f"{variant}{number}", children, {"s": source, "t": target}, {"Cost": cost}))
    return rules


def build(rules, finals=("S",), tree=False):
    algebras = {"s": vp.WideStringAlgebra(), "t": vp.TreeAlgebra() if tree else vp.WideStringAlgebra()}
    return vp.Grammar.from_rules(algebras, rules, finals, {"Cost": -1.0})


def substitute(image, children):
    if isinstance(image, vp.Variable):
        return children[image.child]
    return vp.Term(image.label, [substitute(child, children) for child in image.children])


def leaves(term):
    return [word for child in term.children for word in leaves(child)] if term.children else term.label.split()


class Tree:
    """A derivation, with its image under each homomorphism."""

    def __init__(self, rule, children):
        self.term = vp.Term(rule.label, [child.term for child in children])
        self.cost = rule.features["Cost"] + sum(child.cost for child in children)
        self.images = {on: substitute(image, [c.images[on] for c in children]) for on, image in rule.images.items()}
        self.source, self.target = (" ".join(leaves(self.images[on])) for on in "st")


def all_trees(rules, state, most):
    """Every derivation of a state with at most `most` rules."""

    @functools.cache
    def sequences(states, size):
        if not states:
            return [()] if size == 0 else []
        return [
            (first, *rest)
            for own in range(1, size + 1)
            for rest in sequences(states[1:], size - own)
            for first in exactly(states[0], own)
        ]

    @functools.cache
    def exactly(head, size):
        return [Tree(r, below) for r in rules if r.head == head for below in sequences(tuple(r.children), size - 1)]

    return [tree for size in range(1, most + 1) for tree in exactly(state, size)]


def some_sentences(trees, count=3):
    """The most ambiguous short inputs, and one that may have no parse."""
    common = Counter(tree.source for tree in trees if len(tree.source.split()) <= 5).most_common(count)
    return [sentence for sentence, _ in common] + ["b a b"]


def assert_same_above(derivations, expected, floor):
    """Compare sorted derivations with (tree, score) pairs that are complete above a floor."""
    floor += 1e-4
    found = list(itertools.takewhile(lambda derivation: derivation.score > floor, derivations))
    assert all(first.score >= second.score - 1e-9 for first, second in itertools.pairwise(found))
    ours = sorted((str(derivation.tree), derivation.score) for derivation in found)
    theirs = sorted((str(tree.term), score) for tree, score in expected if score > floor)
    assert [term for term, _ in ours] == [term for term, _ in theirs]
    assert [score for _, score in ours] == pytest.approx([score for _, score in theirs], abs=1e-5)
    return found


class BackoffModel:
    """A random n-gram model that follows the definition of backing off."""

    def __init__(self, seed, order, *, closed=True, words=("x", "y", "z")):
        rng, self.order = random.Random(seed), order
        self.vocabulary = ["<s>", "</s>", "<unk>", *words]
        grams = {(word,) for word in self.vocabulary}
        for _ in range(4 * order * (order > 1)):
            sentence = ("<s>", *rng.choices([*words, "<unk>"], k=rng.randint(0, order + 1)), "</s>")
            for length in range(2, order + 1):
                grams |= {sentence[i : i + length] for i in range(len(sentence) - length + 1)}
        self.entries = {
            gram: (
                round(-rng.uniform(0.01, 0.3), 4),
                round(-rng.uniform(0, 0.1), 4) if len(gram) < order else 0.0,
            )
            for gram in sorted(grams)
            if closed or len(gram) == 1 or rng.random() < 0.6
        }

    def write(self, path):
        orders = [[gram for gram in self.entries if len(gram) == n] for n in range(1, self.order + 1)]
        lines = ["\\data\\", *(f"ngram {n}={len(grams)}" for n, grams in enumerate(orders, 1))]
        for n, grams in enumerate(orders, 1):
            lines += ["", f"\\{n}-grams:"]
            for gram in grams:
                probability, backoff = self.entries[gram]
                lines.append(f"{probability}\t{' '.join(gram)}" + (f"\t{backoff}" if n < self.order else ""))
        path.write_text("\n".join([*lines, "", "\\end\\", ""]))
        return path

    def _word(self, gram):
        if gram in self.entries:
            return self.entries[gram][0]
        return self.entries.get(gram[:-1], (0, 0))[1] + self._word(gram[1:])

    def score(self, sentence):
        words = ("<s>", *(word if word in self.vocabulary else "<unk>" for word in sentence.split()), "</s>")
        return sum(self._word(words[max(0, i + 1 - self.order) : i + 1]) for i in range(1, len(words)))


def best_score(rules, sentence, rounds):
    """The best score of S over a sentence after some rounds of value iteration on all spans."""
    words, best = sentence.split(), {}

    def symbols(image):
        if isinstance(image, vp.Variable):
            return [image.child]
        return [s for child in image.children for s in symbols(child)] if image.children else image.label.split()

    def match(rule, pattern, start, stop):
        if not pattern:
            return 0.0 if start == stop else -math.inf
        if isinstance(pattern[0], str):
            return match(rule, pattern[1:], start + 1, stop) if words[start:stop][:1] == pattern[:1] else -math.inf
        state = rule.children[pattern[0]]
        middles = [middle for middle in range(start, stop + 1) if (state, start, middle) in best]
        return max((best[state, start, m] + match(rule, pattern[1:], m, stop) for m in middles), default=-math.inf)

    for _ in range(rounds):
        for rule in rules:
            for start, stop in itertools.combinations_with_replacement(range(len(words) + 1), 2):
                score = match(rule, symbols(rule.images["s"]), start, stop) - rule.features["Cost"]
                if score > best.get((rule.head, start, stop), -math.inf):
                    best[rule.head, start, stop] = score
    return best.get(("S", 0, len(words)), -math.inf)
