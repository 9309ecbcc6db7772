"""Translates texts of any shape, and whole files, with a model."""

from __future__ import annotations

import re
from collections.abc import Callable
from functools import partial
from typing import NamedTuple

from vanda_py.core.automaton import StringAutomaton
from vanda_py.corpus.exact_matches import ExactMatches
from vanda_py.decoder import Decoder
from vanda_py.errors import FormatError, LimitError, NoDerivationError
from vanda_py.formats.documents.document import STAND_IN, has_same_marks, has_words, split_margins
from vanda_py.formats.documents.opening import describe_languages, languages_agree, open_document
from vanda_py.formats.files import PathLike, write_bytes
from vanda_py.model.model import Model
from vanda_py.runtime.parallel import map_in_order

_WRAPPED = re.compile(r"(<g([0-9]+)>)(.*)(</g\2>)")


class FileReport(NamedTuple):
    """What `translate_file` did."""

    translated: int
    """The distinct passages that the model translated."""
    kept: int
    """The entries that had a translation already."""
    left: int
    """The entries or passages that got no translation, or none that a program could use."""


def translate_passage(decoder: Decoder, text: str) -> str:
    """Translate a passage of a document. Its line breaks, its margins and its tags survive with any model."""
    if not has_words(text):
        return text
    before, core, after = split_margins(text)
    # The model remembers single lines, and text without the tags around it, more often than the whole.
    if "\n" in core and not _is_remembered(decoder, core):
        return "\n".join(translate_passage(decoder, line) for line in text.split("\n"))
    if (wrapped := _WRAPPED.fullmatch(core)) and not _is_remembered(decoder, core):
        return before + wrapped[1] + translate_passage(decoder, wrapped[3]) + wrapped[4] + after
    has_marks = bool(STAND_IN.search(core))
    if not has_marks or _knows_tags(decoder):
        translation = str(decoder.translate(core))
        if not has_marks or has_same_marks(core, translation):
            return before + translation + after
    return "".join(translate_passage(decoder, part) for part in STAND_IN.split(text))


def _is_remembered(decoder: Decoder, text: str) -> bool:
    return any(
        step.memory.recall(text, step.ambiguous) for step in decoder.text.steps if isinstance(step, ExactMatches)
    )


def _knows_tags(decoder: Decoder) -> bool:
    """A model that splits at blanks alone takes a tag for part of a word, so it gets the text between tags."""
    tagged = "<g1>a</g1>"
    return tagged not in StringAutomaton.of(decoder.text.prepare(tagged)).words


def _attempt(decoder: Decoder, text: str) -> str | None:
    try:
        return translate_passage(decoder, text)
    except (NoDerivationError, LimitError):
        return None


def translate_file(
    model: Model,
    path: PathLike,
    output: PathLike,
    *,
    jobs: int | None = None,
    progress: Callable[[int, int], None] = lambda done, total: None,
) -> FileReport:
    """Fill in a PO or XLIFF file, or translate a web page, subtitles or plain text, and write the result.

    Translations that are there stay, and new ones are marked for review. `progress` hears of each passage.
    """
    document, languages = open_document(path), model.languages
    if not languages_agree(document.languages, languages):
        wanted, own = describe_languages(document.languages), describe_languages(languages)
        raise FormatError(f"it is to be translated {wanted}, but the model translates {own}", path)
    passages, translations = document.passages(), {}
    results = map_in_order(partial(_attempt, model.decoder()), passages, jobs)
    for passage, translation in zip(passages, results, strict=True):
        translations[passage] = translation
        progress(len(translations), len(passages))
    write_bytes(output, document.filled(translations.get, languages[1]))
    return FileReport(sum(map(bool, translations.values())), document.kept, document.left)
