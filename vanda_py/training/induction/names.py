"""Names for states and rules, taken from their most frequent words and labels."""

from __future__ import annotations

import re
import unicodedata
from collections import Counter
from collections.abc import Iterable

from vanda_py.core.vocabulary import Vocabulary
from vanda_py.training.induction.patterns import VARIABLES, Alphabet, Pattern, symbols_of
from vanda_py.training.induction.states import ROOT, Kind, Slot, States, kind_of, slots_of

_MOST_PARTS = 4


class Names:
    """Hands out distinct names."""

    def __init__(self, words: Alphabet, labels: Alphabet) -> None:
        self._words, self._labels = words, labels
        self._taken = Vocabulary[str]()
        self._rule_labels: dict[Pattern, str] = {}

    def state(self, wanted: str) -> str:
        """Return a new name for a state. It starts with a capital, in scripts that have them."""
        return self._distinct(wanted[0].upper() + wanted[1:])

    def label(self, rule: Pattern) -> str:
        """Return the label of a rule, which is the same under every state."""
        if rule not in self._rule_labels:
            is_skipped = bool(symbols_of(rule.source)) and (rule.is_filler or not rule.target)
            wanted = "skip_" * is_skipped + self._gist(rule)
            if len(rule.target) == 1 and rule.rank == 2:
                wanted = "filler_after" if rule.is_filler else "filler_before"
            self._rule_labels[rule] = self._distinct(wanted[0].lower() + wanted[1:])
        return self._rule_labels[rule]

    def of_states(
        self, uses: Counter[tuple[Slot, Pattern]], states: States, start: str
    ) -> tuple[dict[Slot, str], dict[Kind, str]]:
        """Name the state of each slot and of each kind after the most frequent rule that has it."""
        rules, trees = Counter[Pattern](), self._labels.trees
        for (_, rule), count in uses.items():
            rules[rule] += count
        slot_names, kind_names = {states.of_slot[ROOT]: self.state(start)}, dict[int, str]()
        members = Counter(states.of_kind.values())
        for rule in (rule for rule, _ in rules.most_common() if not rule.is_filler):
            number = states.of_kind[kind_of(rule, trees)]
            if number not in kind_names:
                kind_names[number] = self.state(self._kind(rule) + "_etc" * (members[number] > 1))
            for child, slot in enumerate(slots_of(rule, trees)):
                if states.of_slot[slot] not in slot_names:
                    slot_names[states.of_slot[slot]] = self.state(self._slot(rule, child, slot))
        return (
            {slot: slot_names[number] for slot, number in states.of_slot.items()},
            {kind: kind_names[number] for kind, number in states.of_kind.items()},
        )

    def _kind(self, rule: Pattern) -> str:
        if self._labels.trees and rule.target[0] not in VARIABLES:
            return _joined(self._labels.names(rule.target[0]), "symbol")
        return self._gist(rule)

    def _slot(self, rule: Pattern, child: int, slot: Slot) -> str:
        if slot.takes_label:
            return "Head_of_" + _joined(self._labels.names(rule.target), "tree")
        if self._labels.trees and len(slot.context) == 1:
            return f"In_{_joined(self._labels.names(slot.context), 'symbol')}" + f"_{slot.place + 1}" * (slot.place > 0)
        before, _, after = (self._words.names(part) for part in rule.source.partition(VARIABLES[child]))
        if before or after:
            return "After_" + _joined(before[-1:], "mark") if before else "Before_" + _joined(after[:1], "mark")
        return f"Part{child + 1}_of_{self._gist(rule)}"

    def _gist(self, rule: Pattern) -> str:
        return _joined(self._words.names(rule.source), "") or _joined(self._labels.names(rule.target), "join")

    def _distinct(self, wanted: str) -> str:
        name, number = wanted, 1
        while name in self._taken.ids:
            number += 1
            name = f"{wanted}_{number}"
        self._taken.add(name)
        return name


def _joined(symbols: Iterable[str], otherwise: str) -> str:
    return "_".join([part for part in map(_spelled, symbols) if part][:_MOST_PARTS]) or otherwise


def _spelled(symbol: str) -> str:
    """Return the letters and digits of a symbol or, for a lone sign, its name: `question_mark`."""
    if len(symbol) == 1 and not symbol.isalnum():
        symbol = unicodedata.name(symbol, "").lower()
    kept = "".join(each if unicodedata.category(each)[0] in "LMN" else "_" for each in symbol)
    return re.sub("_+", "_", kept).strip("_")
