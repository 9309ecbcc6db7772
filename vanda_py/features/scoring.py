"""Runs a Hadamard product of features on the rules of one interpretation."""

from __future__ import annotations

import threading
from typing import Any, NamedTuple, NoReturn, TypeGuard, cast

import numpy as np

from vanda_py.core.forest import GOAL_RULE, Forest
from vanda_py.core.grammar import Grammar
from vanda_py.core.vocabulary import ANY_WORD_ID
from vanda_py.errors import VandaError
from vanda_py.features.calling import CALL, CompiledEntry, PythonEntry
from vanda_py.features.piecewise import piecewise
from vanda_py.features.protocol import BaseFeature, CompiledFeature, Feature, Hadamard
from vanda_py.features.word_codes import WordCodes
from vanda_py.runtime.arrays import NONE, Array, record
from vanda_py.runtime.jit import inline, kernel
from vanda_py.runtime.machine import address_of, call_at, int64

NOT_FINITE = -2
"""What a kernel returns in place of a count when a feature failed."""

_SLOT = record(function=np.int64, tables=np.int64, weight=np.float64, guesses=np.bool_, local=np.bool_)


class Machine(NamedTuple):
    """What a kernel needs to step features. Those with a state come first."""

    slots: Array
    stateful: int
    codes: Array
    """For each feature, the code of each word of the grammar."""
    arc_codes: Array
    """The same for the word on each arc of the input."""
    offsets: Array
    symbols: Array
    """With `offsets`, the yield of each rule."""
    call: Array
    image: Array
    children: Array
    """The caller puts the children's states here."""


def _depends_on_input(feature: BaseFeature) -> bool:
    return type(feature).bind is not BaseFeature.bind


def _is_fixed(feature: BaseFeature) -> TypeGuard[CompiledFeature]:
    return isinstance(feature, CompiledFeature) and not _depends_on_input(feature)


class Scoring:
    """Features set up for one interpretation of a grammar. `bind` sets them up for an input."""

    def __init__(self, features: Hadamard, grammar: Grammar, on: str) -> None:
        def is_folded(term: tuple[float, BaseFeature]) -> bool:
            return term[1].stateless and not _depends_on_input(term[1])

        self.grammar, self.on = grammar, on
        self.terms = sorted(features.terms, key=is_folded)
        self.stateful = len(self.terms) - sum(map(is_folded, self.terms))
        self.swing = sum(abs(weight) * feature.swing for weight, feature in self.terms[: self.stateful] if weight)
        self.codes, self._local = WordCodes([feature for _, feature in self.terms], on), threading.local()

    @property
    def ranks_need_input(self) -> bool:
        """Whether a feature can guess only once it is bound to an input, so that rules cannot be ranked ahead."""
        slots = self.slots()
        return bool((slots["guesses"] & (slots["function"] == 0)).any())

    def slots(self) -> Array:
        """Return this thread's slots. Those of features that are set up for each input lack addresses."""
        if not hasattr(self._local, "slots"):
            slots, self._local.entries = np.zeros(len(self.terms), _SLOT), []
            for index, (weight, feature) in enumerate(self.terms):
                is_local = index < self.stateful and (feature.local or feature.stateless)
                guesses = isinstance(feature, CompiledFeature) and feature.guesses and (is_local or _is_fixed(feature))
                slots[index] = 0, 0, weight, guesses, is_local
                if _is_fixed(feature):
                    self._local.entries.append(entry := CompiledEntry(feature))
                    slots[index] = entry.function, entry.tables, weight, guesses, is_local
            self._local.slots = slots
        return self._local.slots  # type: ignore[no-any-return]

    def bind(self, forest: Forest | None, context: Any) -> BoundScoring:
        """Set the features up for a forest or, with None, only for ranking rules."""
        return BoundScoring(self, forest, context)


class BoundScoring:
    """Features set up for one input."""

    def __init__(self, scoring: Scoring, forest: Forest | None, context: Any) -> None:
        self._scoring, words = scoring, () if forest is None else forest.input.words
        self._grammar = scoring.grammar if forest is None else forest.grammar
        known, self._codes = scoring.codes.of_grammar(self._grammar)
        self._arc_codes = scoring.codes.of_arcs(words, len(known))
        self._errors: list[BaseException] = []
        self._entries: dict[int, CompiledEntry | PythonEntry] = {}
        for index, (_, feature) in enumerate(scoring.terms):
            if not _is_fixed(feature) and not (forest is None and _depends_on_input(feature)):
                bound = feature if forest is None else feature.bind(forest, context)
                if isinstance(bound, Feature):
                    self._entries[index] = PythonEntry(bound, self._grammar, known, words, self._errors)
                elif bound is not None:
                    self._entries[index] = CompiledEntry(cast(CompiledFeature, bound))

    @property
    def names(self) -> list[str]:
        """The names of the features."""
        return [feature.name for _, feature in self._scoring.terms]

    def machine(self) -> Machine:
        """Return the kernel's view of the features, with working space for one thread."""
        scoring, grammar = self._scoring, self._grammar
        image, children = (
            np.empty(grammar.longest_yield(scoring.on), np.int32),
            np.zeros(grammar.max_rank + 1, np.int64),
        )
        slots = scoring.slots().copy() if self._entries else scoring.slots()
        for index, entry in self._entries.items():
            slots["function"][index], slots["tables"][index] = entry.function, entry.tables
        slots = piecewise(slots, grammar, scoring.on, scoring.stateful)
        fixed = (slots, scoring.stateful, self._codes, self._arc_codes, *grammar.interpretation(scoring.on).yields)
        return Machine(*fixed, np.zeros(1, CALL), image, children)

    def fail(self) -> NoReturn:
        """Raise what made a kernel return NOT_FINITE."""
        if self._errors:
            error = self._errors[0]
            self._errors.clear()
            raise error
        names = ", ".join(self.names)
        raise VandaError(f"a feature gave a score that is not finite (one of {names}); a stateless one cannot veto")

    def values(self, steps: Array, matches: Array) -> tuple[list[str], Array]:
        """Run the features over some derivations again, this time keeping their values apart."""
        names = self.names
        totals = np.zeros((np.count_nonzero(steps["rule"] == GOAL_RULE), len(names)))
        _replay(self.machine(), steps, matches, self._hidden(steps), np.empty(len(steps), np.int64), totals)
        if not np.isfinite(totals).all():
            self.fail()
        return names, totals

    def _hidden(self, steps: Array) -> Array:
        """Mark the steps that an ancestor's image drops."""
        scoring, hidden = self._scoring, np.zeros(len(steps), bool)
        if len(self._grammar.nonlinear(scoring.on)[0]):
            pending: list[bool] = []
            for index, (rule, rank, _) in enumerate(steps.tolist()):
                image = [~0] if rule == GOAL_RULE else self._grammar.interpretation(scoring.on).yields.row(rule)
                hidden[index] = rule != GOAL_RULE and pending.pop()
                pending += [hidden[index] or ~child not in image for child in reversed(range(rank))]
        return hidden


@inline
def place(machine: Machine, rule: int, rank: int, match: Any, at_start: bool) -> None:
    """Describe the rule application that the next steps are about."""
    call = machine.call[0]
    call.number, call.rank, call.at_start = rule, rank, at_start
    call.start, call.stop, call.words, call.first_read = match.start, match.stop, match.words, match.first_read
    call.image, call.children = address_of(machine.image), address_of(machine.children)


@inline
def step_feature(machine: Machine, feature: int, arc: int, hidden: bool) -> float:
    """Return one feature's value at the placed rule, and leave its state in `machine.call`."""
    call, slot = machine.call[0], machine.slots[feature]
    length = call.state = 0
    if not slot.function:
        return 0.0
    if call.number >= 0 and not hidden:
        first = machine.offsets[call.number]
        length = machine.offsets[call.number + 1] - first
        for position in range(length):
            symbol = machine.symbols[first + position]
            code = machine.codes[feature, max(symbol, 0)]
            if arc != NONE and symbol == ANY_WORD_ID:
                code = machine.arc_codes[feature, arc]
            machine.image[position] = symbol if symbol < 0 else code
    call.length = length
    return call_at(slot.function, slot.tables, address_of(machine.call))  # type: ignore[no-any-return]


@kernel
def _replay(machine: Machine, steps: Array, matches: Array, hidden: Array, states: Array, totals: Array) -> None:
    for feature in range(totals.shape[1]):
        depth, row = 0, len(totals) - 1
        for index in range(len(steps) - 1, -1, -1):
            step = steps[index]
            for child in range(step.rank):
                depth -= 1
                machine.children[child] = states[depth]
            place(machine, int64(step.rule), int64(step.rank), matches[step.match], False)
            if step.rule >= 0 or feature < machine.stateful:
                totals[row, feature] += step_feature(machine, feature, int64(matches[step.match].arc), hidden[index])
            states[depth] = machine.call[0].state if feature < machine.stateful else 0
            depth += 1
            row -= step.rule == GOAL_RULE
