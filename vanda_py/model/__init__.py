"""Models, their directories, and how other files become one."""

from vanda_py.model.loading import load, load_model
from vanda_py.model.model import Model

__all__ = ["Model", "load", "load_model"]
