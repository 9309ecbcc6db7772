"""Parts as plain data: each is its kind, and whatever it says about itself."""

from __future__ import annotations

import functools
from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np

from vanda_py.core.parts import PARTS, Part
from vanda_py.errors import VandaError
from vanda_py.model.roles import is_scorer

_PART = "\0part"
"""The only key of a value that stands for a part inside another: its place in the list, or itself."""


def parts_to_data(parts: Sequence[Any]) -> list[dict[str, Any]]:
    """Return the data of a model's parts. One that no other process could find is an error."""
    return [_to_data(part, parts) for part in parts]


def _to_data(part: Any, listed: Sequence[Any]) -> dict[str, Any]:
    name, kind = type(part).__name__, PARTS.name_of(type(part))
    if not isinstance(part, Part) or kind is None:
        reason = f"a Part with an entry point in the group {PARTS.group}"
        raise VandaError(f"the model could not be loaded again, because {name} is not {reason}")

    def reference(inner: Part) -> dict[str, Any]:
        places = [place for place, other in enumerate(listed) if other is inner]
        return {_PART: places[0] if places else _to_data(inner, listed)}

    data = _with_inner_parts(part.to_data(), lambda value: isinstance(value, Part), reference)
    if fault := _unstorable(data):
        raise VandaError(f"the model could not be loaded again, because {name}.to_data returns {fault}")
    return {"kind": kind, "data": data, "scorer": is_scorer(part)}


def _with_inner_parts(data: Mapping[str, Any], is_part: Callable[[Any], bool], change: Callable[[Any], Any]) -> Any:
    """Change the values that are parts, or lists of parts."""
    changed = dict(data)
    for key, value in data.items():
        if is_part(value):
            changed[key] = change(value)
        elif isinstance(value, list | tuple) and value and all(map(is_part, value)):
            changed[key] = list(map(change, value))
    return changed


def _unstorable(value: Any) -> str | None:
    """Name something in a value that would not come back from JSON as it is."""
    if isinstance(value, dict):
        return _unstorable(list(value.values())) if set(map(type, value)) <= {str} else "a key that is not a string"
    if isinstance(value, list | tuple):
        return next(filter(None, map(_unstorable, value)), None)
    if isinstance(value, np.ndarray):
        return "an array of objects" if value.dtype.hasobject else None
    is_plain = value is None or isinstance(value, str | int | float | np.number | np.bool_)
    return None if is_plain else f"a {type(value).__name__}"


def parts_from_data(stored: Sequence[Mapping[str, Any]], scorer: bool = True) -> list[Part]:
    """Undo `parts_to_data`. Without `scorer`, a scorer is left out, and its code is not imported."""

    @functools.cache
    def at(place: int) -> Part:
        return build(stored[place])

    def resolve(reference: Mapping[str, Any]) -> Part:
        return at(reference[_PART]) if isinstance(reference[_PART], int) else build(reference[_PART])

    def build(own: Mapping[str, Any]) -> Part:
        if (kind := PARTS.find(own["kind"])) is None:
            raise VandaError(f"the model has a part of the kind {own['kind']!r}; install the package that provides it")
        return kind.from_data(_with_inner_parts(own["data"], _is_reference, resolve))

    return [at(place) for place, each in enumerate(stored) if scorer or not each["scorer"]]


def _is_reference(value: Any) -> bool:
    return isinstance(value, dict) and _PART in value


def check_loads(stored: Sequence[Mapping[str, Any]]) -> None:
    """Refuse parts that do not load from their own data."""
    try:
        parts_from_data(stored)
    except Exception as error:  # It comes from a user's code, and may be of any kind.
        raise VandaError(f"the model could not be loaded again: from_data raises {error!r}") from error
