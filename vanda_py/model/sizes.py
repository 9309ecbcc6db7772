"""Where the bytes of a model directory go."""

from __future__ import annotations

import json
from collections import Counter
from pathlib import Path
from typing import Any

from vanda_py.formats.files import PathLike
from vanda_py.model.directory import read_directory


def part_sizes(directory: PathLike) -> dict[str, int]:
    """Return the bytes of the rules, of their indexes and of each part, by its name or else its kind."""
    tree, sizes = read_directory(Path(directory))[1], Counter[str]()
    if tree["grammar"]:
        sizes.update(rules=_size(tree["grammar"]), indexes=_size(tree["indexes"]))
    for part in tree["parts"]:
        name = part["data"].get("name")
        sizes[name if isinstance(name, str) else part["kind"]] += _size(part["data"])
    return dict(sizes)


def _size(tree: Any) -> int:
    arrays: dict[int, int] = {}

    def count(array: Any) -> None:
        arrays[array.ctypes.data] = array.nbytes

    return len(json.dumps(tree, default=count, separators=(",", ":"))) + sum(arrays.values())
