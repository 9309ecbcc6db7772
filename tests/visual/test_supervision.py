import re
import tarfile

import numpy as np
import pytest

import vanda_py as vp
from vanda_py import visual
from vanda_py.visual import Box, Phrase

BOXES = """<?xml version="1.0"?>
<annotation><size><width>200</width><height>100</height></size>
<object><name>1</name><name>2</name>
  <bndbox><xmin>1</xmin><ymin>1</ymin><xmax>100</xmax><ymax>50</ymax></bndbox></object>
<object><name>2</name><bndbox><xmin>151</xmin><ymin>51</ymin><xmax>200</xmax><ymax>100</ymax></bndbox></object>
<object><name>3</name><nobndbox>1</nobndbox><scene>1</scene></object>
</annotation>
"""
FIRST, SECOND = Box(0, 0, 0.5, 0.5), Box(0.75, 0.5, 1, 1)
ENGLISH = "[/EN#1/people A man] does n't see [/EN#2/animals Tom 's dogs] in [/EN#3/vehicles/scene town] .\n"
JAPANESE = "\n3:[/EN#3/scene 町]で1:[/EN#1/people 若い男性]が2:[/EN#2/animals 犬]を見ない。\n"


@pytest.fixture
def entities(tmp_path, write):
    for name, content in {"Annotations/7.xml": BOXES, "Sentences/7.txt": ENGLISH, "jp/7.txt": JAPANESE}.items():
        (tmp_path / name).parent.mkdir()
        write(name, content)
    return visual.Entities(tmp_path, tmp_path / "jp")


def test_captions_in_both_notations(write):
    english, empty, japanese = visual.read_captions(write("7.txt", ENGLISH + JAPANESE))
    assert english.text == "A man does n't see Tom 's dogs in town ."
    assert english.phrases[2] == Phrase(34, 38, 3, ("vehicles", "scene"), None)
    assert empty == ("", [])
    assert japanese.text == "町で若い男性が犬を見ない。"
    assert japanese.phrases[1] == Phrase(2, 6, 1, ("people",), 1)


def test_files_as_windows_saves_them(write):
    for read, text in ((visual.read_captions, ENGLISH + JAPANESE), (visual.read_boxes, BOXES)):
        assert read(write("saved", "\ufeff" + text.rstrip().replace("\n", "\r\n"))) == read(write("clean", text))


def test_boxes_count_from_one_and_may_be_shared(write):
    assert visual.read_boxes(write("7.xml", BOXES)) == {1: [FIRST], 2: [FIRST, SECOND]}


@pytest.mark.parametrize(
    ("read", "text", "message"),
    [
        (visual.read_captions, "fine\na [/EN#1/people man .", "bad:2:3: expected a phrase"),
        (visual.read_captions, "[/EN#1/a x [/EN#2/b y]]", "bad:1:1: expected a phrase"),
        (visual.read_boxes, BOXES.replace("</size>", ""), "bad:7: this is not XML"),
        (visual.read_boxes, BOXES.replace("151", "x"), "<xmin> must hold a whole number"),
        (visual.read_boxes, BOXES.replace("151", "201"), "inside out"),
        (visual.read_boxes, BOXES.replace("<width>200", "<width>0"), "must be positive"),
    ],
)
def test_bad_annotations_are_refused(write, read, text, message):
    with pytest.raises(vp.FormatError, match=re.escape(message)):
        read(write("bad", text))


def test_captions_match_whatever_the_tokenisation(entities):
    words = vp.tokenize("a man doesn &apos;t see tom &apos;s dogs in town .")
    assert entities.boxes("any/7.jpg", words) == [[FIRST]] * 2 + [[]] * 3 + [[FIRST, SECOND]] * 3 + [[]] * 3
    japanese = entities.boxes("7.jpg", vp.tokenize("町 で 若 い 男性 が 犬 を 見 な い 。"))
    assert list(map(len, japanese)) == [0, 0, 1, 1, 1, 0, 2, 0, 0, 0, 0, 0]
    assert entities.boxes("7.jpg", words[1:]) is entities.boxes("8.jpg", words) is None


def test_a_masked_number_matches_its_caption(entities, tmp_path):
    path = tmp_path / "Sentences/7.txt"
    path.write_text(path.read_text().replace("town", "25 towns"))
    assert entities.boxes("7.jpg", vp.tokenize("a man does n't see tom 's dogs in ⟦99⟧ towns ."))[0] == [FIRST]


def test_boxes_cross_over_along_the_links(entities):
    english, german = vp.tokenize("a man does n't see tom 's dogs in town ."), ["mann", "sieht", "hunde", "nicht"]
    links = [(0, 0), (0, 1), (1, 4), (2, 7)]
    assert entities.source_boxes("7.jpg", german, english, links) == [[FIRST], [], [FIRST, SECOND], []]
    assert entities.source_boxes("7.jpg", english, german, []) == entities.boxes("7.jpg", english)


def test_boxes_follow_the_resizing_and_cropping_of_pixels():
    random = np.random.default_rng(0)
    for _ in range(200):
        pixels, boxes = np.zeros((256, 256), bool), []
        for _ in range(random.integers(3)):
            left, top = random.integers(0, 250, 2)
            right, bottom = np.minimum(256, random.integers(1, 100, 2) + np.array([left, top]))
            pixels[top:bottom, left:right] = True
            boxes.append(Box(left / 256, top / 256, right / 256, bottom / 256))
        cells = pixels[16:240, 16:240].reshape(7, 32, 7, 32).any(axis=(1, 3)).ravel()
        wanted = [0, *cells / cells.sum()] if cells.any() else [1] + [0] * 49
        assert visual.visual_supervision([boxes])[0] == pytest.approx(wanted)


def test_pieces_share_the_links_of_their_words():
    matrix = visual.cross_supervision([(0, 0), (1, 0), (1, 2)], source_words=[0, 1, 1], target_words=[0, 1, 2, 2])
    assert matrix == pytest.approx(np.array([[0, 1 / 3, 1 / 3, 1 / 3], [1, 0, 0, 0], *[[0, 0, 0.5, 0.5]] * 2]))


def test_multi30k_matches_the_real_annotations(shared, tmp_path):
    lines, images = vp.read_parallel(*(shared / f"data/multi30k/val.{side}.gz" for side in ("en", "images")))
    wanted = {image.removesuffix(".jpg") for image in images}
    with tarfile.open(shared / "data/visual/entities.tar.xz", "r|xz") as archive:
        for member in archive:
            if member.name.rpartition("/")[2].partition(".")[0] in wanted:
                archive.extract(member, tmp_path, filter="data")
    entities = visual.Entities(tmp_path / "Flickr30kEntities")
    found = [entities.boxes(image, line.split()) for image, line in zip(images, lines, strict=True)]
    assert sum(boxes is None for boxes in found) <= 2
    assert 0.4 < np.mean([bool(own) for boxes in found for own in boxes or ()]) < 0.6
