"""N-gram language models in the ARPA format."""

from __future__ import annotations

import re
from itertools import pairwise

import numpy as np

from vanda_py.core.vocabulary import Vocabulary
from vanda_py.errors import FormatError, warn
from vanda_py.features.ngram import BEGIN_WORD, END_WORD, UNKNOWN_WORD, NgramModel
from vanda_py.features.ngram_tables import Ngrams, build_tables
from vanda_py.formats.files import PathLike, parse_numbers
from vanda_py.formats.tokens import TokenBlock, read_tokens
from vanda_py.runtime.arrays import NONE, Array

_KENLM_BINARY = ("mmap lm ", "this is a KenLM binary; bring the ARPA text file that it was built from")
_COUNT = re.compile(r"ngram([0-9]{1,9})=([0-9]{1,18})")
_MISSING_UNKNOWN = -100.0
_LOG_OF_ZERO = -99.0
_UNKNOWN_IN_CAPITALS = "<UNK>"  # Another name for <unk>, unless a file has both.


def read_arpa(path: PathLike, name: str = "LanguageModel") -> NgramModel:
    """Read a back-off model of any order. Its value as a feature is a log10 probability."""
    reader = _Reader(path)
    for block in read_tokens(path, _KENLM_BINARY):
        reader.read(block)
    return reader.model(name)


def _numbers(block: TokenBlock, tokens: Array) -> Array:
    texts, indices = block.distinct(tokens)
    numbers = parse_numbers(texts)
    for index in np.flatnonzero(np.isnan(numbers)):
        if texts[index].lower() in ("-inf", "-infinity"):
            numbers[index] = _LOG_OF_ZERO
    return numbers.take(indices)


class _Reader:
    def __init__(self, path: PathLike) -> None:
        self.path = path
        self.started = self.ended = False
        self.counts: list[int] = []
        self.words: Vocabulary[str] = Vocabulary()
        self.orders: list[Ngrams] = []
        self.parts: list[tuple[Array, ...]] | None = None
        """The pieces of the open section: words, probabilities, back-offs and line numbers."""

    def read(self, block: TokenBlock) -> None:
        openers = block.lines.values[block.lines.offsets[:-1]]
        markers = np.flatnonzero(block.convert(openers, lambda text: text.startswith("\\"), bool))
        for marker, stop in pairwise([-1, *markers.tolist(), block.lines.size]):
            if marker >= 0:
                self._read_marker(block, marker)
            if self.parts is None:
                for line in range(marker + 1, stop):
                    self._read_header(block, line)
            elif marker + 1 < stop:
                self.parts.append(self._read_ngrams(block, np.arange(marker + 1, stop)))

    def _read_header(self, block: TokenBlock, line: int) -> None:
        text = "".join(block.words(line))
        if self.ended:
            block.fail(line, "text follows \\end\\")
        elif not self.started:
            if not text.startswith("#"):
                block.fail(line, "expected \\data\\, with which an ARPA file begins")
        elif (match := _COUNT.fullmatch(text)) and int(match[1]) == len(self.counts) + 1:
            self.counts.append(int(match[2]))
        else:
            block.fail(line, f"expected 'ngram {len(self.counts) + 1}=COUNT' or \\1-grams:")

    def _read_marker(self, block: TokenBlock, line: int) -> None:
        if self.ended:
            block.fail(line, "text follows \\end\\")
        if self.parts is not None:
            self._close_section(block, line, self.parts)
        done = len(self.orders)
        if self.started and not self.counts:
            block.fail(line, "expected 'ngram 1=COUNT'")
        expected = "\\data\\" if not self.started else f"\\{done + 1}-grams:" if done < len(self.counts) else "\\end\\"
        if block.words(line) != [expected]:
            block.fail(line, f"expected {expected}")
        self.ended = expected == "\\end\\"
        self.parts = [] if self.started and not self.ended else None
        self.started = True

    def _read_ngrams(self, block: TokenBlock, lines: Array) -> tuple[Array, ...]:
        order, tokens = len(self.orders) + 1, block.lines.values
        starts, extra = block.lines.offsets[lines], block.lines.lengths[lines] - order - 1
        reason = f"expected a log probability, {order} word{'s' * (order > 1)} and perhaps a back-off weight"
        block.refuse((extra < 0) | (extra > 1), reason, lines)
        probabilities = _numbers(block, tokens[starts])
        block.refuse(~(probabilities > -1e30), "the log probability is not a number", lines)
        block.refuse(probabilities > 0, "the log probability is positive", lines)
        backoffs = np.zeros(len(lines))
        backoffs[extra == 1] = _numbers(block, tokens[starts[extra == 1] + order + 1])
        block.refuse(~(np.abs(backoffs) < 1e30), reason, lines)
        if order == len(self.counts):
            block.refuse(backoffs != 0, "an n-gram of the highest order has a back-off weight", lines)
        spelled = tokens[starts[:, None] + np.arange(1, order + 1)]
        if order == 1:
            words = np.array([[self.words.add(block.types[t])] for t in spelled[:, 0].tolist()], np.int32)
        else:
            words = block.convert(spelled, self._number)
            block.refuse((words == NONE).any(axis=1), "a word of this n-gram is not among the 1-grams", lines)
        return words, probabilities, backoffs, block.line_numbers[lines]

    def _number(self, word: str) -> int:
        ids = self.words.ids
        return ids.get(word, ids.get(UNKNOWN_WORD, NONE) if word == _UNKNOWN_IN_CAPITALS else NONE)

    def _close_section(self, block: TokenBlock, line: int, parts: list[tuple[Array, ...]]) -> None:
        order = len(self.orders) + 1
        nothing = (np.zeros((0, order), np.int32), np.zeros(0), np.zeros(0), np.zeros(0, np.int64))
        words, probabilities, backoffs, line_numbers = map(np.concatenate, zip(nothing, *parts, strict=True))
        if len(words) != self.counts[order - 1]:
            block.fail(
                line,
                f"the header promises {self.counts[order - 1]:,} {order}-grams, but there are {len(words):,}",
            )
        keys = np.zeros(len(words), np.int64)
        for column in words.T:
            if keys.max(initial=0) >= (1 << 62) // max(1, len(self.words)):
                keys = np.unique(keys, return_inverse=True)[1]
            keys = keys * len(self.words) + column
        if (np.diff(np.sort(keys)) == 0).any():
            repeat = np.setdiff1d(np.arange(len(keys)), np.unique(keys, return_index=True)[1])[0]
            text = " ".join(self.words.names[word] for word in words[repeat])
            raise FormatError("this n-gram is listed twice", self.path, int(line_numbers[repeat]), text=text)
        self.orders.append(Ngrams(words, probabilities, backoffs))
        if order == 1 and UNKNOWN_WORD not in self.words.ids:
            self.words = Vocabulary(UNKNOWN_WORD if name == _UNKNOWN_IN_CAPITALS else name for name in self.words.names)

    def model(self, name: str) -> NgramModel:
        if not self.ended:
            raise FormatError(
                "the file is cut off: it lacks \\end\\" if self.started else "there is no \\data\\", self.path
            )
        for word in (BEGIN_WORD, END_WORD):
            if word not in self.words.ids:
                raise FormatError(f"{word} is not among the 1-grams", self.path)
        if UNKNOWN_WORD not in self.words.ids:
            warn(f"{self.path} has no {UNKNOWN_WORD}; unknown words get the log10 probability {_MISSING_UNKNOWN:g}")
            words, probabilities, backoffs = self.orders[0]
            words = np.append(words, self.words.add(UNKNOWN_WORD))[:, None]
            self.orders[0] = Ngrams(words, np.append(probabilities, _MISSING_UNKNOWN), np.append(backoffs, 0.0))
        return NgramModel(
            self.words, build_tables(self.orders, self.words.ids[BEGIN_WORD], self.words.ids[END_WORD]), name
        )
