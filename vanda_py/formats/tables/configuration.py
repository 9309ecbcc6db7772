"""`joshua.config` and `moses.ini`. A setting that would change the result is followed, or is an error."""

from __future__ import annotations

import math
import re
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple, NoReturn

from vanda_py.core import limits
from vanda_py.core.vocabulary import tokenize
from vanda_py.errors import FormatError, warn
from vanda_py.formats.files import PathLike, parse_numbers, read_text
from vanda_py.formats.tables.dialects import DIALECTS, JOSHUA, MOSES, Dialect, dialect_named

WEIGHT_LINE = re.compile(r"([^ \t=]+)(?:[ \t]*=[ \t]*|[ \t]+)([^ \t]+)(?:[ \t]+#.*)?")
_SETTING = re.compile(r"([^ \t=]+)[ \t]*=[ \t]*(.*)")
_CDEC_INI = re.compile(r"(formalism|grammar|add_pass_through_rules|scfg_\w+)[ \t]*=.*")

# Settings for pruning, resources and the layout of the output, which come from our own options.
_JOSHUA_HARMLESS = (
    "v|c|config|threads|numparalleldecoders|amortize|cachedrulessize|filtergrammar|nodotchart|poplimit"
    "|numtranslationoptions|reorderinglimit|topn|useuniquenbest|outputformat|includealignindex|nbestlist|inputfile"
    "|servertype|serverport|showweights|weightfile|rescoreforestweight|latticedecoding|lm"
    "|usesentspecifictm|addcombinedcost|usetreenbest|usekenlm|usecubeprune|usebeamandthresholdprune|regexpgrammar"
)
_MOSES_HARMLESS = (
    "verbose|threads|description|no-cache|minphr-memory|input-file|stack.*|beam-threshold|cube-pruning-.*|rule-limit"
    "|(translation-option|early-discarding)-threshold|max-.*trans-opt.*|distortion-limit|s2t-parsing-algorithm"
    "|.*n-best.*|print-.*|report-.*|.*translation-(all-)?details|.*search-graph.*|alignment-output-file|server.*"
    "|output-unknowns|sort-word-alignment|start-translation-id|mbr-(size|scale)|unknown-word-(prefix|suffix)"
)
_MOSES_SWITCHES = "(drop|mark)-unknown|l?minimum-bayes-risk|consensus-decoding|always-create-.*|default-non-term-.*"
# The settings that leave the result as it is, with the values for which they do.
_JOSHUA_USUAL = {
    "markoovs|trueoovsonly|parse|constrainparse|useposlabels|fuzzymatching": "(?i)false",
    "search": "cky",
    "inputtype": "plain",
    _JOSHUA_HARMLESS: ".*",
}
_MOSES_USUAL = {
    _MOSES_HARMLESS: ".*",
    f"{_MOSES_SWITCHES}|(in|out)put-factors|decoding-graph-backoff|source-label-overlap": "0|false",
    "inputtype": "0|3",
    "search-algorithm": "3|5",
    "non-terminals": "X",
    "xml-input": "pass-through",
    "mapping": r"(0 )?T 0|([0-9]+) T \2",  # Each table is a path of its own.
}
_JOSHUA_FEATURES = {
    "LanguageModel": {"-lm_type", "-lm_order", "-lm_file", "-oov_feature"},
    "StateMinimizingLanguageModel": {"-lm_type", "-lm_order", "-lm_file", "-oov_feature"},
    "WordPenalty": set(),
    "OOVPenalty": set(),
    "SourcePath": set(),
    "PhrasePenalty": {"-owner"},
}
"""The feature functions that we have, with the options that leave them as ours are."""
_MOSES_KINDS = {
    "TranslationModel": re.compile(r"PhraseDictionary(Memory|OnDisk|Scope3|ALSuffixArray)?|ProbingPT|RuleTable"),
    "LM": re.compile(r"(KEN|SRI|IRST)LM"),
    **{name: re.compile(name) for name in ("WordPenalty", "UnknownWordPenalty", "PhrasePenalty")},
}


@dataclass
class Configuration:
    """What a weights file, or a decoder's configuration with the weights in it, says about the model."""

    weights: dict[str, float] = field(default_factory=dict)
    max_span: int | None = None
    labels: dict[str, str] = field(default_factory=dict)
    """The `goal` and the `phrase` that replace the dialect's."""
    lowercase: bool = False


class _Line(NamedTuple):
    path: PathLike
    number: int
    text: str

    def fail(self, reason: str) -> NoReturn:
        raise FormatError(reason, self.path, self.number, text=self.text)

    def refuse(self, setting: str) -> NoReturn:
        self.fail(f"{setting} would change the result, and cannot be followed; remove it to decode without it")

    def weight(self) -> tuple[str, float]:
        match = WEIGHT_LINE.fullmatch(self.text)
        if not match or math.isnan(value := float(parse_numbers([match[2]])[0])):
            self.fail("expected a feature's name and a finite number")
        return match[1], value

    def span(self, text: str) -> int:
        if not re.fullmatch(r"-1|[1-9][0-9]{0,8}", text):
            self.fail("expected a span limit")
        return limits.INPUT_WORDS if text == "-1" else int(text)

    def named_file(self, name: str) -> Path:
        """Return a file that is named relative to the working directory, as the peers have it, or to this one."""
        for path in (Path(name), Path(self.path).parent / name):
            if path.is_file():
                return path
        self.fail(f"there is no file {name}, in the working directory or beside this file")


def _lines(path: PathLike, dialect: Dialect) -> Iterator[_Line]:
    for number, text in enumerate(read_text(path).split("\n"), 1):
        line = _Line(path, number, text.strip(" \t"))
        if not line.text or line.text.startswith(dialect.comments):
            continue
        if _CDEC_INI.fullmatch(line.text):
            line.fail("cdec.ini is not read; give its weights file, and its other settings as options")
        for other in DIALECTS.values():
            if other.name != dialect.name and other.sign.fullmatch(line.text):
                line.fail(f"these weights are not in the dialect {dialect.name}; use --dialect {other.name}")
        yield line


def _last_weights(entries: Iterable[tuple[_Line, str, float]]) -> dict[str, float]:
    weights: dict[str, float] = {}
    for line, name, value in entries:
        if name in weights:
            warn(f"{line.path}:{line.number}: {name} has a second weight, which replaces the first")
        weights[name] = value
    return weights


def _listed_weights(lines: Iterable[_Line]) -> dict[str, float]:
    return _last_weights((line, *line.weight()) for line in lines)


def _summed_weights(lines: Iterable[_Line]) -> dict[str, float]:
    weights: dict[str, float] = {}
    for line in lines:
        name, value = line.weight()
        if name in weights:
            warn(f"{line.path}:{line.number}: {name} has a second weight, which is added to the first")
        weights[name] = weights.get(name, 0.0) + value
    return weights


def _is_usual(setting: str, value: str, usual: dict[str, str]) -> bool:
    return any(re.fullmatch(names, setting) and re.fullmatch(values, value) for names, values in usual.items())


def _one_span(spans: list[tuple[_Line, int]]) -> int | None:
    for line, span in spans:
        if span != spans[0][1]:
            line.refuse("a span limit that differs from the first table's")
    return spans[0][1] if spans else None


def _read_joshua(lines: Iterator[_Line]) -> Configuration:
    listed, settings = _joshua_settings(lines)
    if not settings:
        return Configuration(_summed_weights(listed))  # This is a weights file.
    result = Configuration(lowercase=bool(settings.pop("lowercase", None)))  # Joshua does not look at its value.
    for line, name in settings.pop("weightsfile", [])[-1:]:
        result.weights = _summed_weights(_lines(line.named_file(name), JOSHUA)) if name else {}
    result.weights |= _listed_weights(listed)
    for line, pairs in settings.pop("weightoverwrite", [])[-1:]:
        result.weights |= _listed_weights(line._replace(text=pair) for pair in re.findall(r"\S+\s*\S*", pairs))
    for key, label in (("goalsymbol", "goal"), ("defaultnonterminal", "phrase")):
        for _, name in settings.pop(key, []):
            result.labels[label] = name.strip("[]")
    owners, result.max_span = _joshua_tables(settings.pop("tm", []))
    _follow_joshua_features(settings.pop("featurefunction", []), owners, result.weights)
    for key, values in settings.items():
        for line, value in values:
            if not _is_usual(key, value, _JOSHUA_USUAL):
                line.refuse(line.text.partition("=")[0].strip())
    # Tables are named in the order of their weights.
    ranks = {f"tm_{owner}": rank for rank, owner in enumerate([*owners, "glue"])}
    result.weights = dict(sorted(result.weights.items(), key=lambda item: ranks.get(item[0].rpartition("_")[0], -1)))
    return result


def _joshua_settings(lines: Iterator[_Line]) -> tuple[list[_Line], dict[str, list[tuple[_Line, str]]]]:
    """Return the lines with weights, and the values of each setting, in whose name case, - and _ do not count."""
    listed, settings = [], defaultdict(list)
    for line in lines:
        if setting := _SETTING.fullmatch(line.text):
            settings[re.sub("[-_]", "", setting[1].lower())].append((line, setting[2]))
        else:
            listed.append(line)
    return listed, settings


def _joshua_tables(tables: list[tuple[_Line, str]]) -> tuple[list[str], int | None]:
    """Return the owners of the tables other than glue, and their span limit."""
    owners: list[str] = []
    spans = []
    for line, value in tables:
        kind, *words = tokenize(value) or [""]
        options = dict(zip(words[::2], words[1::2], strict=False))
        owner, limit = (options["-owner"], options.get("-maxspan", "")) if "-owner" in options else [*words, "", ""][:2]
        if kind in ("moses", "phrase"):
            line.refuse("a phrase table")
        span = line.span(limit)
        if owner == "glue":
            continue
        # The last owner's name serves all further tables, so only it may be shared.
        if owners and owner != owners[-1] and (owner in owners or len(set(owners)) < len(owners)):
            line.refuse("another owner after tables that share one")
        owners.append(owner)
        spans.append((line, span))
    return owners, _one_span(spans)


def _follow_joshua_features(features: list[tuple[_Line, str]], owners: list[str], weights: dict[str, float]) -> None:
    """Refuse the feature functions that we lack, and silence the weights of those that are not switched on."""
    declared = set()
    for line, value in features:
        name, *words = tokenize(value) or [""]
        if name not in _JOSHUA_FEATURES:
            line.refuse(f"the feature function {name}")
        for option in (word for word in words if re.match("-[a-z]", word) and word not in _JOSHUA_FEATURES[name]):
            line.refuse(f"the option {option}")
        if name == JOSHUA.rule_count and set(owners) - set(words[1:] or ["pt"]):
            line.refuse("a PhrasePenalty for only some of the tables")
        declared.add(name)
    # Configurations from before `feature-function` have the penalties without naming them.
    if declared:
        weights |= dict.fromkeys(weights.keys() & _JOSHUA_FEATURES.keys() - declared, 0.0)


def _read_moses(lines: Iterator[_Line]) -> Configuration:
    sections = _moses_sections(lines)
    usual_names = _moses_features(sections.pop("feature", []))

    def usual(name: str) -> str:
        owner = next((own for own in usual_names if name == own or name.startswith(own + "_")), "")
        return usual_names.get(owner, "") + name.removeprefix(owner)

    weights: dict[str, float] = {}
    for line in sections.pop("weight-file", []):
        weights |= _moses_weights(_lines(line.named_file(line.text), MOSES), usual)
    weights |= _moses_weights(sections.pop("weight", []), usual)
    spans = [(line, line.span(line.text)) for line in sections.pop("max-chart-span", [])]
    for name, own in sections.items():
        for line in own:
            if not _is_usual(name, " ".join(tokenize(line.text)), _MOSES_USUAL):
                line.refuse(f"[{name}]")
    return Configuration(weights, _one_span(spans[:-1] or spans))  # The last of several is that of the glue.


def _moses_sections(lines: Iterator[_Line]) -> dict[str, list[_Line]]:
    """Return the lines of each section. An empty one that is a switch has its heading for a line."""
    sections: dict[str, list[_Line]] = {"weight": []}
    headings, name = {}, "weight"
    for line in lines:
        line = line._replace(text=re.split(r"[ \t]+#", line.text)[0])
        if heading := re.fullmatch(r"\[(.+)\]", line.text):
            name = heading[1]
            headings[name] = line
        else:
            sections.setdefault(name, []).append(line)
    return {name: [line] for name, line in headings.items() if re.fullmatch(_MOSES_SWITCHES, name)} | sections


def _moses_features(lines: list[_Line]) -> dict[str, str]:
    """Return the usual name of each feature that has one of its own, and refuse the features that we lack."""
    usual_names = {}
    counts: Counter[str] = Counter()
    for line in lines:
        first, *words = tokenize(line.text)
        kind = next((kind for kind, pattern in _MOSES_KINDS.items() if pattern.fullmatch(first)), None)
        if not kind:
            line.refuse(f"the feature {first}")
        for key, _, value in (word.partition("=") for word in words):
            if key.endswith("factor") and value != "0":
                line.refuse(f"{key}={value}")
            if key == "name":
                usual_names[value] = f"{kind}{counts[kind]}"
        counts[kind] += 1
    return usual_names


def _moses_weights(lines: Iterable[_Line], usual: Callable[[str], str]) -> dict[str, float]:
    entries = []
    for line in lines:
        first, *rest = tokenize(line.text)
        if first.endswith("=") and len(rest) > 1:
            name, values = first[:-1], parse_numbers(rest).tolist()
            if math.isnan(sum(values)):
                line.fail("expected a feature's name, = and finite numbers")
        else:
            name, *values = line.weight()
        entries += [(line, MOSES.column(usual(name), index, len(values)), each) for index, each in enumerate(values)]
    return _last_weights(entries)


_READERS = {JOSHUA.name: _read_joshua, MOSES.name: _read_moses}


def read_configuration(path: PathLike, dialect: str = "cdec") -> Configuration:
    """Read a list of weights, or the configuration of the dialect's decoder."""
    lines, reader = _lines(path, dialect_named(dialect)), _READERS.get(dialect)
    return reader(lines) if reader else Configuration(_listed_weights(lines))
