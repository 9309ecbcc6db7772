"""A grammar as plain data. What the search reads stays as it is, and the rest is packed until someone asks."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import replace
from functools import partial
from typing import Any

from vanda_py.algebras import ALGEBRAS
from vanda_py.core.algebra import Algebra
from vanda_py.core.grammar import COLUMNS, Grammar
from vanda_py.core.interpretation import Interpretation
from vanda_py.core.vocabulary import Vocabulary
from vanda_py.errors import VandaError
from vanda_py.grammar.flat import FlatInterpretation, is_flat
from vanda_py.runtime.arrays import Array, Ragged
from vanda_py.runtime.packing import pack, unpack

_NAMES = ("states", "label_names", "feature_names")


def grammar_to_data(grammar: Grammar, target: str) -> dict[str, Any]:
    """Return the data of a grammar whose output is mostly `target`."""
    interpretations = {}
    for name, each in grammar.interpretations.items():
        if is_flat(each):
            data = {"words": each.words.names, "yields": each.yields if name == target else _packed(each.yields)}
        else:
            data = {"algebra": _algebra_name(each.algebra, name), "options": each.algebra.options}
            data |= {"symbols": each.symbols.names, "images": each.images, "yields": each.yields}
        interpretations[name] = data | {"nonlinear": grammar.nonlinear(name)}
    return {
        **{name: getattr(grammar, name).names for name in _NAMES},
        **{name: _packed(getattr(grammar, name)) for name in COLUMNS},
        **{name: getattr(grammar, name) for name in ("finals", "copies_known_words", "max_rank")},
        "weights": dict(grammar.weights),
        "interpretations": interpretations,
    }


def grammar_from_data(data: Mapping[str, Any], **further: Any) -> Grammar:
    """Undo `grammar_to_data`, with further fields."""
    fields: dict[str, Any] = {name: Vocabulary(data[name]) for name in _NAMES} | further
    fields |= {name: data[name] for name in ("weights", "copies_known_words", "max_rank") if name in data}
    fields["interpretations"] = {name: _interpretation(each) for name, each in data["interpretations"].items()}
    empty = replace(Grammar.from_rules({}, [], []), finals=tuple(data["finals"]))
    grammar = Grammar.lazy(empty, partial(_column, {name: data[name] for name in COLUMNS}), **fields)
    for name, each in data["interpretations"].items():
        grammar.nonlinear(name, stored=tuple(each["nonlinear"]))
    return grammar


def _packed(column: Array | Ragged) -> Any:
    return list(map(pack, column)) if isinstance(column, Ragged) else pack(column)


def _unpacked(column: Any) -> Any:
    return Ragged(*map(unpack, column)) if isinstance(column, list) else unpack(column)


def _column(columns: Mapping[str, Any], name: str) -> Any:
    return _unpacked(columns[name])


def _algebra_name(algebra: Algebra, interpretation: str) -> str:
    name = ALGEBRAS.name_of(type(algebra))
    try:
        is_restored = name and (algebra.options or vars(type(algebra)()) == vars(algebra))
    except TypeError:
        is_restored = False
    if not name or not is_restored:
        raise VandaError(
            f"the model could not be loaded again, because [{interpretation}] is over {type(algebra).__name__}; "
            f"an algebra needs an entry point in the group {ALGEBRAS.group}, and `options` in place of arguments"
        )
    return name


def _interpretation(data: Mapping[str, Any]) -> Interpretation:
    if "words" in data:
        return FlatInterpretation(Vocabulary(data["words"]), partial(_unpacked, data["yields"]))
    if (kind := ALGEBRAS.find(data["algebra"])) is None:
        raise VandaError(f"the model has the algebra {data['algebra']!r}; install the package that provides it")
    algebra = kind().with_options(data["options"]) if data.get("options") else kind()
    symbols: Vocabulary[Any] = Vocabulary(map(tuple, data["symbols"]))
    return Interpretation(algebra, symbols, Ragged(*data["images"]), Ragged(*data["yields"]))
