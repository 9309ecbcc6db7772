"""What a model remembers: the pairs that it was trained on, and those that it has learned since."""

from __future__ import annotations

import contextlib
import os
import threading
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple, Self

import numpy as np

from vanda_py.core import limits
from vanda_py.core.grammar import LINK
from vanda_py.core.lines import require_lines
from vanda_py.core.parts import Part
from vanda_py.core.vocabulary import Vocabulary
from vanda_py.corpus.aligner import align_pairs
from vanda_py.corpus.learned_rules import LearnedRules
from vanda_py.corpus.lexicon import TARGET_SIDE, Lexicon
from vanda_py.corpus.ngram_gains import Gains, code_of
from vanda_py.corpus.occurrences import AlignedCorpus
from vanda_py.corpus.transcript import Transcript, plain
from vanda_py.errors import FormatError, VandaError
from vanda_py.formats.files import read_text, write_atomically
from vanda_py.formats.learned import LEARNED_FILE, format_pair, parse_pairs
from vanda_py.runtime.arrays import Array, Ragged
from vanda_py.text.steps import PreparedPair, Step, TextProcessing
from vanda_py.text.tokens import LOST

_BATCH_PAIRS = 500
_FAMILIAR = np.array([100, 3000, 100_000])
"""A learned n-gram of each length gains log10(1 + this / the count of its rarest word in the corpus)."""


class Origin(NamedTuple):
    """A pair of the corpus or, if `learned`, of the file of learned pairs. Lines count from 1."""

    line: int
    learned: bool
    source: str
    target: str


class Lessons:
    """The learned pairs, and what follows from them. It only grows; unlearning starts a new one."""

    def __init__(self) -> None:
        self.text, self.lines = "", 0
        """Of the file, as far as it has been taken in."""
        self.latest: dict[str, Origin] = {}
        self.linked: list[Origin] = []
        """The pairs of `rules`, in its order."""
        self.rules, self.gains = LearnedRules(), Gains()


class Memory(Part, kind="corpus"):
    """A corpus as words and links, and as it was written. Threads may share one, and processes its directory."""

    def __init__(
        self,
        words: Sequence[Vocabulary[str]],
        corpus: AlignedCorpus,
        lexicon: Lexicon,
        jumps: Array,
        transcript: Transcript,
        lines: Array,
        steps: Sequence[Step],
    ) -> None:
        """`lines` has the line of the transcript for each pair, and `steps` make words of a new pair."""
        self.words, self.corpus, self.lexicon, self.jumps = words, corpus, lexicon, jumps
        self.transcript, self.lines, self.text = transcript, lines, TextProcessing(tuple(steps))
        self.lessons, self.lock = Lessons(), threading.RLock()
        self.file: Path | None = None
        self._trained_words = [len(side) for side in words]
        self._stamp: tuple[int, ...] | None = None

    def to_data(self) -> dict[str, Any]:
        data = {name: getattr(self, name) for name in ("corpus", "lexicon", "jumps", "transcript", "lines")}
        words = [side.names[:count] for side, count in zip(self.words, self._trained_words, strict=True)]
        return data | {"words": words, "steps": self.text.steps}

    @classmethod
    def from_data(cls, data: Mapping[str, Any]) -> Self:
        arrays = AlignedCorpus(*data["corpus"]), Lexicon(*data["lexicon"]), data["jumps"]
        return cls(
            [*map(Vocabulary, data["words"])], *arrays, Transcript(*data["transcript"]), data["lines"], data["steps"]
        )

    def __reduce__(self) -> tuple[Any, ...]:
        return self.from_data, (self.to_data(),), {"file": self.file, "text": self.lessons.text}

    def __setstate__(self, state: Mapping[str, Any]) -> None:
        self.file = state["file"]
        self._take_in(state["text"])

    def open_files(self, directory: Path) -> None:
        self.file = directory.resolve() / LEARNED_FILE

    def save_files(self, directory: Path) -> None:
        """Add the learned pairs to those that the directory may have already."""
        path = directory.resolve() / LEARNED_FILE
        with self.current() as lessons:
            if lessons.text and path != self.file:
                with _locked(path):
                    there = _read(path)
                    known = set(there.split("\n"))
                    _write(path, there + "".join(f"{line}\n" for line in lessons.text.split("\n") if line not in known))

    def remember(self, sources: Sequence[str], targets: Sequence[str]) -> None:
        """Add pairs. They are in the directory, if the model has one, before this returns."""
        require_lines("each side", sources, targets)
        if len(sources) != len(targets):
            raise VandaError(f"there are {len(sources):,} source lines, but {len(targets):,} target lines")
        added = "".join(map(_checked_line, range(1, len(sources) + 1), sources, targets))
        with self.lock:
            if self.file is None:
                self._take_in(self.lessons.text + added)
                return
            with _locked(self.file):
                self.refresh()
                _write(self.file, text := self.lessons.text + added)
                stamp = _stamp_of(self.file)
            self._take_in(text)
            self._stamp = stamp

    def refresh(self) -> None:
        """Follow the file, to which another process may have added, or which a person may have edited."""
        if self.file and _stamp_of(self.file) != self._stamp:
            with self.lock:
                if (stamp := _stamp_of(self.file)) != self._stamp:
                    self._take_in(_read(self.file))
                    self._stamp = stamp

    @contextlib.contextmanager
    def current(self) -> Iterator[Lessons]:
        """Yield the lessons, up to date and safe from other threads."""
        with self.lock:
            self.refresh()
            yield self.lessons

    def recall(self, source: str, ambiguous: bool = True) -> Origin | None:
        """Return the pair with this source that was learned last or else, of the trained ones, the commonest."""
        self.refresh()
        source = plain(source)
        if learned := self.lessons.latest.get(source):
            return learned
        line = self.transcript.find(source, ambiguous)
        return None if line is None else Origin(line + 1, False, *self.transcript.pair(line))

    def trained_origin(self, pair: int) -> Origin:
        """Return the line behind a pair of `corpus`."""
        line = int(self.lines[pair])
        return Origin(line + 1, False, *self.transcript.pair(line))

    def align(self, pairs: Sequence[PreparedPair], method: str = "posterior") -> Ragged:
        """Return the links between the tokens of pairs. One that is empty on a side, or too long, has none."""
        lengths = np.array([[len(side.tokens) for side in pair] for pair in pairs], np.int64).reshape(-1, 2)
        usable = np.flatnonzero((lengths.min(axis=1) > 0) & (lengths.max(axis=1) <= limits.PAIR_WORDS))
        rows: list[list[tuple[int, int]]] = [[] for _ in pairs]
        if len(usable):
            sources, targets = ([pairs[number][side].words for number in usable.tolist()] for side in range(2))
            new: Vocabulary[str] = Vocabulary()

            def numbered(lines: list[list[str]], known: Vocabulary[str]) -> Ragged:
                first_new = self.lexicon.totals.shape[1] + len(known)
                return Ragged.from_rows([[known.ids.get(w) or first_new + new.add(w) for w in line] for line in lines])

            texts = numbered(sources, self.words[0]), numbered(targets, self.words[1])
            links = align_pairs(self.lexicon, self.jumps, *texts, numbered(sources, self.words[1]).values, method)
            for number, row in zip(usable.tolist(), links.rows(), strict=True):
                rows[number] = _with_ties(row, pairs[number].ties)
        return Ragged.from_rows(rows, LINK)

    def _take_in(self, text: str) -> None:
        lessons = self.lessons if text.startswith(self.lessons.text) else Lessons()
        added = text[len(lessons.text) :]
        lines = parse_pairs(added, self.file or LEARNED_FILE, lessons.lines + 1)
        origins = [Origin(line, True, source, target) for line, source, target in lines]
        for first in range(0, len(origins), _BATCH_PAIRS):
            self._add(lessons, origins[first : first + _BATCH_PAIRS])
        lessons.text, lessons.lines, self.lessons = text, lessons.lines + added.count("\n"), lessons

    def _add(self, lessons: Lessons, origins: list[Origin]) -> None:
        pairs = [self.text.prepare_pair(origin.source, origin.target) for origin in origins]
        links = self.align(pairs)
        for token in (token for pair in pairs for token in pair.source.tokens):
            if token.kind == "number" and token.word[0].isdecimal():
                token.word = LOST  # The translation lacks this number, and no rule should teach that.
        sources, targets = (
            Ragged.from_rows([[*map(words.add, pair[side].words)] for pair in pairs])
            for side, words in enumerate(self.words)
        )
        lessons.linked += origins
        lessons.rules.add(AlignedCorpus.of(sources, targets, links))
        codes = np.array([code_of(word) for pair in pairs for word in pair.target.words], np.int64)
        counts = self.lexicon.totals[TARGET_SIDE].take(targets.values, mode="clip") + 1
        rarest = np.minimum.accumulate([np.roll(counts, shift) for shift in range(len(_FAMILIAR))])
        lessons.gains.add(Ragged(targets.offsets, codes), np.log10(1 + _FAMILIAR[:, None] / rarest))
        lessons.latest.update((plain(origin.source), origin) for origin in origins)


def _with_ties(links: list[tuple[int, int]], ties: list[tuple[int, int]]) -> list[tuple[int, int]]:
    sources, targets = {i for i, _ in ties}, {j for _, j in ties}
    return sorted([*ties, *((i, j) for i, j in links if i not in sources and j not in targets)])


def _checked_line(number: int, source: str, target: str) -> str:
    sides = [side.strip(" \t\r\n") for side in (source, target)]
    if not any(sides):
        return ""
    if not all(side.strip() for side in sides):
        raise VandaError(f"pair {number} has an empty side, so nothing was learned")
    if any(len(side) > limits.LEARNED_CHARACTERS for side in sides):
        raise VandaError(f"pair {number} has over {limits.LEARNED_CHARACTERS:,} characters, so nothing was learned")
    if any(character == "\0" or "\ud800" <= character <= "\udfff" for character in {*source, *target}):
        raise VandaError(f"pair {number} is not text, so nothing was learned")
    return format_pair(*sides)


def _stamp_of(path: Path) -> tuple[int, ...] | None:
    try:
        status = path.stat()
    except FileNotFoundError:
        return None
    return status.st_ino, status.st_size, status.st_mtime_ns


def _read(path: Path) -> str:
    return read_text(path) if path.exists() else ""


def _write(path: Path, text: str) -> None:
    """Appending would be quicker, but a kill could leave half of a translation, which looks like a whole one."""
    with write_atomically(path) as file:
        file.write(text)
        file.flush()
        os.fsync(file.fileno())


@contextlib.contextmanager
def _locked(path: Path) -> Iterator[None]:
    import filelock

    lock = filelock.FileLock(path.with_name(f".{path.name}.lock"))
    try:
        lock.acquire()
    except OSError as error:
        raise FormatError(f"cannot be written: {error.strerror or error}", path) from None
    try:
        yield
    finally:
        lock.release()
