import pytest


@pytest.fixture(scope="package", autouse=True)
def regions_cache(tmp_path_factory):
    """Keep the tests' regions out of the user's cache."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("VANDA_REGIONS", str(folder := tmp_path_factory.mktemp("regions")))
        yield folder


@pytest.fixture(scope="package")
def shapes(tmp_path_factory, regions_cache):
    from drawn_shapes import Shapes

    return Shapes(tmp_path_factory.mktemp("shapes"))


@pytest.fixture(scope="package")
def model(shapes):
    return shapes.with_scorer()


@pytest.fixture(scope="package")
def saved(model, tmp_path_factory):
    model.save(folder := tmp_path_factory.mktemp("saved") / "model")
    return folder
