"""Reading and writing files as vanda-py's commands do, for programs that want to behave alike."""

from vanda_py.formats.corpus import pair_up
from vanda_py.formats.documents.opening import languages_agree, open_page
from vanda_py.formats.files import (
    is_irtg,
    is_stream,
    read_input_lines,
    read_lines,
    read_text,
    suffix_of,
    write_atomically,
)
from vanda_py.model.directory import check_destination
from vanda_py.model.documents import translate_passage
from vanda_py.training.checkpoints import checkpoints_for, discard_checkpoints

__all__ = [
    "check_destination",
    "checkpoints_for",
    "discard_checkpoints",
    "is_irtg",
    "is_stream",
    "languages_agree",
    "open_page",
    "pair_up",
    "read_input_lines",
    "read_lines",
    "read_text",
    "suffix_of",
    "translate_passage",
    "write_atomically",
]
