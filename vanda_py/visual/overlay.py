"""Draws attention over a photograph, as in the paper's figures 5 and 6."""

from __future__ import annotations

import base64
import html
import io
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import PIL.Image

from vanda_py.formats.files import PathLike
from vanda_py.visual.grid import CROPPED, SIDE
from vanda_py.visual.images import read_pixels

_COLUMNS, _GAP, _CAPTION, _LONGEST_WORD = 4, 12, 24, 24
_VEIL = 0.85


def draw_attention(image: PathLike, words: Sequence[Mapping[str, Any]]) -> str:
    """Return an SVG with one panel for each word, as `describe` lists them. The photograph is embedded once.

    The less a word attends to a cell, the whiter the cell is. Beside the word stands the share of its
    attention that goes to the image at all.
    """
    jpeg = io.BytesIO()
    PIL.Image.fromarray(read_pixels(image)).save(jpeg, "JPEG", quality=90)
    cell, across, down = CROPPED // SIDE, CROPPED + _GAP, CROPPED + _CAPTION + _GAP
    width, height = _GAP + across * min(len(words), _COLUMNS), _GAP + down * -(-len(words) // _COLUMNS)
    parts = [
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{width}" height="{height}" viewBox="0 0 {width} {height}" '
        'font-family="sans-serif" font-size="15" fill="white">',
        f'<defs><image id="photograph" width="{CROPPED}" height="{CROPPED}" '
        f'href="data:image/jpeg;base64,{base64.b64encode(jpeg.getvalue()).decode()}"/></defs>',
        f'<rect width="{width}" height="{height}"/>',
    ]
    for number, word in enumerate(words):
        (row, column), cells = divmod(number, _COLUMNS), np.array(word["cells"])
        veils = _VEIL * (1 - cells / max(cells.max(), 1e-9) * cells.sum())
        label = "".join(c if c.isprintable() else "\ufffd" for c in word["word"][:_LONGEST_WORD])
        parts += [
            f'<g transform="translate({_GAP + across * column} {_GAP + _CAPTION + down * row})">',
            f'<text y="-7" fill="black">{html.escape(label)}{"…" * (len(word["word"]) > _LONGEST_WORD)}</text>',
            f'<text x="{CROPPED}" y="-7" text-anchor="end" fill="#666">{cells.sum():.0%}</text>',
            '<use href="#photograph"/>',
            *(
                f'<rect x="{cell * x}" y="{cell * y}" width="{cell}" height="{cell}" fill-opacity="{veil:.2f}" '
                'shape-rendering="crispEdges"/>'
                for (y, x), veil in np.ndenumerate(veils)
            ),
            "</g>",
        ]
    return "\n".join([*parts, "</svg>\n"])
