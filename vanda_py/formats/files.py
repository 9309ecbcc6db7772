"""Reading and writing UTF-8 text files, compressed or not."""

from __future__ import annotations

import atexit
import bz2
import contextlib
import gc
import gzip
import io
import lzma
import os
import secrets
import shutil
import zlib
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import IO, Any, TextIO

import numpy as np

from vanda_py.core import limits
from vanda_py.errors import FormatError, VandaError
from vanda_py.runtime.arrays import Array

PathLike = str | os.PathLike[str]

_OPENERS: dict[str, Any] = {".gz": gzip.open, ".bz2": bz2.open, ".xz": lzma.open}
_BLOCK_CHARACTERS = limits.LINE_CHARACTERS
_NOT_TEXT = "this is not UTF-8 text; save it with the encoding UTF-8, or convert it with iconv -t UTF-8"
_STREAM_FOLDERS = (Path("/dev"), Path("/dev/fd"), Path("/proc/self/fd"))

_drafts: set[Path] = set()


def suffix_of(path: PathLike) -> str:
    """Return the suffix of a file's name, compression aside, in lower case."""
    name = Path(str(path).lower())
    return (name.with_suffix("") if name.suffix in _OPENERS else name).suffix


def is_irtg(path: PathLike) -> bool:
    """Say whether a file's name marks it as a grammar in Alto's format."""
    return suffix_of(path) == ".irtg"


def parse_numbers(texts: Sequence[str]) -> Array:
    """Return finite decimal numbers, with NaN for each text that is not one."""
    with contextlib.suppress(ValueError):
        if (joined := "".join(texts)).isascii() and "_" not in joined:
            numbers = np.fromiter(map(float, texts), np.float64, len(texts))
            return np.where(np.isfinite(numbers), numbers, np.nan)
    if len(texts) == 1:
        return np.array([np.nan])
    return np.concatenate([parse_numbers(texts[: len(texts) // 2]), parse_numbers(texts[len(texts) // 2 :])])


@contextlib.contextmanager
def _opened(path: PathLike, mode: str, **options: str) -> Iterator[Any]:
    try:
        with _OPENERS.get(Path(path).suffix.lower(), open)(path, mode, **options) as file:
            yield file
    except (OSError, EOFError, lzma.LZMAError, zlib.error) as error:
        raise FormatError(f"cannot be read: {getattr(error, 'strerror', None) or error}", path) from None


def _first_non_text(text: str) -> int | None:
    """Return the place of a byte that was not UTF-8, or of a NUL, as UTF-16 has them."""
    try:
        text.encode()
    except UnicodeEncodeError as error:
        return error.start
    return text.index("\0") if "\0" in text else None


def read_blocks(path: PathLike, refuse: tuple[str, str] | None = None) -> Iterator[tuple[bytes, range]]:
    """Yield a file as blocks of whole lines that end in LF, each with the numbers of its lines.

    `refuse` gives the opening of a binary format that users mistake for this one, and what to tell them.
    """
    line = 1
    with _opened(path, "rt", encoding="utf-8-sig", errors="surrogateescape") as file:
        while text := file.read(_BLOCK_CHARACTERS):
            if refuse and line == 1 and text.startswith(refuse[0]):
                raise FormatError(refuse[1], path)
            text += file.readline(limits.LINE_CHARACTERS)
            if len(text) - text.rfind("\n", 0, -1) > limits.LINE_CHARACTERS:
                reason = f"the line has more than {limits.LINE_CHARACTERS:,} characters"
                raise FormatError(reason, path, line + text.count("\n", 0, -1))
            if (fault := _first_non_text(text)) is not None:
                reason = _NOT_TEXT + "; a compressed file must end in .gz, .bz2 or .xz" * (line == 1)
                raise FormatError(reason, path, line + text.count("\n", 0, fault))
            block = text.encode()
            block += b"\n" * (not block.endswith(b"\n"))
            lines = range(line, line + np.count_nonzero(np.frombuffer(block, np.uint8) == ord("\n")))
            yield block, lines
            line = lines.stop


def read_text(path: PathLike) -> str:
    """Return a whole file, with LF line ends."""
    return "".join(block.decode() for block, _ in read_blocks(path))


def read_bytes(path: PathLike) -> bytes:
    """Return a whole file of a format that names its own encoding."""
    with _opened(path, "rb") as file:
        return bytes(file.read())


def read_verbatim(path: PathLike) -> str:
    """Return a whole text file with its byte-order mark and its own line ends, to be written back so."""
    text = read_bytes(path).decode(errors="surrogateescape")
    if (fault := _first_non_text(text)) is not None:
        raise FormatError(_NOT_TEXT, path, 1 + text.count("\n", 0, fault))
    return text


def read_input_lines(stream: IO[bytes]) -> Iterator[str | VandaError]:
    """Yield each line of a stream as soon as it is complete, or the reason why it cannot be read."""
    # Only LF ends a line here, so that output lines pair up with those that other tools count.
    text = io.TextIOWrapper(stream, "utf-8-sig", "surrogateescape", newline="\n")
    while line := text.readline(limits.LINE_CHARACTERS):
        if len(line) == limits.LINE_CHARACTERS:
            while line and not line.endswith("\n"):
                line = text.readline(limits.LINE_CHARACTERS)
            yield VandaError(f"the line has more than {limits.LINE_CHARACTERS:,} characters")
        elif _first_non_text(line) is not None:
            yield VandaError(_NOT_TEXT)
        elif "\r" in (line := line.rstrip("\r\n")):
            yield VandaError("a carriage return stands inside the line; end lines with LF or CRLF")
        else:
            yield line


def read_lines(source: PathLike | IO[bytes]) -> list[str]:
    """Return the lines of a file or stream whose lines pair up with those of another."""
    is_path = isinstance(source, str | os.PathLike)
    lines = []
    with _opened(source, "rb") if is_path else contextlib.nullcontext(source) as file:  # type: ignore[arg-type]
        for number, line in enumerate(read_input_lines(file), 1):  # type: ignore[arg-type]
            if not isinstance(line, str):
                raise FormatError(str(line), str(source) if is_path else "standard input", number)
            lines.append(line)
    return lines


@contextlib.contextmanager
def collection_paused() -> Iterator[None]:
    """Keep the garbage collector from scanning the many small objects of a large file again and again."""
    was_enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_enabled:
            gc.enable()


@contextlib.contextmanager
def draft_of(path: Path) -> Iterator[Path]:
    """Yield an unused name from which a rename to `path` is atomic. What stays there is removed, also on SIGTERM."""
    draft = path.with_name(f".{path.name}.{secrets.token_hex(4)}.tmp")
    _drafts.add(draft)
    try:
        yield draft
    finally:
        _remove_draft(draft)


def _remove_draft(draft: Path) -> None:
    if draft.is_dir():
        shutil.rmtree(draft, ignore_errors=True)
    else:
        draft.unlink(missing_ok=True)
    _drafts.discard(draft)


@atexit.register
def _remove_drafts() -> None:
    """A process that is ended inside a long call does not unwind."""
    for draft in list(_drafts):
        _remove_draft(draft)


def is_stream(path: PathLike) -> bool:
    """Say whether a path names a pipe or a device, which is written to and never replaced."""
    path = Path(path).absolute()
    # /dev/stdout is one even where the shell has tied it to a file.
    return path.exists() and not path.is_dir() and (path.parent in _STREAM_FOLDERS or not path.is_file())


@contextlib.contextmanager
def write_atomically(path: PathLike) -> Iterator[TextIO]:
    """Open a text file that appears under its name only once it is complete, with the permissions of the old one."""
    target, opener = Path(path).resolve(), _OPENERS.get(Path(path).suffix.lower(), open)
    try:
        if is_stream(path):
            with opener(path, "at", encoding="utf-8", newline="\n") as file:
                yield file
            return
        with draft_of(target) as draft:
            with opener(draft, "wt", encoding="utf-8", newline="\n") as file:
                if target.is_file():
                    shutil.copymode(target, draft)
                yield file
            draft.replace(target)
    except BrokenPipeError:
        raise  # The reader has had enough, which is no fault of the file.
    except OSError as error:
        raise FormatError(f"cannot be written: {error.strerror or error}", path) from None


def write_bytes(path: PathLike, content: bytes) -> None:
    """Write a whole file as `write_atomically` does."""
    with write_atomically(path) as file:
        file.buffer.write(content)
