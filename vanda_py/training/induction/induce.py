"""Checks and spells the pairs that a grammar is to be induced from."""

from __future__ import annotations

import random
from collections.abc import Iterable, Sequence

from vanda_py.algebras.brackets import parse_tree
from vanda_py.algebras.curried import APPLY
from vanda_py.core.grammar import Grammar
from vanda_py.core.lines import require_lines
from vanda_py.core.terms import Term
from vanda_py.errors import VandaError, abridged, warn
from vanda_py.training.induction.learner import Learner
from vanda_py.training.induction.patterns import Alphabet, Pattern, symbols_of

MOST_WORDS, MOST_SYMBOLS = 40, 100
"""In the source and in the target of a pair. The time for a pair grows with the cube of its length or more."""
MOST_PAIRS = 50_000


def induce(
    sources: Sequence[str],
    targets: Sequence[str | Term],
    *,
    trees: bool = False,
    lexicon: Iterable[tuple[str, str | Term]] = (),
    seed: int = 0,
    jobs: int | None = None,
) -> Grammar:
    """Return a short grammar that maps the sources to the targets, with interpretations `source` and `target`.

    Sources are tokenised lines. So are targets, unless they are `Term`s or `trees` says to read them as trees.
    `lexicon` holds further pairs of a phrase and its meaning, such as names. Each becomes a rule as it stands.
    """
    require_lines("each of sources, targets and lexicon", sources, targets, lexicon)
    if len(sources) != len(targets):
        raise VandaError(f"there are {len(sources):,} sources, but {len(targets):,} targets")
    words, labels = Alphabet(False), Alphabet(trees or any(isinstance(target, Term) for target in targets))
    pairs = _usable(_encoded(zip(sources, targets, strict=True), words, labels, "pair"))
    entries = [entry for entry in _encoded(lexicon, words, labels, "lexicon entry") if all(entry)]
    if len(pairs) > MOST_PAIRS:
        warn(f"only a random {MOST_PAIRS:,} of the {len(pairs):,} distinct pairs are used")
        pairs = random.Random(seed).sample(pairs, MOST_PAIRS)
    return Learner(pairs, list(dict.fromkeys(entries)), words, labels, jobs).learn(seed)


def _encoded(pairs: Iterable[tuple[str, str | Term]], words: Alphabet, labels: Alphabet, name: str) -> list[Pattern]:
    encoded = []
    for number, (source, target) in enumerate(pairs, 1):
        try:
            is_text_of_tree = labels.trees and isinstance(target, str) and target.strip()
            value = parse_tree(str(target)) if is_text_of_tree else target
            encoded.append(Pattern(words.encode(source), labels.encode(value)))
            if labels.trees and APPLY in labels.symbols.ids:
                raise VandaError(f"the label {APPLY} is reserved")
        except VandaError as error:
            raise VandaError(f"{name} {number}: {error}") from None
    return encoded


def _usable(pairs: list[Pattern]) -> list[Pattern]:
    """Return the distinct pairs that are neither blank nor too long, and name the others."""
    usable, lopsided, long = dict[Pattern, None](), [], []
    for number, pair in enumerate(pairs, 1):
        if len(pair.source) > MOST_WORDS or len(symbols_of(pair.target)) > MOST_SYMBOLS:
            long.append(str(number))
        elif all(pair):
            usable[pair] = None
        elif any(pair):
            lopsided.append(str(number))
    if lopsided:
        warn(f"pairs with a blank side are left out: {abridged(lopsided)}")
    if long:
        warn(f"pairs with over {MOST_WORDS} words or {MOST_SYMBOLS} target symbols are left out: {abridged(long)}")
    if not usable:
        raise VandaError("there is no pair to learn from")
    return list(usable)
