"""The rules that turn a Hiero rule table into a translator of any sentence."""

from __future__ import annotations

from vanda_py.core.grammar import Rule
from vanda_py.core.interpretation import WILDCARD
from vanda_py.core.terms import Image, Term, Variable

SOURCE, TARGET = "source", "target"
"""The interpretations of a rule table."""

GOAL, PHRASE = "S", "X"


def _both(image: Image) -> dict[str, Image]:
    return {SOURCE: image, TARGET: image}


GLUE_RULES = (
    Rule(GOAL, "glue-start", (PHRASE,), _both(Variable(0)), glue=True),
    Rule(
        GOAL,
        "glue",
        (GOAL, PHRASE),
        _both(Term("conc2", (Variable(0), Variable(1)))),
        {"Glue": 1.0},
        glue=True,
    ),
)
PASS_THROUGH_RULE = Rule(PHRASE, "pass-through", (), _both(WILDCARD), {"PassThrough": 1.0})
