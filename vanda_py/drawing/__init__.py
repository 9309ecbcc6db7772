"""Pictures of grammars, derivations and forests: for notebooks, files, the terminal and Studio."""

from vanda_py.drawing.figures import Panels, Step, draw, panels
from vanda_py.drawing.terminal import explain

__all__ = ["Panels", "Step", "draw", "explain", "panels"]
