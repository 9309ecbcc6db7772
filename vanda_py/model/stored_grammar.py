"""A grammar as plain data."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from vanda_py.algebras import ALGEBRAS
from vanda_py.core.algebra import Algebra
from vanda_py.core.grammar import Grammar
from vanda_py.core.interpretation import Interpretation
from vanda_py.core.vocabulary import Vocabulary
from vanda_py.errors import VandaError
from vanda_py.runtime.arrays import Ragged

_NAMES = ("states", "label_names", "feature_names")
_COLUMNS = ("heads", "labels", "glue")
_ROWS = ("children", "features", "links")


def grammar_to_data(grammar: Grammar) -> dict[str, Any]:
    """Return the data of a grammar's rules."""
    return {
        **{name: getattr(grammar, name).names for name in _NAMES},
        **{name: getattr(grammar, name) for name in (*_COLUMNS, *_ROWS, "finals", "copies_known_words")},
        "weights": dict(grammar.weights),
        "interpretations": {
            name: {
                "algebra": _algebra_name(each.algebra, name),
                "symbols": each.symbols.names,
                "images": each.images,
                "yields": each.yields,
                "nonlinear": grammar.nonlinear(name),
            }
            for name, each in grammar.interpretations.items()
        },
    }


def grammar_from_data(data: Mapping[str, Any]) -> Grammar:
    """Undo `grammar_to_data`."""
    fields: dict[str, Any] = {name: data[name] for name in (*_COLUMNS, "weights", "copies_known_words")}
    fields |= {name: Vocabulary(data[name]) for name in _NAMES} | {name: Ragged(*data[name]) for name in _ROWS}
    interpretations = {name: _interpretation(each) for name, each in data["interpretations"].items()}
    grammar = Grammar(**fields, finals=tuple(data["finals"]), interpretations=interpretations)
    for name, each in data["interpretations"].items():
        grammar.nonlinear(name, stored=tuple(each["nonlinear"]))
    return grammar


def _algebra_name(algebra: Algebra, interpretation: str) -> str:
    name = ALGEBRAS.name_of(type(algebra))
    if name is None or vars(type(algebra)()) != vars(algebra):
        raise VandaError(
            f"the model could not be loaded again, because [{interpretation}] is over {type(algebra).__name__}; "
            f"an algebra needs an entry point in the group {ALGEBRAS.group}, and takes no arguments"
        )
    return name


def _interpretation(data: Mapping[str, Any]) -> Interpretation:
    if (algebra := ALGEBRAS.find(data["algebra"])) is None:
        raise VandaError(f"the model has the algebra {data['algebra']!r}; install the package that provides it")
    symbols: Vocabulary[Any] = Vocabulary(map(tuple, data["symbols"]))
    return Interpretation(algebra(), symbols, Ragged(*data["images"]), Ragged(*data["yields"]))
