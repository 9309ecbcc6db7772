"""Writes a grammar over two string interpretations as a rule table in cdec's format."""

from __future__ import annotations

import re

from vanda_py.core.errors import GrammarError
from vanda_py.core.grammar import Grammar
from vanda_py.core.vocabulary import ANY_WORD
from vanda_py.formats.hiero import GLUE_RULES, GOAL, PASS_THROUGH_RULE
from vanda_py.formats.rule_table import SEPARATOR, SOURCE_CHILD, SUSPECT, TARGET_CHILD
from vanda_py.formats.text import PathLike, write_atomically

_STATE = re.compile(r"[^ \t\r\n\[\],]+")
_FEATURE = re.compile(r"[^ \t\r\n=;]+")


def write_rule_table(grammar: Grammar, path: PathLike) -> None:
    """Write the rules with their features and links. What the format cannot hold is an error.

    The built-in glue and pass-through rules are left out, since readers add them.
    """
    sides = list(grammar.interpretations.values())
    if len(sides) != 2 or not all(side.algebra.has_string_values for side in sides):
        raise GrammarError("a rule table needs exactly two string interpretations")
    if [grammar.states.names[state] for state in grammar.finals] != [GOAL]:
        raise GrammarError(f"the only final state of a rule table is {GOAL}")
    with write_atomically(path) as file:
        for number in range(len(grammar)):
            is_named = grammar.labels[number] >= 0
            if not (is_named and grammar.rule(number) in (*GLUE_RULES, PASS_THROUGH_RULE)):
                file.write(_line(grammar, number))


def _line(grammar: Grammar, number: int) -> str:
    def require(condition: object, what: str) -> None:
        if not condition:
            raise GrammarError(f"a rule table cannot hold rule {grammar.describe(number)}: {what}")

    head, *children = (grammar.states.names[s] for s in (grammar.heads[number], *grammar.children.row(number)))
    require(all(map(_STATE.fullmatch, (head, *children))), "a state's name has a blank, bracket or comma")
    require(not grammar.glue[number], "it is glue")
    order = [~s for s in next(iter(grammar.interpretations.values())).yields.row(number) if s < 0]
    fields = [f"[{head}]"]
    for side, child in zip(grammar.interpretations.values(), (SOURCE_CHILD, TARGET_CHILD), strict=True):
        symbols, words = side.yields.row(number), side.words.names
        require(sorted(~s for s in symbols if s < 0) == list(range(len(children))), "it drops or copies a child")
        for word in (words[s] for s in symbols if s >= 0):
            is_syntax = word in (SEPARATOR, ANY_WORD) or child.fullmatch(word) or SUSPECT.search(word)
            require(not is_syntax and not set(word) & set("\r\n"), f"the word {word!r} would be misread")
        fields.append(" ".join(words[s] if s >= 0 else f"[{children[~s]},{order.index(~s) + 1}]" for s in symbols))
    features = [(grammar.feature_names.names[name], value) for name, value in grammar.features.row(number)]
    require(all(_FEATURE.fullmatch(name) for name, _ in features), "a feature's name has a blank, = or ;")
    fields.append(" ".join(f"{name}={value!r}" for name, value in features))
    fields.append(" ".join(f"{source}-{target}" for source, target in grammar.links.row(number)))
    while len(fields) > 3 and not fields[-1]:
        fields.pop()
    return f" {SEPARATOR} ".join(fields) + "\n"
