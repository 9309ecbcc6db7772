"""Where the cells of the 7 by 7 grid lie in an image."""

from __future__ import annotations

from collections.abc import Iterable

import numpy as np

from vanda_py.formats.entities import Box
from vanda_py.runtime.arrays import Array

SIDE = 7
CELLS = SIDE * SIDE
RESIZED, CROPPED = 256, 224
"""An image is squashed to a square of the first size, and its middle is cut out at the second."""

MARGIN = (RESIZED - CROPPED) // 2
EDGES = np.linspace(MARGIN, MARGIN + CROPPED, SIDE + 1) / RESIZED
"""The borders between the cells, as shares of the image's width or height."""


def cells_of(boxes: Iterable[Box]) -> Array:
    """Say for each cell, row by row, whether any of the boxes overlaps it."""
    cells = np.zeros((SIDE, SIDE), bool)
    for left, top, right, bottom in boxes:
        cells |= np.outer((top < EDGES[1:]) & (bottom > EDGES[:-1]), (left < EDGES[1:]) & (right > EDGES[:-1]))
    return cells.ravel()


def cell_centre(cell: int) -> tuple[float, float]:
    """Return the middle of a cell, as shares of the image's width and height."""
    row, column = divmod(cell, SIDE)
    return float(EDGES[column : column + 2].mean()), float(EDGES[row : row + 2].mean())
