import re
import shutil

import numpy as np
import PIL.Image
import pytest

import vanda_py as vp
from vanda_py import visual
from vanda_py.visual.images import read_pixels


def test_the_real_resnet_sees_a_shape_in_its_cell(tmp_path):
    image = PIL.Image.new("RGB", (512, 256), "grey")
    image.save(tmp_path / "empty.png")
    image.paste("red", (32 + 64 * 5, 16 + 32, 32 + 64 * 6, 16 + 32 * 2))
    image.save(tmp_path / "shape.png")
    regions = visual.Regions()
    empty, shape = (regions(tmp_path / name).astype(float) for name in ("empty.png", "shape.png"))
    assert shape.shape == (49, 2048)
    assert divmod(np.linalg.norm(shape - empty, axis=1).argmax(), 7) in [(y, x) for y in (1, 2) for x in (5, 6)]


def test_regions_are_cached_by_content(shapes, tmp_path, monkeypatch):
    first, second = (shapes.regions(scene.image) for scene in shapes.test[:2])
    assert first.shape == (49, 64)
    assert not np.array_equal(first, second)
    monkeypatch.delattr("vanda_py.visual.regions._load_resnet")
    regions = visual.Regions(shapes.folder / "resnet")
    for scene, wanted in zip(shapes.test, (first, second), strict=False):
        assert np.array_equal(regions(shutil.copy(scene.image, tmp_path / "same-name.png")), wanted)


def test_another_network_has_another_cache(shapes, tmp_path):
    shapes.regions(shapes.test[0].image)
    with pytest.raises(vp.VandaError, match=f"the ResNet {re.escape(str(tmp_path))} cannot be loaded"):
        visual.Regions(tmp_path)(shapes.test[0].image)


def test_ready_made_arrays_in_each_layout(tmp_path):
    grid = np.random.default_rng(0).random((7, 7, 12)).astype(np.float16)
    for array in (grid, grid.reshape(49, 12), grid.transpose(2, 0, 1), grid.transpose(2, 0, 1)[None].astype(float)):
        np.save(tmp_path / "a.npy", array)
        for image in (array, tmp_path / "a.npy"):
            assert np.array_equal(visual.Regions()(image), grid.reshape(49, 12))


@pytest.mark.parametrize(
    ("array", "message"),
    [
        (np.zeros((14, 14, 8)), "in the shape (14, 14, 8)"),
        (np.zeros(()), "in the shape"),
        (np.full((49, 3), np.nan), "not finite"),
        (np.full((49, 3), -1e9), "not finite"),
        (np.array([{}]), "cannot be read as an array"),
    ],
)
def test_bad_arrays_are_refused(tmp_path, array, message):
    np.save(tmp_path / "a.npy", array)
    with pytest.raises(vp.VandaError, match=f"a.npy.*{re.escape(message)}"):
        visual.Regions()(tmp_path / "a.npy")


def test_an_unreadable_image_is_named(shapes, write):
    for path in (write("text.jpg", "no image"), write("cut.png", shapes.test[0].image.read_bytes()[:200])):
        with pytest.raises(vp.FormatError, match=path.name):
            shapes.regions(path)


def test_photographs_as_cameras_and_editors_save_them(tmp_path):
    def pixels(image, **options):
        image.save(tmp_path / "image.png", **options)
        return read_pixels(tmp_path / "image.png")

    upright = PIL.Image.new("L", (90, 60), 255)
    upright.paste(100, (10, 10, 30, 40))
    wanted, exif = pixels(upright.convert("RGB")), PIL.Image.Exif()
    exif[0x0112] = 6  # The orientation of a camera held upright.
    assert np.array_equal(pixels(upright), wanted)
    assert np.array_equal(pixels(upright.rotate(90, expand=True), exif=exif), wanted)
    assert np.array_equal(pixels(PIL.Image.fromarray(np.asarray(upright).astype(np.uint16) * 257)), wanted)
    assert np.array_equal(pixels(upright.point(lambda value: value % 255), transparency=0), wanted)


def test_image_lists(write, tmp_path, monkeypatch):
    (tmp_path / "lists").mkdir()
    monkeypatch.chdir(tmp_path)
    beside, here = write("lists/a b.png", ""), write("c.png", "")
    images = visual.read_image_list(write("lists/list", f"\ufeffa b.png\r\n \r\nc.png\t\r\n{here}"))
    assert [image and image.resolve() for image in images] == [beside, None, here, here]
    with pytest.raises(vp.FormatError, match=r"list:2: there is no image file .*d\.png"):
        visual.read_image_list(write("list", "c.png\nd.png\n"))


def test_a_scorer_refuses_another_network_in_its_folder(shapes, tmp_path):
    folder, image = shutil.copytree(shapes.folder / "resnet", tmp_path / "resnet"), shapes.test[0].image
    digest = visual.Regions(folder).digest
    assert np.array_equal(visual.Regions(folder, digest=digest)(image), shapes.regions(image))
    (folder / "model.safetensors").write_bytes(b"other weights")
    with pytest.raises(vp.VandaError, match="another network"):
        visual.Regions(folder, digest=digest)(image)
