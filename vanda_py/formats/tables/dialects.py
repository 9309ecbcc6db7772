"""The conventions in which cdec, Joshua and Moses differ. All three run on the same decoder."""

from __future__ import annotations

import functools
import math
import re
from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass, replace
from typing import NamedTuple

from vanda_py.errors import VandaError

BEGIN, END = "<s>", "</s>"


class Fires(NamedTuple):
    """A feature, and the value that it gets each time."""

    name: str
    value: float


# cdec's and Joshua's word penalty is the log10 of exp(-1) a word.
PER_WORD = -1 / math.log(10)
_GLUE, _PASS_THROUGH, _WORD_PENALTY = Fires("Glue", 1.0), Fires("PassThrough", 1.0), Fires("WordPenalty", PER_WORD)


@dataclass(frozen=True)
class Dialect:
    """One decoder's feature names, signs, log base, glue and rule for unknown words. The defaults are cdec's."""

    name: str = "cdec"
    sign: re.Pattern[str] = re.compile(r"(LanguageModel|PhraseModel_[0-9]+)[ \t=].*")
    """A line that marks a weights file as this decoder's."""
    comments: tuple[str, ...] = ("#",)
    goal: str = "S"
    phrase: str = "X"
    """The state that glue joins, and that a copied word has."""
    glue: Fires = _GLUE
    unknown_word: Fires = _PASS_THROUGH
    word_penalty: Fires = _WORD_PENALTY
    rule_count: str | None = None
    """The feature that counts rules. Without one, `Arity_0`, `Arity_1`, ... count those of each rank."""
    counts_built_in_rules: bool = True
    fixed_weights: tuple[str, ...] = ()
    """The features that weigh 1 unless they are given a weight, and are neither tuned nor listed."""
    max_span: int = 15
    tables: tuple[str, ...] = ("PhraseModel",)
    """What the bare numbers of each table are named after. The last serves all further tables."""
    glue_table: str = "PhraseModel"
    numbered: re.Pattern[str] = re.compile(r"(PhraseModel)_[0-9]+")
    """The feature of a bare number, with its table."""
    has_costs: bool = False
    """Whether bare numbers are negated, and counted apart from the named features among them."""
    has_probabilities: bool = False
    """Whether a side ends in its label and all scores are bare probabilities, as in the tables of Moses."""
    reserved: str | None = None
    """The words that cannot be in a table, if they are more than those that look like a child."""
    escapes: bool = False
    """Whether the grammar spells `[`, `]` and `|` as `-lsb-`, `-rsb-` and `-pipe-`."""
    language_models: tuple[tuple[str, str], ...] = ()
    """The features for each model's probability and for its unknown words, where the weights name them."""
    always_counts_unknown_words: bool = True
    lm_factor: float = 1.0
    """What log10 probabilities are multiplied by."""
    has_markers: bool = False
    """Whether glue rules spell out `<s>` and `</s>`, which then count as words."""
    copies_known_words: bool = True
    lattice_feature: str = "LatticeCost_{}"
    lists_zeros: bool = False
    """Whether a k-best line has the features that are 0."""
    number_format: str = "%.8g"

    @property
    def final(self) -> str:
        """The state of a whole sentence."""
        return self.goal + END * self.has_markers

    def language_model(self, index: int) -> tuple[str, str]:
        """Return the features for a model's probability and for its count of unknown words."""
        name = f"LanguageModel{index + 1 if index else ''}"
        return name, f"{name}_OOV"

    def column(self, table: str, index: int, count: int) -> str:
        """Return the feature of one of a rule's `count` bare numbers."""
        return f"{table}_{index}"

    def for_weights(self, names: Collection[str]) -> Dialect:
        """Return the dialect with the names that a user's weights give to tables and language models."""
        return self

    def format_features(self, values: Mapping[str, float]) -> str:
        """Return the features of a k-best line."""
        return _template(tuple(values), self.number_format) % tuple(values.values())

    def format_weights(self, weights: Mapping[str, float]) -> list[str]:
        """Return the lines of a weights file."""
        return [f"{name} {float(value)!r}" for name, value in weights.items()]


@functools.lru_cache(256)
def _template(names: tuple[str, ...], number_format: str) -> str:
    return " ".join(f"{name.replace('%', '%%')}={number_format}" for name in names)


class _Joshua(Dialect):
    def language_model(self, index: int) -> tuple[str, str]:
        return f"lm_{index}", f"lm_{index}_oov"

    def for_weights(self, names: Collection[str]) -> Dialect:
        owners = dict.fromkeys(match[1] for match in map(self.numbered.fullmatch, names) if match)
        return replace(self, tables=tuple(name for name in owners if name != self.glue_table) or self.tables)


class _Moses(Dialect):
    """The features of a table or a language model form a vector, and the only one of a vector has no number."""

    _MODEL = re.compile(r"((?:KEN|SRI|IRST)?LM[0-9]+)(?:_[01])?")

    def language_model(self, index: int) -> tuple[str, str]:
        return self.language_models[index] if index < len(self.language_models) else (f"LM{index}", f"LM{index}_1")

    def column(self, table: str, index: int, count: int) -> str:
        return table if count == 1 else f"{table}_{index}"

    def for_weights(self, names: Collection[str]) -> Dialect:
        tables, models = (
            sorted({match[1] for match in map(pattern.fullmatch, names) if match})
            for pattern in (self.numbered, self._MODEL)
        )
        glue = tables.pop() if len(tables) > 1 and tables[-1] in names else f"TranslationModel{len(tables) or 1}"
        return replace(
            self,
            tables=tuple(tables) or self.tables,
            glue_table=glue,
            glue=self.glue._replace(name=glue),
            language_models=tuple((name if name in names else f"{name}_0", f"{name}_1") for name in models),
        )

    def format_features(self, values: Mapping[str, float]) -> str:
        listed = {name: value for name, value in values.items() if name not in self.fixed_weights}
        return " ".join(self._vectors(listed, self.number_format))

    def format_weights(self, weights: Mapping[str, float]) -> list[str]:
        return ["[weight]", *self._vectors(weights, "%r")]

    def _vectors(self, values: Mapping[str, float], number_format: str) -> Iterator[str]:
        vectors: dict[str, dict[int, float]] = {}
        for name, value in values.items():
            match = self.numbered.fullmatch(name) or self._MODEL.fullmatch(name)
            vector = match[1] if match else name
            vectors.setdefault(vector, {})[int(name[len(vector) + 1 :] or 0)] = float(value)
        for name, own in vectors.items():
            yield f"{name}= " + " ".join(number_format % own.get(index, 0.0) for index in range(max(own) + 1))


CDEC = Dialect()
JOSHUA = _Joshua(
    name="joshua",
    sign=re.compile(r"tm_(pt|glue)_[0-9]+[ \t=].*|(tm|feature[-_]function)[ \t]*=[ \t]*[A-Za-z].*"),
    comments=("#", "//"),
    goal="GOAL",
    glue=Fires("tm_glue_0", 1.0),
    unknown_word=Fires("OOVPenalty", -100.0),
    rule_count="PhrasePenalty",
    counts_built_in_rules=False,
    tables=("tm_pt",),
    glue_table="tm_glue",
    numbered=re.compile(r"(tm_.+)_[0-9]+"),
    has_costs=True,
    reserved=rf"\[.+\]|{BEGIN}|{END}",
    escapes=True,
    always_counts_unknown_words=False,
    has_markers=True,
    lattice_feature="SourcePath",
    lists_zeros=True,
    number_format="%.3f",
)
MOSES = _Moses(
    name="moses",
    sign=re.compile(r"\[[a-z-]+\]|(TranslationModel0|WordPenalty0|LM0)=[ \t].*"),
    glue=Fires("TranslationModel1", math.log(2.718)),
    unknown_word=Fires("UnknownWordPenalty0", -100.0),
    word_penalty=Fires("WordPenalty0", -1.0),
    rule_count="PhrasePenalty0",
    fixed_weights=("UnknownWordPenalty0",),
    max_span=20,
    tables=("TranslationModel0",),
    glue_table="TranslationModel1",
    numbered=re.compile(r"((?:TranslationModel|PhraseDictionary[A-Za-z]*|ProbingPT)[0-9]+)(?:_[0-9]+)?"),
    has_probabilities=True,
    reserved=rf"\[.+\]|.*\|.*|{BEGIN}|{END}",
    always_counts_unknown_words=False,
    lm_factor=math.log(10),
    has_markers=True,
    copies_known_words=False,
    lists_zeros=True,
)
DIALECTS = {dialect.name: dialect for dialect in (CDEC, JOSHUA, MOSES)}


def dialect_named(name: str, weights: Collection[str] = ()) -> Dialect:
    """Return a dialect, with the names that some weights give to its tables and language models."""
    if name not in DIALECTS:
        raise VandaError(f"there is no dialect {name!r}; there are {', '.join(DIALECTS)}")
    return DIALECTS[name].for_weights(weights)
