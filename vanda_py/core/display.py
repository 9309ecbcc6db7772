"""Lets notebooks show our objects, without the core knowing how they are drawn."""

from __future__ import annotations

import functools


@functools.singledispatch
def as_html(value: object) -> str | None:
    """Return a picture of a value, or None for its plain `repr`. `vanda_py.drawing` registers the pictures."""
    return None


class Displayed:
    """Gives a class the method that Jupyter looks for."""

    def _repr_html_(self) -> str | None:
        return as_html(self)
