"""The rules of a corpus as a grammar that spells out only those that its inputs use.

Lopez (2007) extracts rules from a suffix array while decoding. Here they are counted once, in training, and kept as
places in the corpus, so their features are exact and a lookup costs a small part of the search.
"""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import replace
from functools import partial
from typing import Any, Self

import numpy as np

from vanda_py.algebras.strings import WideStringAlgebra
from vanda_py.core.automaton import StringAutomaton
from vanda_py.core.forest import RuleList
from vanda_py.core.grammar import Found, Grammar
from vanda_py.core.parts import Part
from vanda_py.core.vocabulary import Vocabulary
from vanda_py.core.weights import weight_of
from vanda_py.corpus.bundles import Shelf, Sources, Work, fetch_bundles
from vanda_py.corpus.index import Index, list_sides, unpack
from vanda_py.corpus.learned_rules import LearnedRules
from vanda_py.corpus.matching import matching_sides
from vanda_py.corpus.memory import Memory, Origin
from vanda_py.corpus.occurrences import MAX_GAPS, MAX_SOURCE_SYMBOLS, MAX_SPAN, OCCURRENCE, Spelling
from vanda_py.corpus.rule_features import DEFAULT_WEIGHTS, LEARNED, Speller
from vanda_py.errors import GrammarError
from vanda_py.formats.tables.dialects import CDEC
from vanda_py.formats.tables.glue import PHRASE, SOURCE, TARGET, glue_rules, pass_through_rule
from vanda_py.grammar.flat import FlatInterpretation
from vanda_py.runtime.arrays import NONE, OUT_OF_SPACE, Array, Ragged
from vanda_py.runtime.memo import Memo

_SHELF_RULES = 1 << 18
"""A full shelf, which takes about 60 MB, makes way for an empty one."""


class CorpusRules(Part, kind="corpus rules"):
    """An index of the rules in a model's corpus. `grammar` makes a grammar of them, with glue and pass-through."""

    def __init__(
        self, memory: Memory, index: Index, most_rules: int, smooth: bool, glue: bool = True, pass_through: bool = True
    ) -> None:
        self.memory, self.index, self.most_rules, self.smooth = memory, index, most_rules, smooth
        self.glue, self.pass_through = glue, pass_through

    @classmethod
    def from_data(cls, data: Mapping[str, Any]) -> Self:
        return cls(**{**data, "index": Index(*data["index"])})

    def grammar(self, weights: Mapping[str, float]) -> Grammar:
        """Return the grammar under some weights."""
        return _Lookup(self, weights).whole()

    def with_built_in(self, glue: bool, pass_through: bool) -> CorpusRules:
        """Return the same rules without the built-in ones that are not wanted."""
        built_in = self.glue and glue, self.pass_through and pass_through
        return CorpusRules(self.memory, self.index, self.most_rules, self.smooth, *built_in)

    def origin(self, number: int) -> Origin:
        """Return the pair in which the rule with the label `r<number>` was seen."""
        if number > len(self.index.entries):
            occurrences = self.memory.lessons.rules.chains.occurrences
            return self.memory.learned_origin(int(occurrences[number - 1 - len(self.index.entries)]["pair"]))
        occurrence = np.empty(1, OCCURRENCE)
        unpack(self.index, number - 1, occurrence, 0)
        return self.memory.trained_origin(int(occurrence[0]["pair"]))


class _Shelved:
    """A shelf, with the one rule list under which the output product remembers its ranking."""

    def __init__(self, capacity: int, built_in: Grammar, learned: LearnedRules) -> None:
        self.capacity, self.learned = capacity, learned
        self.shelf = Shelf.allocate(capacity, built_in, built_in.states.ids[PHRASE])
        self.rule_list = RuleList(self.shelf.listed_rules, self.shelf.listed_scores)


class _Lookup:
    """The rules under one set of weights."""

    def __init__(self, part: CorpusRules, weights: Mapping[str, float]) -> None:
        self.part, self._memo = part, Memo()
        self._shelved: _Shelved | None = None
        empty = Grammar.from_rules(dict.fromkeys((SOURCE, TARGET), WideStringAlgebra()), [], [CDEC.goal], weights)
        empty = replace(
            empty, states=Vocabulary([CDEC.goal, PHRASE]), feature_names=Vocabulary([*DEFAULT_WEIGHTS, LEARNED])
        )
        self._built_in = empty.extended(
            [*glue_rules(CDEC, {}) * part.glue, *[pass_through_rule(CDEC)] * part.pass_through]
        )
        # All the grammars that are made from the built-in one share what it knows about its rules.
        for on, longest in ((SOURCE, MAX_SOURCE_SYMBOLS), (TARGET, MAX_SPAN)):
            self._built_in.longest_yield(on, longest)
            self._built_in.nonlinear(on)
        vector = np.array([weight_of(weights, name) for name in self._built_in.feature_names.names], np.float64)
        if not np.isfinite(np.abs(vector).sum() * 1e4):
            raise GrammarError("the weights are so large that the scores of rules overflow")
        self._work = Work.allocate(Speller.allocate(part.memory.lexicon, part.smooth), vector, part.most_rules)

    def __reduce__(self) -> tuple[Any, ...]:
        return _Lookup, (self.part, self._built_in.weights)

    def grammar(self, weights: Mapping[str, float]) -> Grammar:
        return self.part.grammar(weights)

    def whole(self) -> Grammar:
        """Return the grammar of all the rules, which are spelled out if anything but parsing needs them."""
        sides = zip((SOURCE, TARGET), self.part.memory.words, strict=True)
        interpretations = {on: FlatInterpretation(words, partial(self._all_yields, on)) for on, words in sides}
        return Grammar.lazy(self._built_in, self._all, self, interpretations=interpretations, max_rank=MAX_GAPS)

    def _all(self, column: str) -> Any:
        return getattr(self._memo.get("all", self._spell_all), column)

    def _all_yields(self, on: str) -> Ragged:
        return self._all("interpretations")[on].yields  # type: ignore[no-any-return]

    def _spell_all(self) -> Grammar:
        index, memory = self.part.index, self.part.memory
        keys = np.empty(len(index.entries), np.uint64)
        keys = keys[: list_sides(index, memory.corpus, np.empty(1, OCCURRENCE), Spelling.allocate(), keys)]
        with memory.current() as lessons:
            keys = np.append(keys, lessons.rules.chains.links["source"])
            capacity = len(index.entries) + len(lessons.rules.chains.links) + _SHELF_RULES
            return self._fetch(keys, _Shelved(capacity, self._built_in, lessons.rules))[1].grammar

    def find(self, input: StringAutomaton, max_span: int | None) -> Found:
        memory = self.part.memory
        memory.refresh()
        learned, known = memory.lessons.rules, memory.words[0].ids
        words = np.array([known.get(word, NONE) for word in input.words], np.int32)
        keys = matching_sides(self.part.index, learned.bitmap, input, words, max_span)
        with memory.lock:
            if self._shelved is None or self._shelved.learned is not learned:
                self._shelved = _Shelved(_SHELF_RULES, self._built_in, learned)
            self._shelved, found = self._fetch(keys, self._shelved)
        return found

    def _fetch(self, keys: Array, shelved: _Shelved) -> tuple[_Shelved, Found]:
        """Return the shelf that has the rules of some sides, which may be a new one, and those rules."""
        built_in, capacity = len(self._built_in), _SHELF_RULES
        runs = np.ones((2, built_in + len(keys)), np.int32)
        runs[0, :built_in] = range(1, built_in + 1)
        sources = Sources(self.part.index, self.part.memory.corpus, shelved.learned.chains)
        while (count := fetch_bundles(keys, sources, shelved.shelf, self._work, runs, built_in)) == OUT_OF_SPACE:
            if shelved.shelf.used[0]["requests"] == 1:
                capacity = 4 * shelved.capacity
            shelved = _Shelved(capacity, self._built_in, shelved.learned)
        return shelved, Found(self._so_far(shelved.shelf), shelved.rule_list, runs[0, :count], runs[1, :count])

    def _so_far(self, shelf: Shelf) -> Grammar:
        """Return the grammar of the rules that a shelf has now."""
        count = int(shelf.used[0]["rules"])
        sources, targets, links, features = shelf.columns.rows(count)
        source_words, target_words = self.part.memory.words
        return Grammar.lazy(
            self._built_in,
            self._all,
            self,
            heads=shelf.heads[:count],
            labels=shelf.labels[:count],
            glue=shelf.glue[:count],
            children=Ragged(shelf.child_offsets[: count + 1], shelf.children[: shelf.child_offsets[count]]),
            links=links,
            features=features,
            interpretations={
                SOURCE: FlatInterpretation(source_words, sources),
                TARGET: FlatInterpretation(target_words, targets),
            },
            max_rank=MAX_GAPS,
        )
