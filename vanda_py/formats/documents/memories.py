"""The XML files of translators: TMX, and XLIFF 1 and 2."""

from __future__ import annotations

import copy
import io
from collections.abc import Iterator
from typing import Any
from xml.sax.saxutils import escape, quoteattr

from lxml import etree

from vanda_py.errors import FormatError
from vanda_py.formats.bitext import Bitext, Languages, same_language
from vanda_py.formats.documents.document import Document, Mark, Passage, Translate
from vanda_py.formats.files import PathLike, read_bytes

LANG = "{http://www.w3.org/XML/1998/namespace}lang"
_CONTAINERS = ("g", "pc", "mrk", "hi")  # The inline elements that hold text. The others hold code, or nothing.
_UNTRANSLATED = ("new", "needs-translation", "initial")


def parse_xml(content: bytes, path: PathLike, *roots: str) -> Any:
    """Entities from outside are errors, and libxml2 bounds how far the others may expand."""
    parser = etree.XMLParser(resolve_entities="internal", no_network=True, load_dtd=False, strip_cdata=False)
    try:
        tree = etree.parse(io.BytesIO(content), parser)
    except etree.XMLSyntaxError as error:
        raise FormatError(f"cannot be read as XML: {error.msg.partition(', line ')[0]}", path, error.lineno) from None
    if _name(tree.getroot()) not in roots:
        raise FormatError(f"expected <{roots[0]}>, but the file holds <{_name(tree.getroot())}>", path)
    return tree


def _name(element: Any) -> str:
    """Return an element's name without its namespace. A comment has none."""
    return element.tag.rpartition("}")[2] if isinstance(element.tag, str) else ""


def _pieces(element: Any) -> Iterator[str | Mark]:
    yield element.text or ""
    for child in element:
        name, markup = _name(child), etree.tostring(child, encoding="unicode", with_tail=False)
        key = next(filter(None, map(child.get, ("rid", "startRef", "id", "i", "mid"))), "") if name else ""
        is_protected = child.get("mtype") == "protected" or child.get("translate") == "no"
        if name in _CONTAINERS and not is_protected and (child.text or len(child)):
            yield Mark(markup[: markup.index(">") + 1], "open", name + key)
            yield from _pieces(child)
            yield Mark(markup[markup.rindex("<") :], "close", name + key)
        elif name in ("bpt", "bx", "sc", "ept", "ex", "ec"):
            yield Mark(markup, "close" if name.startswith("e") else "open", key)
        else:
            yield Mark(markup, "empty", name + key)
        yield child.tail or ""


def _passage(element: Any, like: Passage | None = None) -> Passage:
    return Passage(list(_pieces(element)), escape, like)


def _pair(source: Any, target: Any) -> tuple[str, str]:
    passage = _passage(source)
    return passage.text, _passage(target, passage).text


def read_tmx(path: PathLike, languages: Languages) -> Bitext:
    """Read the pairs of two languages. By default those are the file's source language and its only other one."""
    root = parse_xml(read_bytes(path), path, "tmx").getroot()
    units = [
        {variant.get(LANG) or variant.get("lang", ""): variant.find("{*}seg") for variant in unit.iterfind("{*}tuv")}
        for unit in root.iter("{*}tu")
    ]
    codes = list({code.lower(): code for unit in units for code in unit}.values())
    header = root.find("{*}header")
    declared = "*all*" if header is None else header.get("srclang", "*all*")
    source = languages[0] or (next(iter(codes), "") if declared == "*all*" else declared)
    own = closest_code(codes, source)
    others = [code for code in codes if code != own]
    if not languages[1] and len(others) != 1:
        raise FormatError(f"name two of its languages ({', '.join(codes) or 'none'}) with --tokenize SRC TGT", path)
    target = languages[1] or others[0]
    result = Bitext([], [], (source, target))
    for unit in units:
        first = unit.pop(closest_code(list(unit), source), None)
        second = unit.get(closest_code(list(unit), target))
        if first is not None and second is not None:
            for side, text in zip(result[:2], _pair(first, second), strict=True):
                side.append(text)
    if not result.sources:
        raise FormatError(f"it has no pair of {source} and {target}; its languages are {', '.join(codes)}", path)
    return result


def closest_code(codes: list[str], wanted: str) -> str:
    """Return the code that is wanted, or else one of the same language."""
    exact = [code for code in codes if code.lower() == wanted.lower().replace("_", "-")]
    return next(iter(exact or [code for code in codes if same_language(code, wanted)]), "")


class Xliff(Document):
    """Units without a translation get one, in a state that asks for review."""

    def __init__(self, path: PathLike) -> None:
        self._content = read_bytes(path)
        self._tree = parse_xml(self._content, path, "xliff")
        root = self._tree.getroot()
        self._is_version_2 = root.get("version", "1").startswith("2")
        self._holders = [root] if self._is_version_2 else root.findall("{*}file")
        self._attributes = ("srcLang", "trgLang") if self._is_version_2 else ("source-language", "target-language")
        sources, targets = ({holder.get(name) for holder in self._holders} - {None, ""} for name in self._attributes)
        if len(sources) > 1 or len(targets) > 1:
            raise FormatError("it holds several pairs of languages; give one file for each", path)
        self.languages = next(iter(sources), None), next(iter(targets), None)
        units = root.iter("{*}segment" if self._is_version_2 else "{*}trans-unit")
        self._units = [unit for unit in units if _is_translatable(unit)]
        self._missing = [unit for unit in self._units if not _has_translation(unit)]
        self.kept = len(self._units) - len(self._missing)

    def pairs(self) -> Iterator[tuple[str, str]]:
        for unit in filter(_has_translation, self._units):
            if _state(unit) not in _UNTRANSLATED and not _state(unit).startswith("needs-"):
                yield from [_pair(_source(unit), unit.find("{*}target"))] * (unit.get("approved") != "no")

    def passages(self) -> list[str]:
        return list(dict.fromkeys(_passage(_source(unit)).text for unit in self._missing))

    def filled(self, translate: Translate, language: str | None = None) -> bytes:
        self.left = 0
        for unit in self._missing:
            passage = _passage(_source(unit))
            if translation := translate(passage.text):
                self._set_target(unit, passage.restored(translation))
            else:
                self.left += 1
        for holder in self._holders if language and not self.languages[1] else ():
            holder.set(self._attributes[1], str(language).replace("_", "-"))
        return self._serialized()

    def _set_target(self, unit: Any, markup: str) -> None:
        source, target = _source(unit), unit.find("{*}target")
        if target is None:
            target = source.makeelement(source.tag.replace(_name(source), "target"), nsmap=source.nsmap)
            target.tail, source.tail = source.tail, unit.text if not (unit.text or "").strip() else None
            source.addnext(target)
        default = quoteattr(source.nsmap.get(None, ""))
        parsed = etree.fromstring(f"<target xmlns={default}>{markup}</target>")
        target.text, target[:] = parsed.text, [copy.deepcopy(child) for child in parsed]
        if self._is_version_2:
            # Its other states say that a translator has been at work.
            unit.attrib.update({"state": "initial", "subState": "vanda-py:needs-review"})
        else:
            target.attrib.update({"state": "needs-review-translation", "state-qualifier": "mt-suggestion"})

    def _serialized(self) -> bytes:
        encoding = self._tree.docinfo.encoding or "UTF-8"
        is_declared = b"<?xml" in self._content[:8] or encoding.upper() != "UTF-8"
        content: bytes = etree.tostring(self._tree, encoding=encoding, xml_declaration=is_declared)
        if self._content.endswith(b"\n"):
            content += b"\n"
        return content.replace(b"\n", b"\r\n") if b"\r\n" in self._content else content


def _source(unit: Any) -> Any:
    """A target of XLIFF 1 has the segments of `<seg-source>`, if there is one."""
    return next((each for each in map(unit.find, ("{*}seg-source", "{*}source")) if each is not None), None)


def _state(unit: Any) -> str:
    return str(unit.get("state") or unit.find("{*}target").get("state", ""))


def _is_translatable(unit: Any) -> bool:
    wishes = (each.get("translate") for each in (unit, *unit.iterancestors()))
    has_text = _source(unit) is not None and bool(_passage(_source(unit)).text.strip())
    return has_text and next(filter(None, wishes), "yes") != "no"


def _has_translation(unit: Any) -> bool:
    """Some programs put a copy of the source into a target that they mark as new."""
    if (target := unit.find("{*}target")) is None:
        return False
    text, source_text = ("".join(each.itertext()).strip() for each in (target, _source(unit)))
    is_copy = _state(unit) in _UNTRANSLATED and text == source_text
    return not is_copy and bool(text or (len(target) and not source_text))
