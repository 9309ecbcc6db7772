"""Splits large files into numbered tokens, so that readers work on arrays and on distinct tokens only."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any, NoReturn

import numpy as np
from numpy.typing import DTypeLike

from vanda_py.errors import FormatError
from vanda_py.formats.files import PathLike, read_blocks
from vanda_py.runtime.arrays import NONE, OUT_OF_SPACE, Array, Ragged, Scratch
from vanda_py.runtime.hashing import clear, find_slot, mix
from vanda_py.runtime.jit import inline, kernel
from vanda_py.runtime.machine import int64
from vanda_py.runtime.parallel import available_cores, map_in_order

_SPACE, _TAB, _LINE_FEED = b" \t\n"
_TABLES = Scratch(lambda size: (np.empty(2 * size, np.int32), np.empty(size + 1, np.int32)), 1 << 12)


@dataclass(frozen=True)
class TokenBlock:
    """Some lines of a file, without the blank ones."""

    path: PathLike
    types: list[str]
    """The distinct tokens."""
    lines: Ragged
    """For each line, its tokens as indices into `types`."""
    line_numbers: Array

    def words(self, line: int) -> list[str]:
        """Return the tokens of a line."""
        return [self.types[token] for token in self.lines.row(line)]

    def distinct(self, tokens: Array) -> tuple[list[str], Array]:
        """Return the distinct ones among some tokens, and the index of each token among those."""
        present = np.zeros(len(self.types), bool)
        present[tokens] = True
        return [self.types[t] for t in np.flatnonzero(present).tolist()], (np.cumsum(present, dtype=np.int32) - 1)[
            tokens
        ]

    def convert(self, tokens: Array, function: Callable[[str], Any], dtype: DTypeLike = np.int32) -> Array:
        """Map a function over tokens, calling it once for each distinct one."""
        texts, indices = self.distinct(tokens)
        converted: Array = np.fromiter(map(function, texts), dtype, len(texts))[indices]
        return converted

    def fail(self, line: int, reason: str) -> NoReturn:
        """Raise the error for a line."""
        raise FormatError(reason, self.path, int(self.line_numbers[line]), text=" ".join(self.words(line)))

    def refuse(self, wrong: Array, reason: str, lines: Array | None = None) -> None:
        """Fail at the first true entry of `wrong`, which has one for each line or each entry of `lines`."""
        if wrong.any():
            first = int(wrong.argmax())
            self.fail(first if lines is None else int(lines[first]), reason)


def read_tokens(path: PathLike, refuse: tuple[str, str] | None = None) -> Iterator[TokenBlock]:
    """Yield a file block by block. Only spaces and tabs separate tokens."""

    def split(numbered: tuple[bytes, range]) -> TokenBlock:
        block, numbers = numbered
        types, lines = split_tokens(block, len(numbers))
        filled = np.flatnonzero(lines.lengths)
        offsets = np.append(lines.offsets[filled], lines.offsets[-1])
        return TokenBlock(path, types, Ragged(offsets, lines.values), filled + numbers.start)

    # The next blocks are split while the caller works on this one.
    blocks = map_in_order(split, read_blocks(path, refuse), min(2, available_cores()), ahead=1)
    return (block for block in blocks if block.lines.size)


def split_tokens(block: bytes, line_count: int) -> tuple[list[str], Ragged]:
    """Return the distinct tokens of lines that end in LF, and each line as indices into those."""
    text = np.frombuffer(block, np.uint8)
    tokens, offsets = np.empty(len(text) // 2, np.int32), np.zeros(line_count + 1, np.int64)
    spellings = np.empty(len(text), np.uint8)

    def attempt(space: tuple[Array, Array]) -> int | None:
        size = _number_tokens(text, tokens, offsets, spellings, *space)
        return None if size == OUT_OF_SPACE else size

    size = _TABLES.run(attempt, limit=1 << 28, refusal="too many distinct tokens")
    return spellings[:size].tobytes().decode().split("\n")[:-1], Ragged(offsets, tokens[: offsets[-1]])


@inline
def _is_spelled(number: int, wanted: tuple[Array, Array, Array]) -> bool:
    spellings, starts, token = wanted
    known, same = starts[number], 0
    while same < len(token) and spellings[known + same] == token[same]:
        same += 1
    return same == len(token) and spellings[known + same] == _LINE_FEED


@kernel
def _number_tokens(text: Array, tokens: Array, offsets: Array, spellings: Array, table: Array, starts: Array) -> int:
    """Number tokens by first occurrence, and write each distinct one and an LF to `spellings`."""
    clear(table)
    count = lines = types = start = code = starts[0] = 0
    for position in range(len(text)):
        byte = text[position]
        if byte != _SPACE and byte != _TAB and byte != _LINE_FEED:
            code = mix(code, int64(byte))
            continue
        if position > start:
            slot = find_slot(table, code, _is_spelled, (spellings, starts, text[start:position]))
            if table[slot] == NONE:
                if types + 1 == len(starts):
                    return OUT_OF_SPACE
                table[slot], starts[types + 1] = types, starts[types] + position - start + 1
                for offset in range(position - start):
                    spellings[starts[types] + offset] = text[start + offset]
                types += 1
                spellings[starts[types] - 1] = _LINE_FEED
            tokens[count] = table[slot]
            count += 1
        start, code = position + 1, 0
        if byte == _LINE_FEED:
            lines += 1
            offsets[lines] = count
    return starts[types]  # type: ignore[no-any-return]
