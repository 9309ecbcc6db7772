"""Keeps the results of finished stages, so that an interrupted run goes on where it stopped."""

from __future__ import annotations

import contextlib
import hashlib
import json
import shutil
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any, TypeVar

from vanda_py.errors import VandaError, progress
from vanda_py.formats.corpus import PackedLinks, write_links
from vanda_py.formats.files import PathLike, write_atomically
from vanda_py.model import Model, load_model
from vanda_py.runtime.spill import PREFIX as TEMPORARY

Result = TypeVar("Result")

_PREFIX = "stages-"
_LOCK = "training.lock"


def _digest(settings: Any, texts: Iterable[Iterable[str]]) -> str:
    digest = hashlib.sha256(json.dumps(settings).encode())
    for lines in texts:
        for line in lines:
            digest.update(ascii(line).encode())
        digest.update(b"\n")
    return digest.hexdigest()[:20]


class Checkpoints:
    """A folder for the stages of one run, named after everything that the results depend on."""

    def __init__(self, directory: PathLike | None, settings: Any, texts: Iterable[Iterable[str]]) -> None:
        self.folder = None
        if directory is not None:
            from importlib.metadata import version

            self.folder = Path(directory, _PREFIX + _digest([version("vanda-py"), settings], texts))
            self.folder.mkdir(parents=True, exist_ok=True)
            # What a killed run was in the middle of.
            for leftover in [*self.folder.glob(TEMPORARY + "*"), *self.folder.glob(".*.tmp")]:
                shutil.rmtree(leftover) if leftover.is_dir() else leftover.unlink()

    def depending_on(self, settings: Any, texts: Iterable[Iterable[str]]) -> Checkpoints:
        """Return the checkpoints of later stages that depend on more. A change in that repeats only those."""
        return Checkpoints(self.folder, settings, texts)

    def _stage(
        self,
        name: str,
        compute: Callable[[], Result],
        save: Callable[[Result, Path], Result | None],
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
            result = save(result, path) or result
        progress.info(f"{name}: done in {time.perf_counter() - started:.1f} s")
        return result

    def data(self, name: str, compute: Callable[[], Result]) -> Result:
        """Run a stage whose result JSON can hold, unless it is finished. Tuples come back as lists."""

        def save(result: Result, path: Path) -> None:
            with write_atomically(path) as file:
                file.write(json.dumps(result))

        return self._stage(name, compute, save, lambda path: json.loads(path.read_bytes()))

    def links(
        self, name: str, compute: Callable[[], PackedLinks], sources: Sequence[str], targets: Sequence[str]
    ) -> PackedLinks:
        """Run a stage whose result is the links of these pairs, unless it is finished."""
        return self._stage(name, compute, write_links, lambda path: PackedLinks.read(path, sources, targets))

    def model(self, name: str, compute: Callable[[], Model]) -> Model:
        """Run a stage whose result is a model, unless it is finished. A stored one is mapped, and costs no memory."""

        def save(model: Model, path: Path) -> Model:
            model.save(path)
            return load_model(path)

        return self._stage(name, compute, save, load_model)


@contextlib.contextmanager
def reserve_checkpoints(directory: PathLike | None) -> Iterator[None]:
    """Keep other runs out of a directory of checkpoints, or refuse if one is in it. A thread may nest these."""
    if directory is None:
        yield
        return
    import filelock

    folder = Path(directory).resolve()
    is_new = not folder.exists()
    folder.mkdir(parents=True, exist_ok=True)
    lock = filelock.FileLock(folder / _LOCK, timeout=0, is_singleton=True)
    try:
        lock.acquire()
    except filelock.Timeout:
        raise VandaError(f"another training is using {directory}; wait for it, or choose another output") from None
    try:
        yield
    finally:
        lock.release()
        if not lock.is_locked:
            with contextlib.suppress(OSError):
                (folder / _LOCK).unlink(missing_ok=True)
                if is_new:
                    folder.rmdir()


def discard_checkpoints(directory: PathLike) -> None:
    """Remove what runs have left in a directory, and the directory if nothing else is in it."""
    with reserve_checkpoints(directory):
        for folder in Path(directory).glob(_PREFIX + "*"):
            shutil.rmtree(folder)
    with contextlib.suppress(OSError):
        Path(directory).rmdir()


@contextlib.contextmanager
def checkpoints_for(output: PathLike) -> Iterator[Path]:
    """Reserve `OUTPUT.training` while a model is trained and saved, and remove it if that succeeds."""
    directory = Path(f"{Path(output).resolve()}.training")
    with reserve_checkpoints(directory):
        yield directory
        discard_checkpoints(directory)
    with contextlib.suppress(OSError):
        directory.rmdir()
