"""Feature weights: one `name value` a line, also within Joshua's configuration, or the vectors of `moses.ini`."""

from __future__ import annotations

import math
from collections.abc import Mapping

from vanda_py.errors import FormatError
from vanda_py.formats.files import PathLike, write_atomically
from vanda_py.formats.tables.configuration import WEIGHT_LINE, read_configuration
from vanda_py.formats.tables.dialects import dialect_named


def read_weights(path: PathLike, dialect: str = "cdec") -> dict[str, float]:
    """Read a weights file, `joshua.config` or `moses.ini`. Moses' vector `Name0` gives `Name0_0`, `Name0_1`, ..."""
    return read_configuration(path, dialect).weights


def write_weights(weights: Mapping[str, float], path: PathLike, dialect: str = "cdec") -> None:
    """Write a weights file. For Moses, that is the section `[weight]` of its configuration."""
    for name, value in weights.items():
        match = WEIGHT_LINE.fullmatch(f"{name} {float(value)!r}")
        if not match or match[1] != name or name[0] == "#" or set(name) & set("\r\n") or not math.isfinite(value):
            raise FormatError(f"the format cannot hold the weight {name!r} = {value}", path)
    lines = dialect_named(dialect).format_weights(weights)
    with write_atomically(path) as file:
        file.writelines(f"{line}\n" for line in lines)
