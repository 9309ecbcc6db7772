import re
from xml.etree import ElementTree

import pytest

import vanda_py as vp

SVG = "{http://www.w3.org/2000/svg}"
ZH = "Aozhou shi yu Beihan you bangjiao de shaoshu guojia zhiyi"
EN = "Australia is one of the few countries that have diplomatic relations with North Korea"
HEADER = "interpretation a: string\ninterpretation b: string\n"


@pytest.fixture(scope="module")
def aozhou(root):
    return vp.load(root / "grammars/aozhou.irtg")


def shapes(svg, *classes):
    found = [ElementTree.fromstring(svg)]
    for name in classes:
        found = [each for parent in found for each in parent.iterfind(f".//*[@class='{name}']")]
    return found


def texts(svg, *classes):
    return ["".join(each.itertext()) for each in shapes(svg, *classes)]


def boxes(elements):
    rectangles = [each.find(SVG + "rect") for each in elements]
    return [[float(each.get(name)) for name in ("x", "y", "width", "height")] for each in rectangles]


def assert_apart(placed):
    for index, (x, y, width, height) in enumerate(placed):
        for u, v, across, down in placed[:index]:
            assert x + width <= u or u + across <= x or y + height <= v or v + down <= y


def test_nodes_are_the_tree_in_preorder(aozhou):
    best = vp.Decoder(aozhou).decode(ZH)

    def term(index):
        return vp.Term(best.nodes[index].rule.label, map(term, best.nodes[index].children))

    assert term(0) == best.tree
    assert sum(node.score for node in best.nodes) == pytest.approx(best.score)


@pytest.mark.parametrize("width", [2000, 1000])
def test_words_belong_to_their_rules_and_nothing_overlaps(aozhou, width):
    best = vp.Decoder(aozhou).decode(ZH)
    images, tree, steps = vp.drawing.panels(best, width=width)
    assert [" ".join(texts(images, side, "word")) for side in ("source", "target")] == [ZH, EN]
    labels = texts(tree, "label")
    assert labels == [step.label for step in steps] == [rule.label for rule in best.rules]
    own = [each for each in shapes(images, "word") if labels[int(each.get("data-node"))] == "pi3"]
    assert ["".join(each.itertext()) for each in own] == ["yu", "you", "have", "with"]
    assert len(shapes(images, "link")) == len(best.alignment())
    assert_apart(boxes(shapes(images, "word") + shapes(images, "state")))
    in_a_row = len({y for _, y, _, _ in boxes(shapes(images, "source", "word"))}) == 1
    assert in_a_row == (width == 2000)


def test_a_tree_is_drawn_with_its_own_nodes_and_the_users_rules(root):
    best = vp.Decoder(vp.load(root / "grammars/syntax.irtg")).decode("die Katze hat den Hund gesehen")
    svg = vp.drawing.draw(best)
    labels = texts(svg, "target", "symbol")
    assert labels == re.findall(r"[A-Z]+", str(best.value()))
    assert "S → ⟨NP₁ hat NP₂ VBN₃ | S(NP₁, VP(VBZ(has), VP(VBN₃, NP₂)))⟩" in texts(svg, "rule")[0]


def test_images_that_drop_copy_or_are_empty():
    rules = "S! -> s(A, B, C)\n[a] *(?1, *(?2, ?3))\n[b] *(?1, *(?3, ?1))\nA -> a\n[a] x\n[b] 'p q'\n"
    grammar = vp.parse_irtg(HEADER + rules + "B -> b\n[a] y\n[b] r\nC -> c\n[a] z\n[b] ''\n")
    svg = vp.drawing.draw(vp.Decoder(grammar).decode("x y z"))
    assert texts(svg, "target", "word") == ["p", "q", "p", "q"]
    assert texts(svg, "target", "symbol") == ["ε"]
    assert len(shapes(svg, "link")) == 4


def test_a_chain_of_glue_is_one_node_one_row_and_one_step(write):
    grammar = vp.load(write("t.scfg", "[X] ||| rot ||| red\n"), weights={"PassThrough": -1, "Glue": -0.5})
    best = vp.Decoder(grammar).decode("rot " * 6)
    images, tree, steps = vp.drawing.panels(best)
    assert texts(images, "source", "state") == ["S", *"XXXXXX"]
    assert texts(tree, "rule")[0].endswith(f"6S → ⟨X₁ … X₆ | X₁ … X₆⟩{best.score:.3f}")
    assert steps[0].children == (1, 2, 3, 4, 5, 6)
    assert [best.nodes[step.node].rule.label for step in steps] == ["glue", *["r1"] * 6]


def test_hebrew_runs_from_right_to_left_in_a_row_and_downwards_in_a_column(write):
    grammar = vp.load(write("t.scfg", "[X] ||| ילד קטן ||| small boy\n"), weights={"PassThrough": -1})
    best = vp.Decoder(grammar).decode("ילד קטן " * 8)
    rows, columns = (vp.drawing.panels(best, width=width).images for width in (2000, 1))
    sources, targets = ([box[0] for box in boxes(shapes(rows, side, "word"))] for side in ("source", "target"))
    assert sources == sorted(set(sources), reverse=True) and targets == sorted(set(targets))
    heights = [box[1] for box in boxes(shapes(columns, "source", "word"))]
    assert heights == sorted(set(heights))


def test_one_interpretation_is_drawn_once():
    svg = vp.drawing.draw(vp.Decoder(vp.parse_irtg("interpretation a: string\nS! -> s\n[a] x\n")).decode("x"))
    assert texts(svg, "word") == ["x"]


def test_a_split_compound_is_drawn_as_it_was_read(write):
    table = write("t.scfg", "[X] ||| garten ||| garden\n[X] ||| haus ||| house\n")
    text = vp.TextProcessing((vp.RareWords({"garten": 9, "haus": 9}, [""]),))
    best = vp.Decoder(vp.load(table, weights={"PassThrough": -1}), text=text).decode("gartenhaus")
    assert (best.alignment(), best.alignment(as_read=True)) == ([(0, 0), (0, 1)], [(0, 0), (1, 1)])
    svg = vp.drawing.draw(best)
    assert texts(svg, "source", "word") == ["garten", "haus"]
    assert texts(svg, "note") == ["“gartenhaus” is read as “garten haus”"]
    assert svg.count("stroke-dasharray") == 2


def test_text_stays_text(write):
    grammar = vp.load(write("t.scfg", "[X] ||| <b> ||| </svg><script> ||| <i>=1\n"), weights={"PassThrough": -1})
    best = vp.Decoder(grammar).decode("<b> &amp; \x1b[2J")
    assert texts(vp.drawing.draw(best), "target", "word") == ["</svg><script>", "&amp;", r"\x1b[2J"]
    assert "\x1b" not in vp.drawing.explain(best, {})
    for shown in (best, grammar, vp.input_product(grammar, "<b>")):
        tags = {each.tag.removeprefix(SVG) for each in ElementTree.fromstring(shown._repr_html_()).iter()}
        assert "svg" in tags and not tags & {"script", "b", "i"}


def test_a_forest_shows_every_node_and_edge(aozhou):
    forest = vp.input_product(aozhou, ZH)
    svg = vp.drawing.draw(forest)
    assert (len(shapes(svg, "node")), len(shapes(svg, "edge"))) == (forest.node_count, forest.edge_count)
    assert {"S 0-10", "X 3-4", "goal"} <= set(texts(svg, "node"))
    assert_apart(boxes(shapes(svg, "node") + shapes(svg, "edge")))


def test_a_cyclic_forest_has_a_dashed_line():
    rules = "S! -> s(A) [0.5]\n[a] ?1\n[b] ?1\nA -> back(S) [0.5]\n[a] ?1\n[b] ?1\nA -> a\n[a] x\n[b] y\n"
    assert vp.drawing.draw(vp.input_product(vp.parse_irtg(HEADER + rules), "x")).count('dasharray="4 3"') == 1


def test_what_is_too_large_is_refused_or_abridged(write):
    table = write("t.scfg", "".join(f"[X] ||| w{n} ||| v{n}\n" for n in range(300)))
    grammar = vp.load(table, weights={"PassThrough": -1})
    assert len(shapes(vp.drawing.draw(grammar), "rule")) == 200
    assert "and 273 more" in grammar._repr_html_()
    forest = vp.input_product(grammar, "w1 " * 5000, max_span=1)
    for value in (forest, vp.knuth(forest)):
        assert value._repr_html_() is None
        with pytest.raises(vp.LimitError):
            vp.drawing.draw(value)
    lines = vp.drawing.explain(vp.knuth(forest), {}).splitlines()
    assert len(lines) > 10_000 and max(map(len, lines)) < 200

    doubling = vp.parse_irtg(HEADER + "S! -> s(S)\n[a] *(x, ?1)\n[b] *(?1, ?1)\nS -> e\n[a] x\n[b] y\n")
    with pytest.raises(vp.LimitError, match="too large to draw"):
        vp.drawing.draw(vp.Decoder(doubling).decode("x " * 80))


def test_explain(root):
    model = vp.load_model(root / "grammars/ente.irtg", lm=root / "grammars/ente.arpa")
    assert vp.drawing.explain(model.decoder().decode("ich säge ihre Ente"), model.weights).splitlines() == [
        "-0.511  saw: S → ⟨ich säge X | I saw X⟩",
        "-1.204  └─ her_duck: X → ⟨ihre Ente | her duck⟩",
        "",
        " value  weight   score  feature",
        "-1.715   1.000  -1.715  RuleWeight",
        "-1.666   2.303  -3.836  LanguageModel",
        "                -5.551  total",
    ]


TAG = """
interpretation string: tag-string
interpretation tree: tag-tree
S! -> base(A)
  [string] *WRAP21*(?1, e)
  [tree] @(?1, S(e))
A -> wrap(A)
  [string] *CONC12*(a, *CONC21*(*WRAP22*(?1, *CONC12*(b, *CONC21*(*EE*, c))), d))
  [tree] S(a, @(?1, S(b, *, c)), d)
A -> stop
  [string] *EE*
  [tree] *
"""


@pytest.mark.parametrize("width", [2000, 1])
def test_the_words_of_a_tag_are_aligned_and_drawn_in_their_order(width):
    words = ["a", "a", "b", "b", "e", "c", "c", "d", "d"]
    best = vp.Decoder(vp.parse_irtg(TAG)).decode(" ".join(words))
    owners = [1, 2, 2, 1, 0, 1, 2, 2, 1]
    for on in ("string", "tree"):
        assert [node for node, _ in best.word_origins(on)] == owners
    assert best.alignment() == [(i, j) for i in range(9) for j in range(9) if owners[i] == owners[j]]
    images = vp.drawing.panels(best, width=width).images
    assert texts(images, "target", "symbol") == ["S"] * 5
    assert_apart(boxes(shapes(images, "word") + shapes(images, "state") + shapes(images, "symbol")))
    for side in ("source", "target"):
        drawn = shapes(images, side, "word")
        centres = [(y + height / 2, x + across / 2) for x, y, across, height in boxes(drawn)]
        in_order = [each for _, each in sorted(zip(centres, drawn, strict=True), key=lambda pair: pair[0])]
        assert ["".join(each.itertext()) for each in in_order] == words
        assert [int(each.get("data-node")) for each in in_order] == owners
