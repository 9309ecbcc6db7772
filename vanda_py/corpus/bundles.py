"""Spells out the rules of the source sides that inputs ask for, once each, into arrays that grow at the end."""

from __future__ import annotations

from typing import Any, NamedTuple

import numpy as np

from vanda_py.core.forest import GOAL_RULE
from vanda_py.core.grammar import Grammar
from vanda_py.corpus.index import Index, find_side, unpack
from vanda_py.corpus.learned_rules import Chains, newest_occurrence
from vanda_py.corpus.occurrences import MAX_GAPS, OCCURRENCE, AlignedCorpus, rule_key, spell
from vanda_py.corpus.rule_features import COUNTS, Columns, Speller, has_room, write_rule
from vanda_py.runtime.arrays import NONE, OUT_OF_SPACE, Array, record
from vanda_py.runtime.hashing import find_slot
from vanda_py.runtime.jit import inline, kernel
from vanda_py.runtime.machine import int64
from vanda_py.runtime.sorting import sort_by

# What learned pairs add to the counts of a side.
_REMEMBERED = 16  # Only this many of its newest occurrences count,
_FADING = 0.45  # each by this part of the one after it, so that the newest outweighs all others together.
_EMPHASIS = 2.0  # The newest counts this many times the root of the side's count, plus one.

# One pair may be an accident. A rule that the newest pairs agree on, and that the corpus hardly knows, is a correction.
_HARDLY, _LONGEST_STREAK = 0.05, 4

_BUNDLE = record(key=np.uint64, first=np.int32, size=np.int32, newest=np.int32, request=np.int32)
_CANDIDATE = record(**dict.fromkeys(COUNTS, np.float64), learned=np.float64, key=np.uint64, number=np.int64)
_USED = record(rules=np.int64, bundles=np.int64, requests=np.int64)


class Sources(NamedTuple):
    """Where rules come from. Those of the index are numbered first, and then the occurrences in learned pairs."""

    indexed: Index
    corpus: AlignedCorpus
    learned: Chains


class Shelf(NamedTuple):
    """The rules that have been spelled out, after some built-in ones. Nothing that stands here ever changes."""

    columns: Columns
    heads: Array
    labels: Array
    glue: Array
    child_offsets: Array
    children: Array
    scores: Array
    listed_rules: Array
    """With `listed_scores`, the rule list. A bundle stands one place after its rules' numbers."""
    listed_scores: Array
    bundles: Array
    slots: Array
    used: Array
    phrase: int
    """The state of all rules from the corpus."""

    @staticmethod
    def allocate(capacity: int, built_in: Grammar, phrase: int) -> Shelf:
        """Return a shelf that has only the built-in rules, each a bundle of its own."""
        count, columns = len(built_in), Columns.allocate(capacity, surely=False)
        heads, labels, listed = (np.empty(capacity + 1, np.int32) for _ in range(3))
        child_offsets, children = np.zeros(capacity + 1, np.int64), np.empty(MAX_GAPS * capacity, np.int32)
        glue, scores, listed_scores = np.zeros(capacity, bool), np.empty(capacity), np.zeros(capacity + 1)
        yields = [array for each in built_in.interpretations.values() for array in each.yields]
        given = [*yields, *built_in.links, *built_in.features, *built_in.children, built_in.heads, built_in.labels]
        for array, values in zip([*columns, child_offsets, children, heads, labels], given, strict=True):
            array[: len(values)] = values
        glue[:count], scores[:count], listed_scores[1 : count + 1] = built_in.glue, built_in.scores, built_in.scores
        listed[: count + 1] = np.arange(GOAL_RULE, count)
        bundles, slots = np.empty(capacity, _BUNDLE), np.full(2 * capacity, NONE, np.int32)
        rules = heads, labels, glue, child_offsets, children, scores, listed, listed_scores
        return Shelf(columns, *rules, bundles, slots, np.array([(count, 0, 0)], _USED), phrase)


class Work(NamedTuple):
    """The rules of one side while they are put together."""

    speller: Speller
    weights: Array
    occurrences: Array
    candidates: Array
    losses: Array

    @staticmethod
    def allocate(speller: Speller, weights: Array, most_rules: int) -> Work:
        """`most_rules` is the largest number of indexed rules for one side."""
        size = most_rules + _REMEMBERED
        return Work(speller, weights, np.empty(size, OCCURRENCE), np.empty(size, _CANDIDATE), np.empty(size))


@inline
def _has_key(bundle: int, wanted: tuple[Array, Any]) -> bool:
    bundles, key = wanted
    return bool(bundles[bundle].key == key)


@kernel
def fetch_bundles(keys: Array, sources: Sources, shelf: Shelf, work: Work, runs: Array, count: int) -> int:
    """Add to the first `count` runs of the rule list one for each side that has rules. Return their number."""
    used = shelf.used[0]
    used.requests += 1
    for key in keys:
        slot = find_slot(shelf.slots, int64(key), _has_key, (shelf.bundles, key))
        newest = newest_occurrence(sources.learned, key)
        if shelf.slots[slot] == NONE or shelf.bundles[shelf.slots[slot]].newest != newest:
            if used.bundles == len(shelf.bundles) or not has_room(shelf.columns, used.rules, len(work.candidates)):
                return OUT_OF_SPACE
            size = _add_learned(sources, newest, work, _list_indexed(sources, key, work))
            new = shelf.bundles[used.bundles]
            new.key, new.first, new.size, new.newest, new.request = key, used.rules + 1, size, newest, 0
            _write_bundle(sources, work, size, shelf)
            shelf.slots[slot], used.bundles, used.rules = used.bundles, used.bundles + 1, used.rules + size
        bundle = shelf.bundles[shelf.slots[slot]]
        if bundle.size and bundle.request != np.int32(used.requests):
            runs[0, count], runs[1, count], bundle.request = bundle.first, bundle.size, used.requests
            count += 1
    return count


@inline
def _list_indexed(sources: Sources, key: Any, work: Work) -> int:
    """Make the indexed rules of a side the candidates, and return their number."""
    first, stop = find_side(sources.indexed, sources.corpus, key, work.occurrences, work.speller.spelling)
    for place in range(stop - first):
        counts, own = unpack(sources.indexed, first + place, work.occurrences, place), work.candidates[place]
        own.count, own.source_count, own.source_rules = counts.count, counts.source_count, counts.source_rules
        own.target_count, own.target_rules = counts.target_count, counts.target_rules
        own.learned, own.number = 0.0, first + place
    return stop - first


@inline
def _add_learned(sources: Sources, occurrence: int, work: Work, indexed: int) -> int:
    """Count the newest learned occurrences of a side in, and return the number of candidates."""
    if occurrence == NONE:
        return indexed
    candidates, spelling, learned = work.candidates, work.speller.spelling, sources.learned
    for place in range(indexed):
        source_length, target_length, _ = spell(sources.corpus, work.occurrences[place], spelling)
        candidates[place].key = rule_key(spelling, source_length, target_length)
    size, weight = indexed, 1.0
    newest, streak, agrees, is_older = learned.links[occurrence].rule, 0, True, True
    for _ in range(_REMEMBERED):
        place, link = 0, learned.links[occurrence]
        while place < size and candidates[place].key != link.rule:
            place += 1
        own = candidates[place]
        if place == size:
            own.count, own.target_count, own.target_rules, own.learned, own.key = 0.0, 0.0, 1.0, 0.0, link.rule
            size += 1
        if own.learned == 0:
            own.number, work.occurrences[place] = (
                len(sources.indexed.entries) + occurrence,
                learned.occurrences[occurrence],
            )
        own.learned += weight
        agrees = agrees and link.rule == newest
        streak += agrees and is_older
        if link.earlier == NONE:
            break
        is_older = learned.occurrences[link.earlier].pair != learned.occurrences[occurrence].pair
        occurrence, weight = link.earlier, weight * _FADING if is_older else weight
    _add_to_counts(candidates, indexed, size, newest, min(streak, _LONGEST_STREAK))
    return size


@inline
def _add_to_counts(candidates: Array, indexed: int, size: int, newest: Any, streak: int) -> None:
    """Turn each candidate's `learned` from its part of the counts into the strength of a correction."""
    count, rules = (candidates[0].source_count, candidates[0].source_rules) if indexed else (0.0, 0.0)
    emphasis, few = _EMPHASIS * np.sqrt(count + 1), _HARDLY * count
    for own in candidates[:size]:
        added = max(emphasis * own.learned, 1.0) if own.learned else 0.0
        own.learned = (streak - 1.0) ** 2 if own.key == newest and own.count < few else 0.0
        own.count, own.target_count = own.count + added, own.target_count + added
        count += added
    for own in candidates[:size]:
        own.source_count, own.source_rules = count, rules + size - indexed


@inline
def _write_bundle(sources: Sources, work: Work, size: int, shelf: Shelf) -> None:
    first, columns = shelf.used[0].rules, shelf.columns
    for place in range(size):
        rule, own, occurrence = first + place, work.candidates[place], work.occurrences[place]
        corpus = sources.corpus if own.number < len(sources.indexed.entries) else sources.learned.corpus
        write_rule(corpus, occurrence, own, own.learned, work.speller, columns, rule)
        shelf.heads[rule], shelf.labels[rule] = shelf.phrase, ~own.number
        shelf.child_offsets[rule + 1] = shelf.child_offsets[rule] + occurrence.rank
        for child in range(shelf.child_offsets[rule], shelf.child_offsets[rule + 1]):
            shelf.children[child] = shelf.phrase
        score = 0.0
        for feature in columns.features[columns.feature_offsets[rule] : columns.feature_offsets[rule + 1]]:
            score += work.weights[feature.name] * feature.value
        shelf.scores[rule], work.losses[place], shelf.listed_rules[rule + 1] = score, -score, place
    sort_by(shelf.listed_rules, first + 1, first + 1 + size, work.losses)
    for position in range(first + 1, first + 1 + size):
        shelf.listed_rules[position] += first
        shelf.listed_scores[position] = shelf.scores[shelf.listed_rules[position]]
