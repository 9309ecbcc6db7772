"""Opens a document or a corpus by the ending of its name."""

from __future__ import annotations

import contextlib
import re
from collections.abc import Callable, Iterator, Sequence

from vanda_py.core.lines import require_lines
from vanda_py.errors import FormatError, VandaError
from vanda_py.formats.bitext import Bitext, Languages, read_csv, read_separated, same_language
from vanda_py.formats.documents.document import Document
from vanda_py.formats.documents.plain import PlainText, SubRip, WebVtt
from vanda_py.formats.files import PathLike, read_verbatim, suffix_of

_CATALOGS = (".po", ".pot")
_XLIFF = (".xlf", ".xliff")
_PAGES = (".html", ".htm", ".xhtml")
_PLAIN: dict[str, Callable[[PathLike], Document]] = {
    ".srt": SubRip,
    ".vtt": WebVtt,
    ".txt": PlainText,
    ".text": PlainText,
    "": PlainText,
}
_LINE_END = re.compile(r"\r\n|\r|\n")


@contextlib.contextmanager
def needing_the_extra(path: PathLike) -> Iterator[None]:
    """Turn a failed import into advice."""
    try:
        yield
    except ModuleNotFoundError as error:
        raise VandaError(f"{path} needs the package {error.name}; install vanda-py with the extra [files]") from None


def open_page(text: str) -> Document:
    """Return the document of some HTML."""
    from vanda_py.formats.documents.pages import Page

    return Page(text)


def open_document(path: PathLike) -> Document:
    """Read a PO or XLIFF file, a web page, subtitles or plain text."""
    suffix = suffix_of(path)
    with needing_the_extra(path):
        if suffix in _CATALOGS:
            from vanda_py.formats.documents.catalogs import Catalog

            return Catalog(path)
        if suffix in _XLIFF:
            from vanda_py.formats.documents.memories import Xliff

            return Xliff(path)
    if suffix in _PAGES:
        return open_page(read_verbatim(path))
    if suffix not in _PLAIN:
        endings = ", ".join(filter(None, (*_CATALOGS, *_XLIFF, *_PAGES, *_PLAIN)))
        raise FormatError(f"the name must tell the format, by one of the endings {endings}", path)
    return _PLAIN[suffix](path)


def read_corpus(*paths: PathLike, languages: Sequence[str | None] | None = None) -> Bitext:
    """Read the pairs of TMX, XLIFF, PO and CSV files, and of files as `read_bitext` takes them, one after another.

    `languages` gives the direction; by default the first file that names its own does. A file that goes the other
    way is turned round. Fuzzy and empty entries are left out, and a message of several lines gives a pair for each.
    """
    require_lines("languages", languages)
    source, target = languages or (None, None)
    corpus = Bitext([], [], (source, target))
    for path in paths:
        own = _directed(_read_pairs(path, corpus.languages), corpus.languages, path)
        corpus = corpus._replace(
            languages=(corpus.languages[0] or own.languages[0], corpus.languages[1] or own.languages[1])
        )
        for pair in zip(own.sources, own.targets, strict=True):
            for source, target in _line_pairs(*pair):
                corpus.sources.append(source)
                corpus.targets.append(target)
    source, target = corpus.languages
    if not source and target and not same_language(target, "en") and any(suffix_of(p) in _CATALOGS for p in paths):
        source = "en"  # gettext's messages are English unless the file says otherwise.
    return corpus._replace(languages=(source, target))


def _read_pairs(path: PathLike, languages: Languages) -> Bitext:
    suffix = suffix_of(path)
    if suffix == ".tmx":
        with needing_the_extra(path):
            from vanda_py.formats.documents.memories import read_tmx

        return read_tmx(path, languages)
    if suffix not in (*_CATALOGS, *_XLIFF):
        return read_csv(path) if suffix == ".csv" else read_separated(path)
    document = open_document(path)
    pairs = list(document.pairs())
    return Bitext([source for source, _ in pairs], [target for _, target in pairs], document.languages)


def languages_agree(first: Languages, second: Languages) -> bool:
    """Say whether two pairs of codes can mean the same direction. None agrees with any language."""
    return all(same_language(a, b) for a, b in zip(first, second, strict=True) if a and b)


def describe_languages(languages: Languages) -> str:
    """Return a direction for a message."""
    return " ".join(f"{word} {code}" for word, code in zip(("from", "into"), languages, strict=True) if code)


def _directed(own: Bitext, wanted: Languages, path: PathLike) -> Bitext:
    turned = Bitext(own.targets, own.sources, (own.languages[1], own.languages[0]))
    for candidate in (own, turned):
        if languages_agree(candidate.languages, wanted):
            return candidate
    raise FormatError(f"it translates {describe_languages(own.languages)}, not {describe_languages(wanted)}", path)


def _line_pairs(source: str, target: str) -> list[tuple[str, str]]:
    """Return a message as pairs of single lines: line by line if both sides have as many, and otherwise joined."""
    if not _LINE_END.search(source + target):
        return [(source, target)]
    sources, targets = ([line.strip() for line in _LINE_END.split(text) if line.strip()] for text in (source, target))
    if len(sources) == len(targets):
        return list(zip(sources, targets, strict=True))
    return [(" ".join(sources), " ".join(targets))]
