"""What the page may ask for, and the limits on it."""

from __future__ import annotations

from typing import Annotated, Any, NamedTuple

from pydantic import BaseModel, ConfigDict, Field, ValidationError

MOST_WORDS = MOST_DERIVATIONS = 200
MOST_CHARACTERS = 10_000
MOST_GRAMMAR_CHARACTERS = 200_000
MOST_POPS = MOST_SPAN = 100_000
MOST_WEIGHT = 1_000_000
MOST_JSON_BYTES = 4 << 20
MOST_PHOTOGRAPH_BYTES = 32 << 20

_TEXT = f"A text can have at most {MOST_CHARACTERS:,} characters."
LIMITS_IN_WORDS = {
    **dict.fromkeys(("sentence", "wanted", "source", "target"), _TEXT),
    "grammar": f"An edited grammar can have at most {MOST_GRAMMAR_CHARACTERS:,} characters.",
    "pop_limit": f"The pop limit must be a whole number from 1 to {MOST_POPS:,}.",
    "max_span": f"The span limit must be a whole number from 1 to {MOST_SPAN:,}.",
    "beam": "The beam must be a number above 0.",
    "k": f"The list can have from 1 to {MOST_DERIVATIONS} derivations.",
    "weights": f"A weight must be a number from -{MOST_WEIGHT:,} to {MOST_WEIGHT:,}.",
    "size": f"Text can take up at most {MOST_JSON_BYTES >> 20} MiB, and a photograph {MOST_PHOTOGRAPH_BYTES >> 20}.",
}

Json = dict[str, Any]
_Name = Annotated[str, Field(max_length=1000)]
_Text = Annotated[str, Field(max_length=MOST_CHARACTERS)]
_Grammar = Annotated[str, Field(max_length=MOST_GRAMMAR_CHARACTERS)]


class Launch(NamedTuple):
    """What the command line said. These are the only paths that Studio reads."""

    paths: tuple[str, ...]
    arguments: dict[str, Any]
    """The keyword arguments of `load_model`."""
    sentences: str | None = None
    learns: bool = False


class Refusal(Exception):
    """A request that cannot be answered. It carries the JSON that tells the page why."""

    def __init__(self, message: str, line: int | None = None, column: int | None = None) -> None:
        super().__init__(message, line, column)
        self.json = {"error": message, "line": line, "column": column}

    @staticmethod
    def of(error: ValidationError) -> Refusal:
        """Return the refusal of a request that is past a limit or malformed."""
        fields = [str(each) for each in error.errors()[0]["loc"]]
        malformed = f"Studio cannot use the setting “{'.'.join(fields)}”. Choose Start afresh."
        return Refusal(next((LIMITS_IN_WORDS[name] for name in fields if name in LIMITS_IN_WORDS), malformed))


class Strict(BaseModel):
    """A request with no other fields than those declared."""

    model_config = ConfigDict(extra="forbid", allow_inf_nan=False, frozen=True)


class Variant(Strict):
    """The model of the command line, in some direction and perhaps with its first file edited."""

    grammar: _Grammar | None = None
    direction: tuple[_Name, _Name] | None = None
    """The source and the target. A grammar that lacks either keeps its own direction."""
    scorer: bool = True


class Limits(Strict):
    """The limits of the search. None switches one off."""

    pop_limit: Annotated[int, Field(ge=1, le=MOST_POPS)] | None = None
    beam: Annotated[float, Field(gt=0)] | None = None
    max_span: Annotated[int, Field(ge=1, le=MOST_SPAN)] | None = None


class Settings(Strict):
    """Everything that decides a translation."""

    variant: Variant = Variant()
    sentence: _Text = ""
    weights: Annotated[
        dict[_Name, Annotated[float, Field(ge=-MOST_WEIGHT, le=MOST_WEIGHT)]], Field(max_length=1000)
    ] = {}
    """Those that differ from the model's."""
    limits: Limits = Limits()
    k: Annotated[int, Field(ge=1, le=MOST_DERIVATIONS)] = 20
    unique: bool = True
    photograph: _Name | None = None
    """What the upload was answered with."""


class Question(Strict):
    """Settings, and what the page wants to see of their result."""

    settings: Settings
    rank: Annotated[int, Field(ge=0)] = 0
    part: Annotated[int, Field(ge=0)] = 0
    """Which sentence of the text."""
    width: Annotated[float, Field(gt=0)] = 1400
    wanted: _Text = ""


class Edit(Strict):
    """A new text for the model's first file."""

    grammar: _Grammar
    base: _Name
    """The fingerprint of the text that was edited."""


class Lesson(Strict):
    """A pair to learn."""

    source: _Text
    target: _Text


class View(Strict):
    """The part of the page's address that holds the user's work."""

    fragment: str
