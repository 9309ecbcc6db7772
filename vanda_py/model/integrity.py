"""Checks an archive against the CRC-32 in its name, but not again while the file stays as it is.

As in Git's index, a file counts as unchanged while its inode, size and times are. Every write changes those.
"""

from __future__ import annotations

import contextlib
import hashlib
import time
import zlib
from pathlib import Path

from vanda_py.runtime.caches import cache_folder

_CHUNK = 1 << 20
_ALWAYS_READ_BYTES = 1 << 24
_CLOCK_TICK_SECONDS = 0.05
"""A write within the same tick as the last one would leave the file's times as they are."""


def checksum(path: Path) -> str:
    """Return a file's CRC-32. Reading it in pieces keeps it out of this process's memory."""
    crc = 0
    with path.open("rb", buffering=0) as file:
        while chunk := file.read(_CHUNK):
            crc = zlib.crc32(chunk, crc)
    return f"{crc:08x}"


def archive_name(path: Path) -> str:
    """Return the name that goes with an archive's content."""
    return f"arrays-{checksum(path)}.bin"


def is_intact(path: Path) -> bool:
    """Say whether an archive has the content that its name promises."""
    status, folder = path.stat(), None
    if status.st_size > _ALWAYS_READ_BYTES:
        folder = cache_folder("checked")
    identity = path.name, status.st_dev, status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns
    note = folder and folder / hashlib.sha256(repr(identity).encode()).hexdigest()
    if note and note.exists():
        return True
    if note and abs(time.time() - status.st_ctime) < _CLOCK_TICK_SECONDS:
        time.sleep(_CLOCK_TICK_SECONDS)
    if archive_name(path) != path.name:
        return False
    if note:
        with contextlib.suppress(OSError):
            note.touch()
    return True
