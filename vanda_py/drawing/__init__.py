"""Pictures of grammars, derivations and forests: for notebooks, files, the terminal and Studio."""

from vanda_py.drawing.figures import Panels, Step, draw, panels
from vanda_py.drawing.notation import Piece
from vanda_py.drawing.terminal import explain

__all__ = ["Panels", "Piece", "Step", "draw", "explain", "panels"]
