"""Terms, and the translations that they must get."""

from __future__ import annotations

import os
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import pairwise
from typing import Any, NamedTuple

from vanda_py.constraints.protocol import Constraint, Request, require_strings
from vanda_py.constraints.term_product import Demand
from vanda_py.constraints.terms import FEATURE, Occurrence, Terms, text_of
from vanda_py.constraints.units import units, units_of_token
from vanda_py.core.automaton import StringAutomaton
from vanda_py.core.derivation import Derivation
from vanda_py.core.vocabulary import tokenize
from vanda_py.errors import VandaError
from vanda_py.formats.files import PathLike
from vanda_py.formats.glossaries import read_entries
from vanda_py.text.lattice import automaton_of
from vanda_py.text.tokens import BLANK, MASK_CLOSE, MASK_OPEN, Sentence, Token

Forms = str | Iterable[str | None] | None
Entries = Mapping[str, Forms] | Iterable[tuple[str, Forms]]

_Place = tuple[int, int]
"""A token, and a character in its text."""

_MASK = re.compile(f"{MASK_OPEN}[^{MASK_CLOSE}]*{MASK_CLOSE}")


class _Match(NamedTuple):
    start: _Place
    stop: _Place
    length: int
    forms: Sequence[str | None]


class Glossary(Constraint, kind="glossary"):
    """Wherever a term occurs, whatever its case, the output has one of the translations that are listed for it.

    An entry has one form or a list of them, and None keeps the term as it is. Of terms that overlap, the longest
    wins. Of two glossaries that have a term, the later one does.
    """

    feature_names = (FEATURE,)

    def __init__(self, entries: Entries) -> None:
        self.entries: dict[str, list[str | None]] = {}
        self._forms: dict[tuple[str, ...], list[str | None]] = {}
        self._lengths: dict[str, set[int]] = {}
        if isinstance(entries, str | os.PathLike):
            raise VandaError("a glossary is made of entries; read_glossary reads those of a file")
        for term, given in entries.items() if isinstance(entries, Mapping) else entries:
            forms = [given] if given is None or isinstance(given, str) else list(given)
            if not (keys := tuple(unit.key for unit in units(term))):
                raise VandaError("a term of the glossary is empty")
            if not forms or not all(form is None or units(form) for form in forms):
                raise VandaError(f"the glossary has an empty translation of {term!r}; None keeps a term as it is")
            forms = [form and " ".join(tokenize(" ".join(form.splitlines()))) for form in forms]
            self.entries[term] = list(dict.fromkeys([*self.entries.get(term, ()), *forms]))
            self._forms[keys] = list(dict.fromkeys([*self._forms.get(keys, ()), *forms]))
            self._lengths.setdefault(keys[0], set()).add(len(keys))

    @staticmethod
    def of(entries: Glossary | Entries) -> Glossary:
        """Return a glossary as it is, and that of any other entries."""
        return entries if isinstance(entries, Glossary) else Glossary(entries)

    def constrain(self, request: Request) -> Request:
        """Find the terms of an input, together with those of earlier glossaries."""
        for on in (request.source, request.target):
            require_strings(request.grammar, on, "a glossary")
        earlier = next((each for each in request.requirements if isinstance(each, Terms)), None)
        others = tuple(each for each in request.requirements if each is not earlier)
        plain, glossaries = (earlier.request, [self, *earlier.glossaries]) if earlier else (request, [self])
        input = StringAutomaton.of(plain.input)
        if not input.sentences and input.features is not None:
            raise VandaError("a glossary needs a sentence as its input, not a lattice")
        sentences = input.sentences or [Sentence.of(input.words)]
        found = [_longest(match for each in glossaries for match in each._matches(own)) for own in sentences]
        if not any(found):
            return request
        changed, occurrences, offset = [], [], 0
        for sentence, matches in zip(sentences, found, strict=True):
            sentence, ranges = _set_apart(sentence, matches, request.max_span)
            for (start, stop), match in zip(ranges, matches, strict=True):
                occurrences.append(_occurrence(sentence.tokens[start:stop], offset + start, match.forms, request))
            changed.append(sentence)
            offset += len(sentence.tokens)
        terms = Terms(occurrences, plain, glossaries)
        return request._replace(input=automaton_of(changed), requirements=(terms, *others))

    def _matches(self, sentence: Sentence) -> Iterator[_Match]:
        """A term begins and ends with a token, or anywhere in a script without blanks."""
        tokens = sentence.tokens
        places = [(place, unit) for place, token in enumerate(tokens) for unit in units_of_token(token.text)]
        keys = tuple([unit.key for _, unit in places])
        for index, key in enumerate(keys):
            for length in self._lengths.get(key, ()):
                if index + length <= len(keys) and (forms := self._forms.get(keys[index : index + length])):
                    (first, opening), (last, closing) = places[index], places[index + length - 1]
                    start, stop = (first, opening.start), (last, closing.stop)
                    if _can_cut(sentence, start) and _can_cut(sentence, stop):
                        yield _Match(start, stop, sum(map(len, keys[index : index + length])), forms)

    def describe(self, derivation: Derivation, on: str, context: Any) -> dict[str, Any]:
        """Return the terms of a derivation's input, with the forms that they got."""
        own = [each for each in derivation.origin.input.requirements if isinstance(each, Terms)]
        return {"terms": own[0].applied(derivation) if own else []}

    def __repr__(self) -> str:
        return f"<Glossary of {len(self._forms):,} terms>"


def read_glossary(path: PathLike, languages: Sequence[str | None] = (None, None)) -> Glossary:
    """Read a glossary from a TSV, CSV or TBX file. `languages` chooses among those that the file names."""
    return Glossary(read_entries(path, (languages[0], languages[1])))


def _can_cut(sentence: Sentence, place: _Place) -> bool:
    tokens, (number, character) = sentence.tokens, place
    if character in (0, len(tokens[number].text)):
        return True
    is_cut_by_user = sentence.is_split or (len(tokens) > 1 and all(token.gap for token in tokens[1:]))
    return tokens[number].kind == "unspaced" and not is_cut_by_user


def _longest(matches: Iterable[_Match]) -> list[_Match]:
    """Choose matches that do not overlap, the longest first. Return them in their order."""
    chosen: list[_Match] = []
    for match in sorted(matches, key=lambda match: (-match.length, match.start)):
        if all(match.stop <= other.start or other.stop <= match.start for other in chosen):
            chosen.append(match)
    return sorted(chosen, key=lambda match: match.start)


def _set_apart(
    sentence: Sentence, matches: Sequence[_Match], most: int | None
) -> tuple[Sentence, list[tuple[int, int]]]:
    """Return the sentence in tokens that one rule can read for each match, and where those tokens stand."""
    ends = [(0, 0), *(end for match in matches for end in (match.start, match.stop)), (len(sentence.tokens), 0)]
    tokens, ranges, zones = list[Token](), [], sentence.zones
    for index, (start, stop) in enumerate(pairwise(ends)):
        own = _between(sentence.tokens, start, stop)
        if index % 2:
            own = [_unmasked(token) for token in own]
            if most and len(own) > most:
                word = BLANK.join(token.word for token in own)
                own = [Token(word, text_of(own), own[0].gap, own[0].start, own[-1].stop)]
            zones = [zone for zone in zones if not any(own[0].start < end < own[-1].stop for end in zone)]
            ranges.append((len(tokens), len(tokens) + len(own)))
        tokens += own
    return replace(sentence, tokens=tokens, zones=zones), ranges


def _between(tokens: Sequence[Token], start: _Place, stop: _Place) -> list[Token]:
    found = []
    for number, token in enumerate(tokens[start[0] : stop[0] + 1], start[0]):
        first, last = start[1] if number == start[0] else 0, stop[1] if number == stop[0] else len(token.text)
        if last - first == len(token.text):
            found.append(token)
        elif text := token.text[first:last]:
            found.append(
                Token(text, text, "" if first else token.gap, token.start + first, token.start + last, token.kind)
            )
    return found


def _unmasked(token: Token) -> Token:
    """In a term or a form, a number or a protected span stands for itself alone."""
    if MASK_OPEN not in token.word:
        return token
    word = _MASK.sub(lambda _: BLANK.join(token.text.split()), token.word)
    return replace(token, word=word, kind="word", readings=())


def _occurrence(tokens: Sequence[Token], start: int, listed: Sequence[str | None], request: Request) -> Occurrence:
    forms = list(dict.fromkeys(form or text_of(tokens) for form in listed))
    return Occurrence(tokens, forms, Demand(start, start + len(tokens), [_words(form, request) for form in forms]))


def _words(form: str, request: Request) -> list[str]:
    """Return what the grammar writes for a form inside a sentence, where no capital comes from the place."""
    if not request.text.steps:
        return tokenize(form)
    known = request.grammar.interpretation(request.target).words.ids
    words = [_unmasked(token).word for token in request.target_tokens("a " + form)[1:]]
    words = words[1:] if words and words[0].startswith(BLANK) else words
    return [word.lower() if word not in known and word.lower() in known else word for word in words] or tokenize(form)
