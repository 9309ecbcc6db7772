"""Lists of images, and their pixels."""

from __future__ import annotations

import os
from pathlib import Path

import numpy as np
import PIL.Image
import PIL.ImageOps

from vanda_py.errors import FormatError
from vanda_py.formats.files import PathLike, read_lines
from vanda_py.runtime.arrays import Array
from vanda_py.visual.grid import CROPPED, MARGIN, RESIZED

Image = PathLike | Array
"""A photograph's file, a `.npy` file of its regions, or those regions themselves."""


def read_image_list(path: PathLike, folder: PathLike | None = None) -> list[Path | None]:
    """Read one path a line; an empty line gives None.

    A relative path starts at `folder`. The default is the list's own folder or, if the image is not
    there, the working directory.
    """
    starts = [Path(folder)] if folder is not None else [Path(path).parent, Path()]
    images: list[Path | None] = []
    for number, line in enumerate(read_lines(path), 1):
        name = line.strip(" \t")
        found = next((start / name for start in starts if os.path.isfile(start / name)), None)  # noqa: PTH113
        if name and not found:
            raise FormatError(f"there is no image file {starts[0] / name}", path, number)
        images.append(found)
    return images


def read_pixels(path: PathLike) -> Array:
    """Return a photograph as the ResNet sees it: upright, on white, resized and cropped; [row, column, RGB]."""
    try:
        with PIL.Image.open(path) as stored:
            image = PIL.ImageOps.exif_transpose(stored)
            if image.mode.startswith("I"):
                image = image.point(lambda value: value / 257)  # Converting alone would clip it to white.
            opaque = PIL.Image.alpha_composite(PIL.Image.new("RGBA", image.size, "white"), image.convert("RGBA"))
    except PIL.UnidentifiedImageError:
        raise FormatError("this is not an image that Pillow can read", path) from None
    except (OSError, ValueError, SyntaxError, PIL.Image.DecompressionBombError) as error:
        raise FormatError(f"cannot be read: {getattr(error, 'strerror', None) or error}", path) from None
    square = opaque.convert("RGB").resize((RESIZED, RESIZED), PIL.Image.Resampling.BILINEAR)
    return np.asarray(square)[MARGIN : MARGIN + CROPPED, MARGIN : MARGIN + CROPPED]
