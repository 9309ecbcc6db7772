"""The terms that a glossary has found in one input."""

from __future__ import annotations

import difflib
import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from itertools import product
from typing import Any, NamedTuple

import numpy as np

from vanda_py.constraints.protocol import Request, Requirement
from vanda_py.constraints.term_product import Demand, term_product
from vanda_py.constraints.units import folded
from vanda_py.core.automaton import StringAutomaton
from vanda_py.core.derivation import Derivation
from vanda_py.core.forest import Forest
from vanda_py.core.grammar import Grammar, Rule
from vanda_py.core.terms import Term
from vanda_py.core.vocabulary import ANY_WORD_ID
from vanda_py.errors import NoDerivationError, abridged
from vanda_py.grammar.sources import RuleSource
from vanda_py.text.outputs import Output
from vanda_py.text.tokens import Token

LABEL, FEATURE = "glossary", "Glossary"
"""Those of the rules that translate a term by one of its forms."""

_KEY_MARKER = re.compile("[_&~]")


class Occurrence(NamedTuple):
    """A term in an input."""

    tokens: Sequence[Token]
    forms: Sequence[str]
    """As the user should see them."""
    demand: Demand


@dataclass(frozen=True, eq=False)
class Terms(Requirement, RuleSource):
    """Gives each term a rule for each of its forms, so that it has a translation, and rules out all others."""

    occurrences: Sequence[Occurrence]
    request: Request
    """As it was before any glossary changed it."""
    glossaries: Sequence[Any]

    def rules(self, sentence: StringAutomaton) -> Iterable[Rule]:
        request = self.request
        pairs = dict.fromkeys(
            (tuple(token.word for token in tokens), tuple(form))
            for tokens, _, demand in self.occurrences
            for form in demand.forms
        )
        for head, (source, target) in product(_heads(request.grammar, request.source), pairs):
            images = {
                name: each.algebra.join(list(map(Term, words))) if each.algebra.has_string_values else Term(words[0])
                for name, each in request.grammar.interpretations.items()
                for words in [source if name == request.source else target]
            }
            yield Rule(head, LABEL, (), images, {FEATURE: 1.0})

    def product(self, forest: Forest, on: str) -> Forest:
        if not (result := term_product(forest, [each.demand for each in self.occurrences], on)):
            terms = abridged([text_of(each.tokens) for each in self.occurrences])
            raise NoDerivationError(f"no parse leaves room for the glossary's terms: {terms}")
        return result

    def finish(self, output: Output) -> Output:
        """The text steps have spelled the forms in the corpus's way, which need not be the glossary's."""
        words = list(output.words)
        for tokens, forms, _ in self.occurrences:
            run, form = _locate(words, tokens, forms)
            if run and (text := _as_listed(text_of(run), form, text_of(tokens))) != text_of(run):
                words[words.index(run[0])] = replace(run[0], text=text, sources=tokens)
                words = [word for word in words if word not in run[1:]]
        return output._replace(words=words)

    def applied(self, derivation: Derivation) -> list[dict[str, Any]]:
        """Return each term with its place in the raw input, and the form that the derivation gives it."""
        output, found = self.request.text.output(derivation.value(self.request.target), derivation), []
        for tokens, forms, _ in self.occurrences:
            # What a person has typed is linked to nothing, and need not obey.
            run, form = _locate(output.words, tokens, forms)
            if own := [form] if run else [form for form in forms if _letters(form) in _letters(output.text)]:
                found.append(
                    {"source": text_of(tokens), "target": own[0], "start": tokens[0].start, "stop": tokens[-1].stop}
                )
        return found


def text_of(tokens: Sequence[Token]) -> str:
    """Return some tokens as the user sees them."""
    return "".join([tokens[0].text, *(token.gap + token.text for token in tokens[1:])])


def _heads(grammar: Grammar, on: str) -> list[str]:
    """A term stands where an unknown word may or, in a grammar that copies none, where any plain phrase may."""

    def compute() -> list[str]:
        rules = grammar.narrowed(StringAutomaton.from_sentence(LABEL), on) if grammar.lookup else grammar.original
        yields = rules.interpretation(on).yields
        copying = yields.owners[yields.values == ANY_WORD_ID]
        heads = rules.heads[copying if len(copying) else rules.children.lengths == 0]
        return [rules.states.names[head] for head in np.unique(heads).tolist()]

    return grammar.derived_from_rules(("heads of terms", on), compute)


def _letters(text: str) -> str:
    return _KEY_MARKER.sub("", "".join(folded(text).split()))


def _locate(words: Sequence[Token], term: Sequence[Token], forms: Sequence[str]) -> tuple[list[Token], str]:
    """Return the words of an output that translate a term, and the form that they spell."""
    places = [place for place, word in enumerate(words) if any(token in term for token in word.sources)]
    hull = list(words[places[0] : places[-1] + 1]) if places else []
    forms = sorted(forms, key=len, reverse=True)
    for form, start in product(forms, range(len(hull))):
        wanted, letters = _letters(form), ""
        for stop, word in enumerate(hull[start:], start + 1):
            if (letters := letters + _letters(word.text)) == wanted:
                run = hull[start:stop]
                return run, text_of(run) if text_of(run) in forms else form
    own = [words[place] for place in places]
    return own, difflib.get_close_matches(text_of(own) if own else "", forms, 1, 0)[0]


def _as_listed(text: str, form: str, term: str) -> str:
    """Return a form with the access key of the text that stands for it.

    It also takes that text's capitals, in words that have none of their own, or if all is in capitals.
    """
    key = None if _KEY_MARKER.search(form) else _KEY_MARKER.search(text)
    written, listed = (text.replace(key[0], "", 1) if key else text).split(" "), form.split(" ")
    if len(written) == len(listed) and form != term:
        pairs = zip(written, listed, strict=True)
        form = " ".join(
            own if (word.islower() or (term + text).isupper()) and own.casefold() == word.casefold() else word
            for own, word in pairs
        )
    return form[: key.start()] + key[0] + form[key.start() :] if key and key.start() < len(form) else form
