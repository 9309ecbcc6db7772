"""`model.json`: the weights and settings, which people may edit, and the name of the archive."""

from __future__ import annotations

import json
from pathlib import Path
from typing import Annotated

import msgspec

from vanda_py.errors import FormatError
from vanda_py.formats.files import read_text, write_atomically
from vanda_py.formats.tables.dialects import CDEC, DIALECTS

FORMAT, VERSION = "vanda-py model", 3
MANIFEST = "model.json"
ARCHIVE_NAME = r"^arrays-[0-9a-f]{8}\.bin$"

_Limit = Annotated[int, msgspec.Meta(gt=0)] | None


class Manifest(msgspec.Struct, kw_only=True, forbid_unknown_fields=True):
    """The fields of the file."""

    format: str = FORMAT
    version: int = VERSION
    weights: dict[str, Annotated[float, msgspec.Meta(gt=-1e308, lt=1e308)]]
    source: str
    target: str
    pop_limit: _Limit
    beam: Annotated[float, msgspec.Meta(gt=0)] | None
    max_span: _Limit
    dialect: str = CDEC.name
    archive: Annotated[str, msgspec.Meta(pattern=ARCHIVE_NAME)]
    archive_bytes: Annotated[int, msgspec.Meta(gt=8)]
    scorer: Annotated[str, msgspec.Meta(pattern=r"^scorer-[0-9a-f]{8}$")] | msgspec.UnsetType | None = msgspec.UNSET
    """In version 2, the folder of a scorer."""

    def write(self, directory: Path) -> None:
        """Write the file, whole or not at all."""
        with write_atomically(directory / MANIFEST) as file:
            file.write(json.dumps(msgspec.to_builtins(self), ensure_ascii=False, indent=2) + "\n")


def read_manifest(directory: Path) -> Manifest:
    """Read and check the manifest of a model directory of any version so far."""
    path = directory / MANIFEST
    if not path.exists():
        if any(directory.glob("slice_*")):
            raise FormatError("this is a packed grammar of Joshua; bring a text table in cdec's format", directory)
        raise FormatError(f"this is not a model directory: it has no {MANIFEST}", directory)
    try:
        fields = json.loads(read_text(path))  # Unlike msgspec's errors, these have a line.
    except (ValueError, RecursionError) as error:
        line = getattr(error, "lineno", None)
        raise FormatError(f"not valid JSON: {getattr(error, 'msg', error)}", path, line) from None
    if not isinstance(fields, dict) or fields.get("format") != FORMAT:
        raise FormatError("this does not describe a model of vanda-py", path)
    if fields.get("version") not in range(1, VERSION + 1):
        reason = f"the model has format version {fields.get('version')}, and this release reads up to {VERSION}"
        raise FormatError(reason + "; upgrade vanda-py", path)
    if fields["version"] < VERSION:  # Those releases let any other field pass.
        fields = {name: value for name, value in fields.items() if name in Manifest.__struct_fields__}
    try:
        manifest = msgspec.convert(fields, Manifest)
    except msgspec.ValidationError as error:
        raise FormatError(str(error).replace("`$.", "`"), path) from None
    if manifest.dialect not in DIALECTS:
        raise FormatError(f"there is no dialect {manifest.dialect!r}; there are {', '.join(DIALECTS)}", path)
    return manifest
