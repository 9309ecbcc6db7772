"""Models, and how files become one."""

from vanda_py.formats.tables.dialects import CDEC
from vanda_py.model.loading import load, load_model
from vanda_py.model.model import Model, Scorer

DEFAULT_TABLE_SPAN = CDEC.max_span

__all__ = ["DEFAULT_TABLE_SPAN", "Model", "Scorer", "load", "load_model"]
