"""The lines that a model was trained on, as they were written, compressed in blocks."""

from __future__ import annotations

import hashlib
import json
import unicodedata
import zlib
from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from vanda_py.runtime.arrays import Array, offsets_of

_BLOCK_LINES = 128


def plain(segment: str) -> str:
    """Return a segment in the form in which two count as the same."""
    return unicodedata.normalize("NFC", segment.replace("\r\n", "\n").strip(" \t\r\n"))


def _key(plain_segment: str) -> int:
    return int.from_bytes(hashlib.blake2b(plain_segment.encode(errors="replace"), digest_size=8).digest(), signed=True)


class Transcript(NamedTuple):
    """Lines count from 0."""

    offsets: Array
    blocks: Array
    keys: Array
    """The sorted hashes of the distinct sources."""
    commonest: Array
    """For each of those, the first line with its commonest translation, or its complement if there are others."""

    @staticmethod
    def of(sources: Sequence[str], targets: Sequence[str]) -> Transcript:
        """Pack parallel lines, without the blank ones at the end."""
        blocks, count = [], len(sources)
        while count and not (plain(sources[count - 1]) or plain(targets[count - 1])):
            count -= 1
        sources, targets = sources[:count], targets[:count]
        for first in range(0, len(sources), _BLOCK_LINES):
            sides = [
                [line.rstrip("\r\n") for line in side[first : first + _BLOCK_LINES]] for side in (sources, targets)
            ]
            blocks.append(zlib.compress(json.dumps(sides, ensure_ascii=False).encode()))
        pairs = [(_key(plain(source)), _key(plain(target))) for source, target in zip(sources, targets, strict=True)]
        counts, best, blank = Counter(pairs), dict[int, int](), _key("")
        for line, pair in enumerate(pairs):
            if blank not in pair and counts[pair] > counts[pairs[best.setdefault(pair[0], line)]]:
                best[pair[0]] = line
        keys = np.array(sorted(best), np.int64)
        offsets = offsets_of(np.array([len(block) for block in blocks], np.int64))
        translations = Counter(source for source, target in counts if target != blank)
        lines = np.array([~best[key] if translations[key] > 1 else best[key] for key in keys.tolist()], np.int32)
        return Transcript(offsets, np.frombuffer(bytearray().join(blocks), np.uint8), keys, lines)

    def pair(self, line: int) -> tuple[str, str]:
        """Return the source and the target of a line."""
        block, place = divmod(line, _BLOCK_LINES)
        sources, targets = json.loads(zlib.decompress(self.blocks[self.offsets[block] : self.offsets[block + 1]].data))
        return sources[place], targets[place]

    def find(self, plain_source: str, ambiguous: bool) -> int | None:
        """Return the line with the commonest translation of a source. Unless `ambiguous`, it must be the only one."""
        key = _key(plain_source)
        place = self.keys.searchsorted(key)
        if place == len(self.keys) or self.keys[place] != key:
            return None
        line = int(self.commonest[place])
        return line if line >= 0 else ~line if ambiguous else None
