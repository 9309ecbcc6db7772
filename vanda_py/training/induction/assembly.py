"""Puts rules and states together into a grammar with probabilities.

Each rule stands once, under the state of its kind. The state of a slot has a rule for each kind and filler that
it was seen with, and leaves a little probability to the kinds that stand in for those elsewhere.
"""

from __future__ import annotations

import math
from collections import Counter, defaultdict
from collections.abc import Sequence
from typing import NamedTuple

from vanda_py.algebras.curried import CurriedTreeAlgebra
from vanda_py.algebras.strings import StringAlgebra
from vanda_py.algebras.trees import TreeAlgebra
from vanda_py.core.derivation import Derivation
from vanda_py.core.grammar import Grammar, Rule
from vanda_py.core.terms import Image, Term, rewrite
from vanda_py.core.weights import RULE_WEIGHT
from vanda_py.training.induction.names import Names
from vanda_py.training.induction.patterns import Alphabet, Analysis, Pattern, symbols_of
from vanda_py.training.induction.states import ROOT, Slot, States, interchangeable, kind_of, slots_of

SOURCE, TARGET = "source", "target"
START = "Start"

_CHAIN = Pattern("1", "1")
_SKIP_BEFORE, _SKIP_AFTER = Pattern("12", "2"), Pattern("12", "1")
_UNSEEN_KINDS, _UNSEEN_FILLERS = 0.3, 0.3
"""A slot gives so many uses to what it has not seen, for each thing that it has (Witten and Bell 1991)."""
_DIGITS = 4
"""Of a probability. More would only be harder to read."""
_MOST_SPELLED_OUT = 2
"""A slot lists so many unseen alternatives itself; more get a state that slots share."""


class Production(NamedTuple):
    """What a state may become."""

    rule: Pattern
    children: tuple[str, ...] = ()


class Assembled(NamedTuple):
    """A grammar, with the rule that each of its labels stands for."""

    grammar: Grammar
    patterns: dict[str, Pattern]

    def analysis(self, derivation: Derivation) -> Analysis:
        """Return a derivation of the grammar in the rules that it was assembled from."""
        return rewrite(derivation.tree, self._step)

    def _step(self, node: Image, children: list[Analysis]) -> Analysis:
        assert isinstance(node, Term)
        rule = self.patterns[node.label]
        if rule == _CHAIN:
            return children[0]
        if rule not in (_SKIP_BEFORE, _SKIP_AFTER):
            return Analysis(rule, tuple(children))
        kept = children[rule.source.index(rule.target)]
        source = "".join("1" if child is kept else child.rule.source for child in children)
        return Analysis(Pattern(source, "1"), (kept,))


def assemble(
    uses: Counter[tuple[Slot, Pattern]], lexicon: Sequence[Pattern], words: Alphabet, labels: Alphabet, link_cost: float
) -> Assembled:
    """Return the grammar of some counted rules and of further known pairs."""
    assembly = _Assembly(uses, words, labels, link_cost)
    assembly.add_lexicon(lexicon)
    assembly.add_unseen_kinds()
    assembly.add_unseen_fillers()
    assembly.dissolve_simple_slots()
    assembly.inline_unshared_kinds()
    return assembly.finished()


class _Assembly:
    def __init__(
        self, uses: Counter[tuple[Slot, Pattern]], words: Alphabet, labels: Alphabet, link_cost: float
    ) -> None:
        self.words, self.labels, self.trees = words, labels, labels.trees
        self.names, states = Names(words, labels), States(uses, self.trees, link_cost)
        self.counts: defaultdict[str, defaultdict[Production, float]] = defaultdict(lambda: defaultdict(float))
        slot_names, self.kind_names = self.names.of_states(uses, states, START)
        self.is_word = {name: kind.is_word for kind, name in self.kind_names.items()}
        self.slots = list(dict.fromkeys([slot_names[ROOT], *slot_names.values()]))
        self.listed: dict[bool, str] = {}
        for (slot, rule), count in uses.most_common():
            if rule.is_filler:
                self.counts[slot_names[slot]][Production(rule, (slot_names[slot],))] += count
            else:
                kind, children = self.kind_names[kind_of(rule, self.trees)], slots_of(rule, self.trees)
                self.counts[slot_names[slot]][Production(_CHAIN, (kind,))] += count
                self.counts[kind][Production(rule, tuple(slot_names[child] for child in children))] += count

    def add_lexicon(self, lexicon: Sequence[Pattern]) -> None:
        """An entry joins the state of its kind, or one for the entries that no example has shown the way."""
        for rule in lexicon:
            kind = self.kind_names.get(kind_of(rule, self.trees))
            if kind is None and rule.is_word not in self.listed:
                self.listed[rule.is_word] = self.names.state("Listed" + _shape_name(rule.is_word))
            self.counts[kind or self.listed[rule.is_word]][Production(rule)] += 1

    def add_unseen_kinds(self) -> None:
        """A word stands in only for a word, and a phrase for a phrase."""
        for is_word in (True, False):
            seen = {slot: self._kinds_in(slot, is_word) for slot in self.slots}
            spread = Counter(kind for kinds in seen.values() for kind in kinds)
            groups, pools = interchangeable(seen.values()), dict[tuple[str, ...], str]()
            for slot, kinds in seen.items():
                if not kinds:
                    continue
                group = groups[kinds[0]] + ((self.listed[is_word],) if is_word in self.listed else ())
                total = sum(spread[kind] or 1 for kind in group)
                shares = {Production(_CHAIN, (kind,)): (spread[kind] or 1) / total for kind in group}
                if len(group) - len(kinds) > _MOST_SPELLED_OUT:
                    if group not in pools:
                        pools[group] = self.names.state("Any" + _shape_name(is_word))
                        self.counts[pools[group]].update(shares)
                    shares = {Production(_CHAIN, (pools[group],)): 1.0}
                for production, share in shares.items():
                    self.counts[slot][production] += _UNSEEN_KINDS * len(kinds) * share

    def _kinds_in(self, slot: str, is_word: bool) -> list[str]:
        kinds = (children[0] for rule, children in self.counts[slot] if rule == _CHAIN)
        return [kind for kind in kinds if self.is_word.get(kind) == is_word]

    def add_unseen_fillers(self) -> None:
        """A slot that has fillers takes all others too, if some filler was seen in a slot just once."""
        seen = {slot: {each: n for each, n in self.counts[slot].items() if _is_filler(each)} for slot in self.slots}
        if not any(count == 1 for fillers in seen.values() for count in fillers.values()):
            return
        state = self.names.state("Filler")
        for slot, fillers in seen.items():
            for production in fillers:
                self.counts[state][Production(Pattern(symbols_of(production.rule.source), ""))] += 1
                is_after = production.rule.source.startswith("1")
                skip = Production(_SKIP_AFTER, (slot, state)) if is_after else Production(_SKIP_BEFORE, (state, slot))
                self.counts[slot][skip] += _UNSEEN_FILLERS

    def dissolve_simple_slots(self) -> None:
        """Replace a slot that takes just one kind by that kind."""
        only = {slot: next(iter(self.counts[slot])) for slot in self.slots[1:] if len(self.counts[slot]) == 1}
        renamed = {slot: production.children[0] for slot, production in only.items()}
        kept = {state: productions for state, productions in self.counts.items() if state not in renamed}
        self.counts.clear()
        for state, productions in kept.items():
            for (rule, children), count in productions.items():
                self.counts[state][Production(rule, tuple(renamed.get(child, child) for child in children))] += count

    def inline_unshared_kinds(self) -> None:
        """Move the rules of a kind that just one slot takes into that slot."""
        mentions = Counter(child for each in self.counts.values() for _, children in each for child in children)
        for slot in filter(self.counts.__contains__, self.slots):
            for rule, children in list(self.counts[slot]):
                if rule == _CHAIN and children[0] in self.is_word and mentions[children[0]] == 1:
                    count, inner = self.counts[slot].pop(Production(rule, children)), self.counts.pop(children[0])
                    total = sum(inner.values())
                    self.counts[slot].update({each: count * own / total for each, own in inner.items()})

    def finished(self) -> Assembled:
        rules, patterns = [], {}
        for state in sorted(self.counts, key=lambda state: (state != START, state not in self.slots)):
            total = sum(self.counts[state].values())
            for (rule, children), count in sorted(self.counts[state].items(), key=lambda item: -item[1]):
                label = f"as_{children[0]}" if rule == _CHAIN else self.names.label(rule)
                patterns[label], probability = rule, float(f"{count / total:.{_DIGITS}g}")
                images = {SOURCE: self.words.image(rule.source), TARGET: self.labels.image(rule.target)}
                rules.append(Rule(state, label, children, images, {RULE_WEIGHT: math.log(probability)}))
        applies = any(rule.applied for productions in self.counts.values() for rule, _ in productions)
        algebra = CurriedTreeAlgebra() if applies else TreeAlgebra() if self.trees else StringAlgebra()
        algebras = {SOURCE: StringAlgebra(), TARGET: algebra}
        return Assembled(Grammar.from_rules(algebras, rules, [START], {RULE_WEIGHT: 1.0}), patterns)


def _is_filler(production: Production) -> bool:
    return production.rule.is_filler and production.rule != _CHAIN


def _shape_name(is_word: bool) -> str:
    return "Word" if is_word else "Phrase"
