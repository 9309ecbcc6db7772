"""Model directories: a manifest and one archive, written whole or not at all, and checked when they are opened."""

from __future__ import annotations

import contextlib
import glob
import re
import shutil
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

from vanda_py.errors import FormatError
from vanda_py.formats.files import PathLike, draft_of
from vanda_py.model import migration
from vanda_py.model.archive import read_archive, write_archive
from vanda_py.model.integrity import archive_name, is_intact
from vanda_py.model.manifest import ARCHIVE_NAME, MANIFEST, VERSION, Manifest, read_manifest

_ABANDONED_SECONDS = 3600
_STAGING = r"\.new\.[0-9a-f]{8}\.tmp"


def check_destination(directory: PathLike, overwrite: bool) -> None:
    """Raise the error that writing a model there would. What a killed writer has left does not count."""
    path = Path(directory)
    if path.exists() and not path.is_dir():
        raise FormatError("this exists and is not a directory", path)
    names = [entry.name for entry in path.iterdir()] if path.is_dir() else []
    if not overwrite and not all(re.fullmatch(f"{_STAGING}|{ARCHIVE_NAME}", name) for name in names):
        raise FormatError("the directory is not empty; choose another, or ask to overwrite (--force)", path)


def write_directory(
    directory: PathLike, tree: Any, settings: dict[str, Any], overwrite: bool, finish: Callable[[Any, Path], None]
) -> None:
    """Write a model. Before it appears, `finish` gets its tree as read back, and the folder for further files.

    An earlier model stays whole until the new one is, and other files are left alone.
    """
    check_destination(directory, overwrite)
    target = Path(directory).resolve()
    try:
        with draft_of(target / "new" if target.exists() else target) as staging:
            _remove_abandoned(staging)
            staging.mkdir(parents=True)
            with (staging / "archive").open("wb") as file:
                write_archive(tree, file)
            archive = (staging / "archive").rename(staging / archive_name(staging / "archive"))
            Manifest(**settings, archive=archive.name, archive_bytes=archive.stat().st_size).write(staging)
            read_manifest(staging)
            finish(read_archive(archive)[0], target if target.exists() else staging)
            if target.exists():
                _replace_model(staging, archive.name, target)
            else:
                staging.rename(target)
            is_intact(target / archive.name)  # Spares the first start-up that work.
    except OSError as error:
        raise FormatError(f"cannot be written: {error.strerror or error}", directory) from None


def _remove_abandoned(staging: Path) -> None:
    """Remove the staging folders of writers that were killed. A recent one may still be in use."""
    pattern = glob.escape(staging.name.rsplit(".", 2)[0]) + "." + "[0-9a-f]" * 8 + ".tmp"
    for other in staging.parent.glob(pattern):
        with contextlib.suppress(OSError):
            if time.time() - other.stat().st_mtime > _ABANDONED_SECONDS:
                shutil.rmtree(other)


def _replace_model(staging: Path, archive: str, target: Path) -> None:
    """Move the archive in, then the manifest that names it, and only then remove what the earlier model had.

    Windows can neither replace nor remove a file that is mapped. So an equal archive stays where it is, and
    an earlier one that is in use waits for the next save.
    """
    earlier_scorer = None
    with contextlib.suppress(FormatError):
        earlier_scorer = read_manifest(target).scorer
    if not (target / archive).exists() or not is_intact(target / archive):
        (staging / archive).replace(target / archive)
    (staging / MANIFEST).replace(target / MANIFEST)
    for path in target.iterdir():
        if re.fullmatch(ARCHIVE_NAME, path.name) and path.name != archive:
            with contextlib.suppress(PermissionError):
                path.unlink()
    if isinstance(earlier_scorer, str):
        shutil.rmtree(target / earlier_scorer, ignore_errors=True)


def read_directory(directory: Path) -> tuple[Manifest, Any]:
    """Return a model's manifest, and its tree in the present format. The arrays stay on disk, mapped into memory."""
    manifest = read_manifest(directory)
    path = directory / manifest.archive
    try:
        if (size := path.stat().st_size) != manifest.archive_bytes:
            raise FormatError(f"the file has {size:,} bytes, but should have {manifest.archive_bytes:,}", path)
        if not is_intact(path):
            raise FormatError("the file is damaged: its checksum is wrong", path)
        tree, content = read_archive(path)
    except OSError as error:
        raise FormatError(f"cannot be read: {error.strerror or error}", path) from None
    return manifest, tree if manifest.version == VERSION else migration.upgraded(tree, content, manifest, directory)
