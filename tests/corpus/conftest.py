import shutil

import pytest

import vanda_py as vp

RAW = {
    "Öffne %s in <b>Firefox</b>.": "Open %s in <b>Firefox</b>!",
    "Der Hund schläft.  Die Katze nicht.": 'The dog  sleeps; the CAT ("Tom") does not',
    "_Kopieren": "C_opy {all}",
}


@pytest.fixture(scope="session")
def tiny(root):
    sources, targets = vp.read_parallel(root / "grammars/tiny-train.de", root / "grammars/tiny-train.en")
    repeated = [("der hund bellt .", target) for target in ("a hound barks .", "the dog barks .", "the dog barks .")]
    pairs = [*zip(sources, targets, strict=True), *RAW.items(), *repeated]
    return [source for source, _ in pairs], [target for _, target in pairs]


@pytest.fixture(scope="session")
def trained(root, tiny, tmp_path_factory):
    dev = vp.read_parallel(root / "grammars/tiny-dev.de", root / "grammars/tiny-dev.en")
    directory = tmp_path_factory.mktemp("trained") / "model"
    with pytest.warns(vp.VandaWarning, match="discounts"):
        vp.train(*tiny, *dev, recipe=vp.Recipe(rounds=1)).save(directory)
    return directory


@pytest.fixture
def directory(trained, tmp_path):
    """A copy of the model that a test may teach."""
    return shutil.copytree(trained, tmp_path / "model")
