import itertools
import random
import warnings

import pytest

import vanda_py as vp

SUBJECTS = {
    "Ein Mann": "A man",
    "Ein Hund": "A dog",
    "Eine Frau": "A woman",
    "Ein Mädchen": "A girl",
    "Ein kleiner Junge": "A small boy",
    "Ein kleiner Vogel": "A small bird",
}
VERBS = {"sieht": "sees", "hat": "has", "sucht": "seeks", "mag": "likes"}
OBJECTS = {
    "Wasser": "water",
    "Sand": "sand",
    "Brot": "bread",
    "Post": "mail",
    "Feuer": "fire",
    "ein rotes Schild": "a red sign",
    "ein rotes Haus": "a red house",
    "ein Haus": "a house",
}


def sentences(subjects=SUBJECTS, verbs=VERBS, objects=OBJECTS, templates=("{} {} {}.", "{} {} {}.")):
    """Return a pair for each subject, verb and object."""
    triples = list(itertools.product(subjects.items(), verbs.items(), objects.items()))
    random.Random(0).shuffle(triples)
    return [tuple(map(lambda form, words: form.format(*words), templates, zip(*row))) for row in triples]  # noqa: B905


def trained(pairs, **options):
    """Return a small model, with the default text steps."""
    sources, targets = map(list, zip(*pairs, strict=True))
    recipe = vp.Recipe(order=3, classes=0, context_lexicon=False, rounds=0)
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", vp.VandaWarning)
        return vp.train(sources, targets, ["x"], ["x"], recipe=recipe, jobs=1, **options)


@pytest.fixture(scope="session", name="sentences")
def sentences_fixture():
    return sentences


@pytest.fixture(scope="session", name="trained")
def trained_fixture():
    return trained


@pytest.fixture(scope="session")
def model(tmp_path_factory):
    """German to English, from raw text, and through a model directory."""
    directory = tmp_path_factory.mktemp("text") / "model"
    trained(sentences()).save(directory)
    return vp.load_model(directory)


@pytest.fixture(scope="session")
def translate(model):
    return model.decoder().translate
