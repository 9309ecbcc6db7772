"""The rules of a corpus as a grammar that spells out only those that its inputs use.

Lopez (2007) extracts rules from a suffix array while decoding. Here they are counted once, in training, and kept as
places in the corpus, so their features are exact and a lookup costs a small part of the search.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import partial
from itertools import islice
from typing import Any, Self

import numpy as np

from vanda_py.algebras.strings import WideStringAlgebra
from vanda_py.core.automaton import StringAutomaton
from vanda_py.core.derivation import Derivation
from vanda_py.core.forest import RuleList
from vanda_py.core.grammar import COLUMNS, Found, Grammar, Rule
from vanda_py.core.parts import Part
from vanda_py.core.vocabulary import Vocabulary
from vanda_py.core.weights import weight_of
from vanda_py.corpus.bundles import Shelf, Sources, Work, fetch_bundles
from vanda_py.corpus.exact_matches import MATCH_LABEL, match_of
from vanda_py.corpus.further_rules import LONGEST_IMAGE, FurtherRules
from vanda_py.corpus.index import Index, list_sides, write_occurrence
from vanda_py.corpus.learned_rules import LearnedRules
from vanda_py.corpus.matching import matching_sides
from vanda_py.corpus.memory import Memory, Origin
from vanda_py.corpus.occurrences import MAX_GAPS, MAX_SOURCE_SYMBOLS, OCCURRENCE, AlignedCorpus, Spelling
from vanda_py.corpus.origins import pairs_with_rule
from vanda_py.corpus.rule_features import DEFAULT_WEIGHTS, LEARNED, Speller
from vanda_py.errors import GrammarError
from vanda_py.formats.tables.dialects import CDEC
from vanda_py.formats.tables.glue import PHRASE, SOURCE, TARGET, glue_rules, pass_through_rule
from vanda_py.grammar.flat import FlatInterpretation
from vanda_py.runtime.arrays import NONE, OUT_OF_SPACE, Array, Ragged
from vanda_py.runtime.memo import Memo

_SHELF_RULES = 1 << 19
"""A full shelf, which takes about 120 MB, makes way for an empty one."""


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

    def origins(self, derivation: Derivation, most: int = 1) -> list[list[Origin]]:
        """Return for each rule of a derivation, in preorder, up to `most` of the pairs that it came from.

        The first pair is known at once. Finding more takes a pass over the corpus.
        """
        grammar, match, found = derivation.origin.grammar, match_of(derivation.origin.input), list[list[Origin]]()
        for rule in derivation.steps["rule"][1:].tolist():
            if grammar.labels[rule] < 0:
                found.append(list(islice(self._origins(~int(grammar.labels[rule])), most)))
            elif not grammar.binarization or grammar.binarization.origins[rule] != NONE:
                found.append([match.origin] if match and grammar.label(rule) == MATCH_LABEL else [])
        return found

    def _origins(self, number: int) -> Iterator[Origin]:
        memory, lessons, occurrence = self.memory, self.memory.lessons, np.empty(1, OCCURRENCE)
        trained: tuple[AlignedCorpus, Callable[[int], Origin]] = memory.corpus, memory.trained_origin
        learned = lessons.rules.chains.corpus, lessons.linked.__getitem__
        if number < len(self.index.entries):
            write_occurrence(self.index, number, occurrence)
            home, origin_of = trained
        else:
            # It is gone if pairs were unlearned since.
            occurrence = lessons.rules.chains.occurrences[number - len(self.index.entries) :][:1]
            home, origin_of = learned
        for first in map(origin_of, occurrence["pair"].tolist()):
            yield first
            for corpus, other_of in (learned, trained):
                yield from (each for each in map(other_of, pairs_with_rule(corpus, home, occurrence)) if each != first)

    def describe(self, derivation: Derivation, on: str, context: Any) -> dict[str, Any]:
        """Return `corpus_lines`: for each rule a line that it came from, or None."""
        lines = [{"line": own[0].line, "learned": own[0].learned} if own else None for own in self.origins(derivation)]
        return {"corpus_lines": lines}


class _Shelved:
    """A shelf, with the one rule list under which the output product remembers its ranking."""

    def __init__(self, capacity: int, built_in: Grammar, learned: LearnedRules, memory: Memory) -> None:
        self.capacity, self.learned = capacity, learned
        self.shelf = Shelf.allocate(capacity, built_in, built_in.states.ids[PHRASE])
        self.rule_list = RuleList(self.shelf.listed_rules, self.shelf.listed_scores)
        self.further = FurtherRules(self.shelf, built_in, memory.words)


class _Answered:
    """Stands in for a lookup while one input is parsed, whose rules it has already found."""

    def __init__(self, lookup: _Lookup, found: Found) -> None:
        self.part, self.grammar, self.with_rules, self._found = lookup.part, lookup.grammar, lookup.with_rules, found

    def find(self, input: StringAutomaton, max_span: int | None) -> Found:
        return self._found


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
        for on, longest in ((SOURCE, MAX_SOURCE_SYMBOLS), (TARGET, LONGEST_IMAGE)):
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
            return self._fetch(keys, _Shelved(capacity, self._built_in, lessons.rules, memory))[1].grammar

    def find(self, input: StringAutomaton, max_span: int | None) -> Found:
        memory = self.part.memory
        memory.refresh()
        learned, known = memory.lessons.rules, memory.words[0].ids
        words = np.array([known.get(word, NONE) for word in input.words], np.int32)
        keys = matching_sides(self.part.index, learned.bitmap, input, words, max_span)
        with memory.lock:
            if self._shelved is None or self._shelved.learned is not learned:
                self._shelved = _Shelved(_SHELF_RULES, self._built_in, learned, memory)
            self._shelved, found = self._fetch(keys, self._shelved)
        return found

    def with_rules(self, input: StringAutomaton, max_span: int | None, rules: Sequence[Rule]) -> Grammar | None:
        with self.part.memory.lock:
            found, shelved = self.find(input, max_span), self._shelved
            if not shelved or not (runs := shelved.further.among(found.firsts, found.sizes, rules)):
                return None
            found = Found(self._so_far(shelved), found.rule_list, *runs)
        columns = {name: getattr(found.grammar, name) for name in COLUMNS}
        return Grammar.lazy(found.grammar, self._all, _Answered(self, found), **columns)

    def _fetch(self, keys: Array, shelved: _Shelved) -> tuple[_Shelved, Found]:
        """Return the shelf that has the rules of some sides, which may be a new one, and those rules."""
        built_in, capacity = len(self._built_in), _SHELF_RULES
        runs = np.ones((2, built_in + len(keys)), np.int32)
        runs[0, :built_in] = range(1, built_in + 1)
        sources = Sources(self.part.index, self.part.memory.corpus, shelved.learned.chains)
        while (count := fetch_bundles(keys, sources, shelved.shelf, self._work, runs, built_in)) == OUT_OF_SPACE:
            if shelved.shelf.used[0]["requests"] == 1:
                capacity = 4 * shelved.capacity
            shelved = _Shelved(capacity, self._built_in, shelved.learned, self.part.memory)
        return shelved, Found(self._so_far(shelved), shelved.rule_list, runs[0, :count], runs[1, :count])

    def _so_far(self, shelved: _Shelved) -> Grammar:
        """Return the grammar of the rules that a shelf has now."""
        shelf, further = shelved.shelf, shelved.further
        count = int(shelf.used[0]["rules"])
        sources, targets, links, features = shelf.columns.rows(count)
        source_words, target_words = self.part.memory.words
        return Grammar.lazy(
            self._built_in,
            self._all,
            self,
            heads=shelf.heads[:count],
            label_names=further.label_names,
            feature_names=further.feature_names,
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
