"""What Studio remembers from one start to the next, in a file for each model that only the user can read."""

from __future__ import annotations

import contextlib
import hashlib
import os
import secrets
import tempfile
from collections.abc import Sequence
from pathlib import Path

import click
from pydantic import BaseModel, Field, ValidationError

from vanda_cli.console import report


class Kept(BaseModel):
    """With the same port and token, a page that was left open goes on working after a restart."""

    token: str = Field(default_factory=lambda: secrets.token_urlsafe(24), pattern=r"^[\w-]{32}$")
    port: int = Field(default=0, ge=0, le=65535)
    fragment: str = ""
    """The latest view, as the page's address has it."""


class Memory:
    """The file of the model at `paths`."""

    def __init__(self, paths: Sequence[str]) -> None:
        folder = Path(os.environ.get("VANDA_STUDIO") or Path(click.get_app_dir("vanda-py"), "studio"))
        model = b"\0".join(os.fsencode(Path(path).resolve()) for path in paths)
        self._path, self._has_failed = folder / f"{hashlib.sha256(model).hexdigest()[:16]}.json", False
        self.kept = Kept()
        with contextlib.suppress(OSError, ValidationError):
            self.kept = Kept.model_validate_json(self._path.read_bytes())

    def keep(self, **changes: object) -> None:
        """Change what is remembered. If the file cannot be written, Studio says so once and goes on."""
        self.kept = self.kept.model_copy(update=changes)
        try:
            self._path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
            with tempfile.NamedTemporaryFile(dir=self._path.parent, delete=False) as file:
                file.write(self.kept.model_dump_json().encode())
            Path(file.name).replace(self._path)
        except OSError as error:
            if not self._has_failed:
                report("warning", f"your work will not outlast a restart: {self._path.parent}: {error.strerror}")
            self._has_failed = True
