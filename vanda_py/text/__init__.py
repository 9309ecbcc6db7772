"""What happens to text before and after decoding."""

# A step registers itself when it is imported, and a stored model may have any of these.
from vanda_py.text import (  # noqa: F401
    accents,
    access_keys,
    case,
    compounds,
    enclosures,
    numbers,
    segmentation,
    sentences,
    spacing,
    spans,
    subwords,
    tokenizer,
)
