"""The check that a function which takes many lines was not given one string."""

from __future__ import annotations

import os

from vanda_py.errors import VandaError


def require_lines(name: str, *arguments: object) -> None:
    """Refuse a string or a path as the argument `name`. Python would go through a string letter by letter."""
    if any(isinstance(argument, str | bytes | os.PathLike) for argument in arguments):
        raise VandaError(
            f"{name} must be a list of lines, not one string or path; pass [line] for a line,"
            " or read_parallel(path)[0] for a file"
        )
