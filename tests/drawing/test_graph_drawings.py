import itertools
import random
from xml.etree import ElementTree

import pytest

import vanda_py as vp

SVG = "{http://www.w3.org/2000/svg}"


def groups(picture, kind):
    return [each for each in ElementTree.fromstring(picture).iter(SVG + "g") if each.get("class") == kind]


@pytest.mark.parametrize("seed", range(10))
def test_every_node_and_edge_is_drawn_and_no_nodes_overlap(seed):
    rng = random.Random(seed)
    edges = sorted({(rng.randrange(7), rng.choice(["ARG0", "<mod>"]), rng.randrange(7)) for _ in range(9)})
    graph = vp.SGraph([f"n{'&' * node}" for node in range(7)], edges)
    picture = vp.drawing.draw(graph)
    nodes = groups(picture, "word")
    assert sorted(each.findtext(SVG + "text") for each in nodes) == sorted(graph.labels)
    assert sorted(each.findtext(SVG + "text") for each in groups(picture, "edge")) == sorted(e[1] for e in edges)
    boxes = [[float(each.find(SVG + "rect").get(name)) for name in ("y", "x", "width")] for each in nodes]
    for (y, x, width), (next_y, next_x, _) in itertools.pairwise(sorted(boxes)):
        assert y < next_y or x + width < next_x
    assert "<svg" in graph._repr_html_()


def test_a_node_belongs_to_the_rule_that_labels_it(root):
    best = vp.Decoder(vp.load(root / "grammars/amr.irtg")).decode("the cat wants to catch the small mouse")
    (graph,) = groups(vp.drawing.panels(best).images, "graph")
    owners = {each.findtext(SVG + "text"): each.get("data-node") for each in graph if each.get("class") == "word"}
    labels = {text: best.nodes[int(owner)].rule.label for text, owner in owners.items()}
    assert labels == {"want ⟨root⟩": "wants", "cat": "cat", "catch": "catch", "mouse": "mouse", "small": "small"}


@pytest.mark.parametrize(
    ("example", "on", "shown"),
    [
        ("lcfrs", "de", "auf"),
        ("mbot", "de", "PART"),
        ("cups", "en", "thing: {b}"),
        ("agreement", "features", "features: [num: #1 sg, subject: [num: #1]]"),
    ],
)
def test_the_other_algebras_are_drawn(root, example, on, shown):
    first = (root / f"grammars/{example}.txt").read_text().splitlines()[0]
    best = vp.Decoder(vp.load(root / f"grammars/{example}.irtg")).decode(first)
    assert shown in ElementTree.fromstring(vp.drawing.panels(best, on).images).itertext()
