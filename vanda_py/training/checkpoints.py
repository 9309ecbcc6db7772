"""Keeps the results of finished stages, so that an interrupted run goes on where it stopped."""

from __future__ import annotations

import hashlib
import json
import shutil
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar

from vanda_py.core.errors import progress
from vanda_py.formats.text import PathLike, write_atomically
from vanda_py.model import Model, load_model

Result = TypeVar("Result")

_PREFIX = "stages-"


class Checkpoints:
    """A folder for the stages of one run, named after everything that the results depend on."""

    def __init__(self, directory: PathLike | None, inputs: Any) -> None:
        self.folder = None
        if directory is not None:
            from importlib.metadata import version

            digest = hashlib.sha256(version("vanda-py").encode())
            for part in inputs:
                digest.update(json.dumps(part).encode())
            self.folder = Path(directory, _PREFIX + digest.hexdigest()[:20])
            self.folder.mkdir(parents=True, exist_ok=True)
            for leftover in self.folder.glob("vanda-py-*"):
                shutil.rmtree(leftover)

    def _stage(
        self,
        name: str,
        compute: Callable[[], Result],
        save: Callable[[Result, Path], None],
        load: Callable[[Path], Result],
    ) -> Result:
        path = self.folder and self.folder / name.replace(" ", "-")
        if path and path.exists():
            progress.info(f"{name}: already done")
            return load(path)
        progress.info(f"{name} ...")
        started = time.perf_counter()
        result = compute()
        if path:
            save(result, path)
        progress.info(f"{name}: done in {time.perf_counter() - started:.1f} s")
        return result

    def data(self, name: str, compute: Callable[[], Result]) -> Result:
        """Run a stage whose result JSON can hold, unless it is finished. Tuples come back as lists."""

        def save(result: Result, path: Path) -> None:
            with write_atomically(path) as file:
                file.write(json.dumps(result))

        return self._stage(name, compute, save, lambda path: json.loads(path.read_bytes()))

    def model(self, name: str, compute: Callable[[], Model]) -> Model:
        """Run a stage whose result is a model, unless it is finished."""
        return self._stage(name, compute, Model.save, load_model)


def discard_checkpoints(directory: PathLike) -> None:
    """Remove what runs have left in a directory, and the directory if nothing else is in it."""
    for folder in Path(directory).glob(_PREFIX + "*"):
        shutil.rmtree(folder)
    if Path(directory).is_dir() and not any(Path(directory).iterdir()):
        Path(directory).rmdir()
