"""The endpoints of LibreTranslate's API, and one that completes what a person has typed."""

from __future__ import annotations

import itertools
from functools import partial
from typing import Annotated, Any, Literal

import msgspec
from translate.lang.data import get_language

from vanda_cli.server.service import MOST_CHARACTERS, Refusal, Served, Service, check_lengths, joined
from vanda_py import files

MOST_TEXTS, MOST_ALTERNATIVES = 1000, 20

_Text = Annotated[str, msgspec.Meta(pattern=r"^[^\x00]*$")]
_Filled = Annotated[str, msgspec.Meta(pattern=r"^\s*+[^\s\x00][^\x00]*$")]
_Code = Annotated[str, msgspec.Meta(min_length=1, max_length=35)]


class Detection(msgspec.Struct):
    q: _Text | Annotated[list[_Text], msgspec.Meta(max_length=MOST_TEXTS)]

    @property
    def texts(self) -> list[str]:
        if not self.q:
            raise Refusal("Invalid request: missing q parameter")
        return [self.q] if isinstance(self.q, str) else self.q


class Translation(Detection):
    source: _Code
    target: _Code
    format: Literal["text", "html", ""] | None = None
    alternatives: Annotated[int, msgspec.Meta(le=MOST_ALTERNATIVES)] = 0


class Completion(msgspec.Struct):
    q: _Filled
    source: _Code
    target: _Code
    prefix: _Text = ""


class Suggestion(msgspec.Struct):
    q: _Filled
    s: _Filled
    source: _Code
    target: _Code


async def translate(service: Service, request: Translation) -> dict[str, Any]:
    """Translate one text or a list. Each field of the answer is a list if `q` is one."""
    texts, count, fields = request.texts, max(0, request.alternatives), dict[str, list[Any]]()
    source = request.source
    if source == "auto":
        guess = service.detect(" ".join(texts), request.target)[0]
        source, fields["detectedLanguage"] = guess.language, [guess._asdict()] * len(texts)
    served = service.find(source, request.target)
    if request.format == "html":
        results = [[await _translated_page(service, served, text)] for text in texts]
    else:
        paragraphs = [text.split("\n") if len(text) > MOST_CHARACTERS else [text] for text in texts]
        found = await service.map(partial(served.translations, alternatives=count), [*itertools.chain(*paragraphs)])
        results = [joined([found[paragraph] for paragraph in own]) for own in paragraphs]
    fields["translatedText"] = [own[0] for own in results]
    if count:
        fields["alternatives"] = [own[1:] for own in results]
    return {name: values[0] if isinstance(request.q, str) else values for name, values in fields.items()}


async def _translated_page(service: Service, served: Served, text: str) -> str:
    page = await service.run(lambda: files.open_page(text), len(text))
    found = await service.map(served.translations, await service.run(page.passages, len(text)))
    return await service.run(lambda: page.filled(lambda passage: found[passage][0], served.target).decode(), len(text))


async def complete(service: Service, request: Completion) -> dict[str, Any]:
    """Return the best translation that begins with what a person has typed."""
    served = service.find(request.source, request.target)
    check_lengths([request.q, request.prefix])
    work = partial(served.decoder.translate, request.q, prefix=request.prefix)
    return {"translatedText": str(await service.run(work, max(len(request.q), len(request.prefix))))}


async def detect(service: Service, request: Detection) -> list[dict[str, Any]]:
    """Say which of the served languages a text is in."""
    return [service.detect(" ".join(request.texts))[0]._asdict()]


async def suggest(service: Service, request: Suggestion) -> dict[str, Any]:
    """Learn that `s` is the translation of `q`."""
    await service.learn(service.find(request.source, request.target), request.q, request.s)
    return {"success": True}


def languages(service: Service) -> list[dict[str, Any]]:
    """List each language with those that it can be translated into."""
    codes = sorted({code for each in service.models for code in (each.source, each.target)})
    return [
        {**_named(code), "targets": sorted(each.target for each in service.models if each.source == code)}
        for code in codes
    ]


def settings(service: Service, has_key: bool, learns: bool) -> dict[str, Any]:
    """Describe the server, as some clients ask before they translate."""
    first = service.models[0]
    return {
        "charLimit": MOST_CHARACTERS,
        "frontendTimeout": 500,
        "apiKeys": has_key,
        "keyRequired": has_key,
        "suggestions": learns,
        "filesTranslation": False,
        "supportedFilesFormat": [],
        "language": {"source": _named(first.source), "target": _named(first.target)},
    }


def _named(code: str) -> dict[str, str]:
    known = get_language(code) or get_language(code.split("-")[0])
    return {"code": code, "name": known[0] if known else code}
