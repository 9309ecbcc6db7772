"""cdec's markup of an input line: `<seg id="3" grammar="g.gz" grammar1="h">text</seg>`."""

from __future__ import annotations

import re
from typing import NamedTuple

from vanda_py.errors import VandaError

_ATTRIBUTE = re.compile(r"""[ \t]+([A-Za-z_][A-Za-z0-9_]*)[ \t]*=[ \t]*(?:"([^"]*)"|'([^']*)'|([^ \t>"']+))""")
_OPENING = re.compile(rf"[ \t]*<seg((?:{_ATTRIBUTE.pattern})*+)[ \t]*>")


class Segment(NamedTuple):
    """A sentence with its own rule tables."""

    text: str
    id: int | None = None
    tables: tuple[str, ...] = ()


def parse_segment(line: str) -> Segment:
    """Read one line. Without markup, it is just the sentence. As in cdec, what follows `</seg>` is dropped."""
    if not re.match(r"[ \t]*<seg[ \t>]", line, re.IGNORECASE):
        return Segment(line)
    opening = _OPENING.match(line)
    if not opening:
        raise VandaError('expected <seg name="value" ...>, in lower case')
    pairs = [(name, "".join(values)) for name, *values in _ATTRIBUTE.findall(opening[1])]
    attributes = dict(pairs)
    tables = [value for name, value in pairs if re.fullmatch("grammar[0-9]*", name)]
    if len(attributes) < len(pairs) or len(set(tables)) < len(tables):
        raise VandaError("<seg> repeats an attribute or a grammar")
    if not re.fullmatch("[0-9]{1,18}", attributes.get("id", "0")):
        raise VandaError("the id of <seg> must be a number")
    text = line[opening.end() :].partition("</seg>")[0]
    return Segment(text, int(attributes["id"]) if "id" in attributes else None, tuple(tables))
