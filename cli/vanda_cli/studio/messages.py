"""What the page may ask for, and the limits on it."""

from __future__ import annotations

from typing import Annotated, Any, NamedTuple

from pydantic import BaseModel, ConfigDict, Field

MOST_WORDS = 200
MOST_GRAMMAR_CHARACTERS = 200_000
MOST_JSON_BYTES = 2 << 20
MOST_PHOTOGRAPH_BYTES = 32 << 20

Json = dict[str, Any]
_Name = Annotated[str, Field(max_length=1000)]
_Text = Annotated[str, Field(max_length=10_000)]


class Launch(NamedTuple):
    """What the command line said. These are the only paths that Studio reads."""

    paths: tuple[str, ...]
    arguments: dict[str, Any]
    """The keyword arguments of `load_model`."""
    sentences: str | None


class Refusal(Exception):
    """A request that cannot be answered. It carries the JSON that tells the page why."""

    def __init__(self, message: str, line: int | None = None, column: int | None = None) -> None:
        super().__init__(message, line, column)
        self.json = {"error": message, "line": line, "column": column}


class Strict(BaseModel):
    """A request with no other fields than those declared."""

    model_config = ConfigDict(extra="forbid", allow_inf_nan=False)


class Variant(Strict):
    """The model of the command line, in some direction and perhaps with its first file edited."""

    grammar: Annotated[str, Field(max_length=MOST_GRAMMAR_CHARACTERS)] | None = None
    source: _Name | None = None
    target: _Name | None = None


class Settings(Strict):
    """Everything that decides a translation. A limit of None is switched off."""

    variant: Variant = Variant()
    sentence: _Text = ""
    weights: Annotated[dict[_Name, Annotated[float, Field(ge=-1e6, le=1e6)]], Field(max_length=1000)] = {}
    """Those that differ from the model's."""
    off: Annotated[list[_Name], Field(max_length=1000)] = []
    pop_limit: Annotated[int, Field(ge=1, le=100_000)] | None = None
    beam: Annotated[float, Field(gt=0)] | None = None
    max_span: Annotated[int, Field(ge=1, le=100_000)] | None = None
    scorer: bool = True
    k: Annotated[int, Field(ge=1, le=200)] = 20
    unique: bool = True
    photograph: _Name | None = None
    """What the upload was answered with."""


class Question(Strict):
    """Settings, and what the page wants to see of their result."""

    settings: Settings
    rank: Annotated[int, Field(ge=0)] = 0
    width: Annotated[float, Field(gt=0)] = 1400
    wanted: _Text = ""
