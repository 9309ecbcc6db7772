"""Where the bytes of a model directory go."""

from __future__ import annotations

import json
from collections import Counter
from pathlib import Path
from typing import Any

from vanda_py.core.vocabulary import Vocabulary
from vanda_py.formats.files import PathLike
from vanda_py.model.archive import with_numbers
from vanda_py.model.directory import read_directory


def part_sizes(directory: PathLike) -> dict[str, int]:
    """Return the bytes of the rules, their indexes, the shared words and each part, by its name or else its kind."""
    tree, sizes = read_directory(Path(directory))[1], Counter[str]()
    words: Vocabulary[str] = Vocabulary()
    tree = with_numbers(tree, words)
    if tree["grammar"]:
        sizes.update(rules=_size(tree["grammar"]), indexes=_size(tree["indexes"]))
    for part in tree["parts"]:
        name = part["data"].get("name")
        sizes[name if isinstance(name, str) else part["kind"]] += _size(part["data"])
    return dict(sizes + Counter(words=_size(words.names) if words else 0))


def _size(tree: Any) -> int:
    arrays: dict[int, int] = {}

    def count(array: Any) -> None:
        arrays[array.ctypes.data] = array.nbytes

    return len(json.dumps(tree, default=count, separators=(",", ":"))) + sum(arrays.values())
