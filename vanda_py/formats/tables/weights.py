"""Feature weights: one `name value` a line, also within Joshua's configuration, or the vectors of `moses.ini`."""

from __future__ import annotations

import math
import re
from collections import Counter
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple, NoReturn

from vanda_py.core.vocabulary import tokenize
from vanda_py.errors import FormatError, warn
from vanda_py.formats.files import PathLike, parse_numbers, read_text, write_atomically
from vanda_py.formats.tables.dialects import JOSHUA_COLUMN, MOSES, MOSES_COLUMN, MOSES_LM, dialect_named

_LINE = re.compile(r"([^ \t=]+)(?:[ \t]*=[ \t]*|[ \t]+)([^ \t]+)(?:[ \t]+#.*)?")
_SETTING = re.compile(r"([^ \t=]+)[ \t]*=[ \t]*(.*)")
# What marks a file as another decoder's.
_SIGNS = {
    "cdec": re.compile(r"(LanguageModel|PhraseModel_[0-9]+)[ \t=].*"),
    "joshua": re.compile(r"tm_(pt|glue)_[0-9]+[ \t=].*|(tm|feature[-_]function)[ \t]*=[ \t]*[A-Za-z].*"),
    "moses": re.compile(r"\[[a-z-]+\]|(TranslationModel0|WordPenalty0|LM0)=[ \t].*"),
}
_MOSES_KINDS = {
    "TranslationModel": re.compile(r"PhraseDictionary.*|ProbingPT|RuleTable"),
    "LM": re.compile(r"(KEN|SRI|IRST)LM"),
    **{name: re.compile(name) for name in ("WordPenalty", "UnknownWordPenalty", "PhrasePenalty")},
}


@dataclass
class Configuration:
    """What a weights file, or a decoder's configuration with the weights in it, says about the model."""

    weights: dict[str, float] = field(default_factory=dict)
    max_span: int | None = None


class _Line(NamedTuple):
    path: PathLike
    number: int
    text: str

    def fail(self, reason: str) -> NoReturn:
        raise FormatError(reason, self.path, self.number, text=self.text)

    def weight(self) -> tuple[str, float]:
        match = _LINE.fullmatch(self.text)
        if not match or math.isnan(value := float(parse_numbers([match[2]])[0])):
            self.fail("expected a feature's name and a finite number")
        return match[1], value

    def span(self, text: str) -> int:
        if not re.fullmatch(r"-1|[1-9][0-9]{0,8}", text):
            self.fail("expected a span limit")
        return int(text)


def _lines(path: PathLike, dialect: str) -> Iterator[_Line]:
    comments = ("#", "//") if dialect == "joshua" else ("#",)
    for number, text in enumerate(read_text(path).split("\n"), 1):
        line = _Line(path, number, text.strip(" \t"))
        if line.text and not line.text.startswith(comments):
            for other, sign in _SIGNS.items():
                if other != dialect and sign.fullmatch(line.text):
                    line.fail(f"these weights are not in the dialect {dialect}; use --dialect {other}")
            yield line


def read_weights(path: PathLike, dialect: str = "cdec") -> dict[str, float]:
    """Read a weights file, `joshua.config` or `moses.ini`. Moses' vector `Name0` gives `Name0_0`, `Name0_1`, ..."""
    return read_configuration(path, dialect).weights


def read_configuration(path: PathLike, dialect: str = "cdec") -> Configuration:
    """Read the weights and, where the file has one, the span limit."""
    reader = {"cdec": _read_cdec, "joshua": _read_joshua, "moses": _read_moses}[dialect_named(dialect).name]
    return reader(_lines(path, dialect))


def _replace(weights: dict[str, float], line: _Line, name: str, value: float) -> None:
    if name in weights:
        warn(f"{line.path}:{line.number}: {name} has a second weight, which replaces the first")
    weights[name] = value


def _read_cdec(lines: Iterator[_Line]) -> Configuration:
    result = Configuration()
    for line in lines:
        _replace(result.weights, line, *line.weight())
    return result


def _read_joshua(lines: Iterator[_Line]) -> Configuration:
    weights: dict[str, float] = {}
    spans: dict[str, int] = {}

    def add(line: _Line) -> None:
        name, value = line.weight()
        if name in weights:
            warn(f"{line.path}:{line.number}: {name} has a second weight, which is added to the first")
        weights[name] = weights.get(name, 0.0) + value

    for line in lines:
        if not (setting := _SETTING.fullmatch(line.text)):
            add(line)
            continue
        key, words = re.sub("[-_]", "", setting[1].lower()), tokenize(setting[2])
        if key == "tm":
            options = dict(zip(words[1::2], words[2::2], strict=False))
            owner, span = (
                (options["-owner"], options.get("-maxspan")) if "-owner" in options else [*words, "", "", ""][1:3]
            )
            spans[f"tm_{owner}"] = line.span(span or "")
        elif key == "weightsfile" and words:
            for own in _lines(Path(line.path).parent / setting[2], "joshua"):
                add(own)
        elif key == "oovlist" or (key, words) in (("markoovs", ["true"]), ("trueoovsonly", ["true"])):
            warn(f"{line.path}:{line.number}: {setting[1]} is not applied")
    # Tables are named in the order of their weights.
    rank = {owner: index for index, owner in enumerate(spans)}
    ordered = sorted(
        weights, key=lambda name: rank.get(m[1], len(rank)) if (m := JOSHUA_COLUMN.fullmatch(name)) else -1
    )
    span_limit = max((span for span in spans.values() if span > 0), default=None)
    return Configuration({name: weights[name] for name in (ordered if spans else weights)}, span_limit)


def _read_moses(lines: Iterator[_Line]) -> Configuration:
    result, section = Configuration(), "[weight]"
    vectors: list[tuple[_Line, str, list[float]]] = []
    usual_names: dict[str, str] = {}
    counts: Counter[str] = Counter()
    for line in lines:
        first, *rest = tokenize(re.split(r"[ \t]#", line.text)[0])
        if re.fullmatch(r"\[.+\]", first):
            section = first
        elif section == "[max-chart-span]":
            result.max_span = result.max_span or line.span(first)
        elif section == "[feature]":
            for kind in (kind for kind, pattern in _MOSES_KINDS.items() if pattern.fullmatch(first)):
                usual_names |= {word[5:]: f"{kind}{counts[kind]}" for word in rest if word.startswith("name=")}
                counts[kind] += 1
        elif section == "[weight]" and first.endswith("=") and len(rest) > 1:
            if math.isnan(sum(values := parse_numbers(rest).tolist())):
                line.fail("expected a feature's name, = and finite numbers")
            vectors.append((line, first[:-1], values))
        elif section == "[weight]":
            name, value = line.weight()
            vectors.append((line, name, [value]))
    for line, name, values in vectors:
        for index, value in enumerate(values):
            _replace(result.weights, line, MOSES.column(usual_names.get(name, name), index, len(values)), value)
    return result


def moses_vectors(values: Mapping[str, float]) -> dict[str, list[float]]:
    """Put the features of each of Moses' tables and language models together again."""
    vectors: dict[str, dict[int, float]] = {}
    for name, value in values.items():
        match = MOSES_COLUMN.fullmatch(name) or MOSES_LM.fullmatch(name)
        vector = match[1] if match else name
        vectors.setdefault(vector, {})[int(name[len(vector) + 1 :] or 0)] = value
    return {name: [own.get(index, 0.0) for index in range(max(own) + 1)] for name, own in vectors.items()}


def write_weights(weights: Mapping[str, float], path: PathLike, dialect: str = "cdec") -> None:
    """Write a weights file. For Moses, that is the section `[weight]` of its configuration."""
    for name, value in weights.items():
        match = _LINE.fullmatch(f"{name} {float(value)!r}")
        if not match or match[1] != name or name[0] == "#" or set(name) & set("\r\n") or not math.isfinite(value):
            raise FormatError(f"the format cannot hold the weight {name!r} = {value}", path)
    lines = [f"{name} {float(value)!r}" for name, value in weights.items()]
    if dialect_named(dialect).name == "moses":
        vectors = moses_vectors(weights).items()
        lines = ["[weight]", *(f"{name}= {' '.join(repr(float(v)) for v in values)}" for name, values in vectors)]
    with write_atomically(path) as file:
        file.writelines(f"{line}\n" for line in lines)
