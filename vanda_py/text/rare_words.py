"""Other readings of rare words: as compounds (Koehn and Knight 2003), and as forms of known words.

Everything comes from word counts, the linking elements of compounds and the endings included, so it serves any
language. A name looks like such a word too, so a reading needs evidence, and a word without any is copied.
"""

from __future__ import annotations

import bisect
import math
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import takewhile

from vanda_py.text.steps import Step
from vanda_py.text.tokens import Reading, Sentence, Token

SPLIT, VARIANT, RARITY, DISTANCE = FEATURES = ("Split", "Variant", "ReadingRarity", "VariantDistance")

_RARE = 5  # A word seen less often gets other readings.
_SHORTEST_PART, _MOST_PARTS, _LONGEST_WORD = 3, 3, 60
_SHORTEST_STEM, _LONGEST_ENDING = 4, 3
_READINGS = 2  # Of each kind.
_LEAST_STEMS, _LEAST_STEM_SHARE = 2, 0.04  # That have both of two endings, for these to be forms of one word.
_USUAL_LAST_LETTER = 0.1  # The share of the words that end in it.
_LONG = 7  # Letters that two words hardly share by chance.
_CACHED_WORDS = 1 << 16


def is_name(token: Token) -> bool:
    """Say whether a word has a capital that its place does not explain."""
    word = token.word
    return not word.isupper() and word != word.lower() and not (token.capital_by_place and word.istitle())


@dataclass(frozen=True)
class RareWords(Step, kind="rare words"):
    """What a corpus says about words that it has rarely or never seen."""

    counts: Mapping[str, int]
    linkers: Sequence[str]
    """What may stand between two parts, such as "", "s" and "-"."""
    names: Sequence[str] = ()
    """The rare words that translators copied."""

    feature_names = FEATURES

    @staticmethod
    def learn(counts: Mapping[str, int], names: Iterable[str] = ()) -> RareWords:
        """Learn from the count of each word. A linker must explain a fiftieth of the evident compounds."""
        common = {word.lower() for word, count in counts.items() if count >= _RARE and len(word) > _SHORTEST_PART}
        linkers: Counter[str] = Counter()
        for word in (word.lower() for word in counts if len(word) <= _LONGEST_WORD):
            cuts = [cut for cut in range(len(word)) if word[:cut] in common]
            found = [word[cut : cut + gap] for gap in range(3) for cut in cuts if word[cut + gap :] in common]
            linkers.update(found[:1])
        frequent = {linker for linker, count in linkers.items() if count >= max(3, linkers.total() / 50)}
        return RareWords(dict(counts), sorted(frequent | {"", "-"}), sorted(n for n in names if counts[n] < _RARE))

    def prepare(self, sentence: Sentence) -> None:
        for place, token in enumerate(sentence.tokens):
            if self.counts.get(token.word, 0) < _RARE and token.kind == "word":
                readings = self.readings(token.word)
                if place and is_name(token):
                    readings = [each for each in readings if _keeps_capital(token.word, each.words)]
                token.readings = [*token.readings, *readings]

    def prepare_pair(self, source: Sentence, target: Sentence) -> None:
        copied = set(target.words)
        source.tokens = [
            token if part == token.word else replace(token, word=part)
            for token in source.tokens
            for part in ((token.word,) if token.word in copied else self.split(token.word))
        ]

    def split(self, word: str) -> tuple[str, ...]:
        """Return the one reading of a word that training uses."""
        return next(iter(self._splits(word) if self._is_candidate(word) else ()), (word,))

    def readings(self, word: str) -> list[Reading]:
        """Return the other ways to read a word, with their features."""
        if not self._is_candidate(word):
            return []
        if (known := self._cache.get(word)) is not None:
            return known
        splits = [
            Reading(parts, {SPLIT: len(parts) - 1.0, RARITY: self._rarity(parts)})
            for parts in self._splits(word)[:_READINGS]
        ]
        variants = [
            Reading((form,), {VARIANT: 1.0, DISTANCE: float(distance), RARITY: self._rarity([form])})
            for distance, form in self._variants(word)[:_READINGS]
        ]
        if len(self._cache) < _CACHED_WORDS:
            self._cache[word] = [*splits, *variants]
        return [*splits, *variants]

    @cached_property
    def _cache(self) -> dict[str, list[Reading]]:
        return {}

    @cached_property
    def _names(self) -> frozenset[str]:
        return frozenset(self.names)

    @cached_property
    def _forms(self) -> dict[str, str]:
        """The commonest way to write each word that is given in lower case."""
        return {word.lower(): word for word in sorted(self.counts, key=self.counts.__getitem__)}

    @cached_property
    def _sorted(self) -> list[str]:
        return sorted(self._forms)

    @cached_property
    def _backwards(self) -> list[str]:
        return sorted(word[::-1] for word in self._forms)

    def _ending_in(self, ending: str) -> list[str]:
        return [word[::-1] for word in _starting_with(self._backwards, ending[::-1])]

    def _is_candidate(self, word: str) -> bool:
        is_rare = self.counts.get(word, 0) < _RARE and len(word) <= _LONGEST_WORD and word not in self._names
        is_shortcut = "+" in word and not word[1:].islower()  # Such as Ctrl+S, where + is no letter.
        return is_rare and not is_shortcut and not any(each.isdigit() or each in "_./@&~" for each in word)

    def _rarity(self, parts: Sequence[str]) -> float:
        return -sum(math.log10(self.counts[part]) for part in parts) / len(parts)

    def _segmentations(self, word: str, most: int) -> Iterator[tuple[str, ...]]:
        forms = self._forms
        if most < _MOST_PARTS and word in forms:
            yield (forms[word],)
        for cut in range(_SHORTEST_PART, len(word) - _SHORTEST_PART + 1 if most > 1 else 0):
            if word[:cut] in forms:
                for linker in self.linkers:
                    if word.startswith(linker, cut) and len(word) - cut - len(linker) >= _SHORTEST_PART:
                        rests = self._segmentations(word[cut + len(linker) :], most - 1)
                        yield from ((forms[word[:cut]], *rest) for rest in rests)

    def _splits(self, word: str) -> list[tuple[str, ...]]:
        """The splits whose parts are commoner than the word, those with few and common parts first."""
        own = -math.log10(max(1, self.counts.get(word, 0)))
        splits = [
            parts
            for parts in dict.fromkeys(self._segmentations(word.lower(), _MOST_PARTS))
            if self._rarity(parts) < own and ("-" in word or self._is_compound(word, parts))
        ]
        return sorted(splits, key=lambda parts: len(parts) + self._rarity(parts))

    def _is_compound(self, word: str, parts: Sequence[str]) -> bool:
        """A compound has the case of its last part. A part that is short or rare must also build other words."""
        if not word.isupper() and word != word.lower() and not (word.istitle() and parts[-1].istitle()):
            return False
        doubtful = (part for part in parts if len(part) < (_LONG if self.counts[part] < 2 else _SHORTEST_STEM))
        return all(self._builds_words(part.lower(), part is parts[-1], word.lower()) for part in doubtful)

    def _builds_words(self, part: str, is_last: bool, other_than: str) -> bool:
        if is_last:
            rests = (word[: -len(part)] for word in self._ending_in(part) if word != other_than)
        else:
            rests = (word[len(part) :] for word in _starting_with(self._sorted, part) if word != other_than)
        return any(len(rest) >= _SHORTEST_STEM and rest in self._forms for rest in rests)

    def _variants(self, word: str) -> list[tuple[int, str]]:
        """Commoner words that differ only in case or in their ending, with the number of letters that differ."""
        lower, variants = word.lower(), []
        for other in _starting_with(self._sorted, lower[: max(_SHORTEST_STEM, len(lower) - _LONGEST_ENDING)]):
            if len(other) > len(lower) + _LONGEST_ENDING or self.counts[self._forms[other]] <= self.counts.get(word, 0):
                continue
            shared = sum(takewhile(bool, map(str.__eq__, lower, other)))
            if other == lower or self._is_form(self._forms[other], shared, lower[shared:]):
                variants.append((len(lower) + len(other) - 2 * shared, self._forms[other]))
        return sorted(variants, key=lambda variant: variant[0] + self._rarity(variant[1:]))

    def _is_form(self, known: str, shared: int, ending: str) -> bool:
        """Say whether a known word with another ending after its first letters is a form of that word."""
        own_ending = known.lower()[shared:]
        if shared < _SHORTEST_STEM or len(own_ending) > _LONGEST_ENDING or known in self._names:
            return False
        if self.counts[known] == 1 and self._is_typo(known.lower()):
            return False
        if shared >= _LONG:
            return True
        if self._alternate(*sorted((ending, own_ending))):
            # A longer ending may also make a new word, or a name, of one that never changes.
            return len(ending) < 2 or bool(own_ending) or self._inflects(known.lower())
        is_one_letter_more = shared > _SHORTEST_STEM and len(ending) == 1 and not own_ending
        return is_one_letter_more and self._last_letters[ending] >= _USUAL_LAST_LETTER * len(self._forms)

    def _inflects(self, stem: str) -> bool:
        return any(0 < len(word) - len(stem) <= _LONGEST_ENDING for word in _starting_with(self._sorted, stem))

    def _is_typo(self, word: str) -> bool:
        """Say whether one slip before a word's ending makes a common word of it."""
        for cut in range(len(word) - 2):
            start, rest = word[:cut], word[cut:]
            slips = [start + rest[1:], start + rest[1] + rest[0] + rest[2:]]
            slips += [start + letter + rest[skipped:] for letter in self._letters for skipped in (0, 1)]
            if any(self.counts[self._forms[slip]] > 1 for slip in self._forms.keys() & slips):
                return True
        return False

    @cached_property
    def _letters(self) -> list[str]:
        return [letter for letter, _ in Counter("".join(self._forms)).most_common(40)]

    @cached_property
    def _last_letters(self) -> Counter[str]:
        return Counter(word[-1] for word in self._forms)

    @cached_property
    def _alternations(self) -> dict[tuple[str, str], bool]:
        return {}

    def _alternate(self, first: str, second: str) -> bool:
        """Say whether the corpus has many stems with both endings. Only the first may be empty."""
        if (first, second) not in self._alternations:
            if first and len(rarer := self._ending_in(first)) < len(self._ending_in(second)):
                stems, other = [word[: -len(first)] for word in rarer], second
            else:
                stems, other = [word[: -len(second)] for word in self._ending_in(second)], first
            both = sum(len(stem) >= _SHORTEST_STEM and stem + other in self._forms for stem in stems)
            self._alternations[first, second] = both >= max(_LEAST_STEMS, _LEAST_STEM_SHARE * len(stems))
        return self._alternations[first, second]


def _keeps_capital(word: str, parts: Sequence[str]) -> bool:
    """A word with a capital of its own is no form of one without, unless they differ in nothing else."""
    return not parts[-1].islower() or word.lower() == "-".join(parts).lower()


def _starting_with(words: list[str], prefix: str) -> list[str]:
    first = bisect.bisect_left(words, prefix)
    return words[first : bisect.bisect_left(words, prefix + "\U0010ffff", first)]
