"""Scores derivations against an image (Nishihara et al. 2020). It needs the extra `vanda-py[visual]`."""

from importlib.util import find_spec

from vanda_py.errors import VandaError

if not all(map(find_spec, ("PIL", "safetensors", "tokenizers", "torch", "transformers"))):
    raise VandaError("images and scorers need an add-on; in a checkout of vanda-py, run: pip install '.[visual]'")

from vanda_py.formats.entities import Box, Caption, Phrase, read_boxes, read_captions
from vanda_py.visual.corpus import Corpus
from vanda_py.visual.grid import cell_centre
from vanda_py.visual.images import Image, read_image_list
from vanda_py.visual.overlay import draw_attention
from vanda_py.visual.recipe import PAPER, SYSTEMS, Recipe
from vanda_py.visual.regions import DEFAULT_RESNET, Regions
from vanda_py.visual.scorer import NeuralRescorer, VisualScorer
from vanda_py.visual.supervision import Entities, cross_supervision, visual_supervision
from vanda_py.visual.support import ImageSupport
from vanda_py.visual.train import train_scorer, translate_alone
from vanda_py.visual.translator import Judgement, Translator

__all__ = [
    "DEFAULT_RESNET",
    "PAPER",
    "SYSTEMS",
    "Box",
    "Caption",
    "Corpus",
    "Entities",
    "Image",
    "ImageSupport",
    "Judgement",
    "NeuralRescorer",
    "Phrase",
    "Recipe",
    "Regions",
    "Translator",
    "VisualScorer",
    "cell_centre",
    "cross_supervision",
    "draw_attention",
    "read_boxes",
    "read_captions",
    "read_image_list",
    "train_scorer",
    "translate_alone",
    "visual_supervision",
]
