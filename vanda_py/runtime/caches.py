"""Where the library keeps what it could compute again."""

from __future__ import annotations

import contextlib
import functools
import os
import tempfile
from pathlib import Path


@functools.cache
def cache_folder(name: str, preferred: str | None = None) -> Path | None:
    """Return a folder that can be written, inside `preferred` or the user's cache or the package, or else None."""
    user_cache = os.environ.get("XDG_CACHE_HOME") or os.path.expanduser("~/.cache")  # noqa: PTH111
    for base in filter(None, (preferred, user_cache, str(Path(__file__).with_name("__pycache__")))):
        with contextlib.suppress(OSError):
            folder = Path(base, "vanda-py", name)
            folder.mkdir(parents=True, exist_ok=True)
            tempfile.TemporaryFile(dir=folder).close()
            return folder
    return None
