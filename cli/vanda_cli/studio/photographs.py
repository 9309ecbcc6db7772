"""The photographs that the page has uploaded."""

from __future__ import annotations

import hashlib
from pathlib import Path

import vanda_py as vp
from vanda_cli.studio.messages import Refusal

_KEPT = 8


class Photographs:
    """The latest few, as files in `folder`."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder

    def _newest_first(self) -> list[Path]:
        return sorted(self._folder.glob("photograph-*"), key=lambda path: -path.stat().st_mtime_ns)

    def add(self, content: bytes) -> str:
        """Keep a photograph, and return its name."""
        from vanda_py.visual import draw_attention

        for old in self._newest_first()[_KEPT - 1 :]:
            old.unlink()
        path = self._folder / f"photograph-{hashlib.sha256(content).hexdigest()[:16]}"
        path.write_bytes(content)
        try:
            draw_attention(path, [])
        except vp.FormatError as error:
            path.unlink()
            raise Refusal(error.reason) from None
        return path.name

    def path(self, name: str) -> Path:
        """Return the file of a name that `add` gave."""
        for path in self._newest_first():
            if path.name == name:
                return path
        raise Refusal("The photograph is no longer here. Choose it again, or remove it.")
