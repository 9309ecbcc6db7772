"""Feature weights in cdec's format: one `name value` a line."""

from __future__ import annotations

import math
import re
from collections.abc import Mapping

from vanda_py.core.errors import FormatError, warn
from vanda_py.formats.text import PathLike, parse_numbers, read_text, write_atomically

_LINE = re.compile(r"([^ \t=]+)(?:[ \t]*=[ \t]*|[ \t]+)([^ \t]+)(?:[ \t]+#.*)?")
_JOSHUA_NAME = re.compile(r"tm_(pt|glue)_\d+")


def read_weights(path: PathLike) -> dict[str, float]:
    """Read a weights file. As in cdec, the last of two values for one name counts."""
    weights: dict[str, float] = {}
    for number, line in enumerate(read_text(path).split("\n"), 1):
        line = line.strip(" \t")
        if not line or line.startswith("#"):
            continue
        match = _LINE.fullmatch(line)
        if line == "[weight]":
            raise FormatError("these are Moses' weights; only cdec's format is read", path, number, text=line)
        if not match or math.isnan(value := float(parse_numbers([match[2]])[0])):
            raise FormatError("expected a feature's name and a finite number", path, number, text=line)
        if _JOSHUA_NAME.fullmatch(match[1]):
            raise FormatError("these are Joshua's weights; only cdec's conventions are read", path, number, text=line)
        if match[1] in weights:
            warn(f"{path}:{number}: {match[1]} has a second weight, which replaces the first")
        weights[match[1]] = value
    return weights


def write_weights(weights: Mapping[str, float], path: PathLike) -> None:
    """Write a weights file."""
    with write_atomically(path) as file:
        for name, value in weights.items():
            line = f"{name} {float(value)!r}"
            match = _LINE.fullmatch(line)
            if not match or match[1] != name or name[0] == "#" or set(name) & set("\r\n") or not math.isfinite(value):
                raise FormatError(f"the format cannot hold the weight {name!r} = {value}", path)
            file.write(line + "\n")
