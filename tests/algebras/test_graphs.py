import itertools
import random

import networkx as nx
import penman
import pytest

import vanda_py as vp
from vanda_py import SGraph, parse_graph

HEADER = "interpretation g: graph\n"
EDGES = ["(u<root> :e (v<a>))", "(u<root> :e-of (v<a>))", "(u<root> :f (v<a>) :e (w<b>))", "(u<a> :f (v<b>))"]
NODES = ["(u<root> / x)", "(u<root> / y)", "(u<root> / x :e (v / y))", "(u<root>)", "(u<root> / y :f u)"]
IMAGES = [
    "f_a(merge(merge(?1, '{edge}'), r_a(?2)))",
    "f_a(merge_root_a(merge('{edge}', ?1), ?2))",
    "merge(?1, '{edge}')",
    "merge(?1, ?2)",
    "f_b(merge(?1, r_root_b(?2)))",
    "s_root_a(?1)",
    "f_a(?1)",
    "merge('(u<root,a>)', ?1)",
]


def random_grammar(rng):
    images = [f"'{node}'" for node in rng.sample(NODES, 3)]
    images += [image.format(edge=rng.choice(EDGES)) for image in [IMAGES[0], *rng.sample(IMAGES, 3)]]
    rules = [
        f"Q! -> r{number}{['', '(Q)', '(Q, Q)'][image.count('?')]} [{1 / 2.718281828459045}] [g] {image}\n"
        for number, image in enumerate(images)
    ]
    return vp.parse_irtg(HEADER + "".join(rules))


def small_derivations(forest, most):
    return list(itertools.takewhile(lambda each: each.score > -most - 0.5, vp.k_best(forest, 10**6)))


def bare(graph):
    return SGraph(graph.labels, graph.edges)


def builds_each_part_once(derivation):
    """Parsing finds no derivation that labels a node twice or draws an edge twice."""
    graph, images = derivation.value(), " ".join(str(rule.images["g"]) for rule in derivation.rules)
    return (images.count("/"), images.count(":")) == (sum(map(bool, graph.labels)), len(graph.edges))


def is_tidy(derivation, grammar):
    """Nor, as a rule, one that forgets a source that is absent, or merges graphs that share none."""

    def sources(tree):
        below = [sources(child) for child in tree.children]
        rule = int(tree.label[1:])

        def apply(label, arguments):
            names = [set(each.sources) for each in arguments]
            assert not label.startswith("f_") or label[2:] in names[0]
            assert not label.startswith(("r_", "merge_")) or label[-1] not in names[-1]
            assert label != "merge" or names[0] & names[1]
            assert label != "merge_root_a" or names[0] & (names[1] - {"root"} | {"a"})
            return grammar.interpretation("g").algebra.evaluate(label, arguments)

        return grammar.interpretation("g").fold(rule, apply, below, "")

    try:
        return bool(sources(derivation.tree))
    except AssertionError:
        return False


@pytest.mark.parametrize("seed", range(16))
def test_parsing_equals_brute_force(seed):
    rng = random.Random(seed)
    grammar = random_grammar(rng)
    small = small_derivations(vp.all_derivations(grammar), 5)
    graphs = {str(each.tree): bare(each.value()) for each in small}
    parsable = [str(each.tree) for each in small if builds_each_part_once(each) and is_tidy(each, grammar)]
    for tree in rng.sample(parsable, min(8, len(parsable))):
        graph = graphs[tree]
        found = {str(each.tree) for each in small_derivations(vp.input_product(grammar, str(graph)), 5)}
        assert {other for other in parsable if graphs[other] == graph} <= found
        assert all(graphs[other] == graph for other in found)


def test_a_term_without_a_value_is_no_derivation():
    text = "interpretation s: string " + HEADER + "S! -> top(A) [s] ?1 [g] r_subj_obj(?1)\n"
    grammar = vp.parse_irtg(text + "A -> bad [0.9] [s] a [g] '(u<root>)' A -> good [0.1] [s] a [g] '(u<subj> / ok)'")
    assert [str(each.value()) for each in vp.Decoder(grammar).k_best("a", 5)] == ["(o<obj> / ok)"]
    assert vp.count_derivations(vp.all_derivations(grammar)) == 1


def test_a_symmetric_constant_matches_once():
    grammar = vp.parse_irtg(HEADER + "S! -> r [g] '(u<root> / dog :mod (a / big) :mod (b / big))'")
    assert vp.count_derivations(vp.input_product(grammar, "(d / dog :mod (x / big) :mod (y / big))")) == 1


def test_large_graphs_and_forests():
    rules = "S! -> up(S, S) [g] f_a(merge(merge(?1, '(u<root> :e (v<a>))'), r_a(?2)))\n"
    grammar = vp.parse_irtg(HEADER + rules + "".join(f"S -> n{i} [g] '(u<root> / n{i})'\n" for i in range(200)))
    chain = SGraph([f"n{i}" for i in range(200)], [(i, "e", i + 1) for i in range(199)])
    assert vp.knuth(vp.input_product(grammar, str(chain))).value() == chain
    star = SGraph([f"n{i}" for i in range(13)], [(0, "e", i) for i in range(1, 13)])
    assert vp.count_derivations(vp.input_product(grammar, star)) == 479_001_600


@pytest.mark.parametrize("seed", range(25))
def test_graphs_survive_text_and_networkx_and_are_equal_if_isomorphic(seed):
    rng = random.Random(seed)

    def random_graph():
        edges = {(rng.randrange(4), rng.choice(["e", "acl:relcl"]), rng.randrange(4)) for _ in range(3)}
        return SGraph([rng.choice(["a", "a", "a", None, 'say "#x~1" (:']) for _ in range(4)], sorted(edges))

    def same(first, second):
        return sorted(each["label"] for each in first.values()) == sorted(each["label"] for each in second.values())

    graph, order = random_graph(), rng.sample(range(4), 4)
    shuffled = SGraph(
        [graph.labels[order.index(n)] for n in range(4)], [(order[a], e, order[b]) for a, e, b in graph.edges]
    )
    assert graph == shuffled == parse_graph(str(graph)) == parse_graph(graph.format(2))
    assert graph == SGraph.from_networkx(graph.to_networkx())
    assert hash(graph) == hash(shuffled)
    for other in (random_graph() for _ in range(20)):
        assert (graph == other) == nx.is_isomorphic(graph.to_networkx(), other.to_networkx(), dict.__eq__, same)


def test_rings_that_look_alike_differ():
    def rings(*sizes):
        starts = [0, *itertools.accumulate(sizes)]
        return SGraph(["a"] * 6, [(s + i, "e", s + (i + 1) % n) for s, n in zip(starts, sizes) for i in range(n)])  # noqa: B905

    assert rings(6) != rings(3, 3) == rings(3, 3)


def test_the_penman_library_reads_what_is_printed():
    text = '(w / want-01 :ARG0 (p / person :name (n / name :op1 "Ann")) :ARG1 (g / go-02 :ARG0 p :polarity -))'
    assert str(parse_graph(f"# ::snt Ann wants\n{text}")) == text
    assert (("g", ":ARG0", "p")) in penman.decode(str(parse_graph(text))).triples


def test_sources_are_read_as_alto_writes_them():
    graph = parse_graph("(u <root, with> / a~e.1 :x (<b>) :y <c> :z v1)")
    assert (graph.labels, graph.sources) == (["a", None, None, None], {"root": 0, "with": 0, "b": 1, "c": 2})
    assert parse_graph(str(graph)) == graph != parse_graph("(u<root,with> / a :x (<c>) :y <b> :z v1)")


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "column 1: expected '\\('"),
        ("boy", "column 1: expected '\\('"),
        ("(a / b :c (d / e)", "column 1: this bracket is never closed"),
        ("(a / b))", "column 8: '\\)' stands after"),
        ("(a / b) c", "column 9: 'c' stands after"),
        ("(a / b :c)", "column 8: nothing follows ':c'"),
        ("(a / :c d)", "column 4: nothing follows '/'"),
        ("(a / b c)", "column 8: expected a role"),
        ('(a / "b)', "column 6: this quote"),
        ("(a :b ( ))", "column 7: these brackets are empty"),
        ("(a / b\n  :c (/ d))", "line 2, column 7: expected a variable"),
        ("(a / b :c (a / d))", "two labels"),
    ],
)
def test_a_malformed_graph_is_refused_with_its_place(text, message):
    with pytest.raises(vp.VandaError, match=f"not a graph: .*{message}"):
        parse_graph(text)


@pytest.mark.parametrize("text", ["(a" + " :b c" * 10**5 + ")", "(a :b " * 400 + "c" + ")" * 400])
def test_a_graph_past_the_limits_is_refused(text):
    with pytest.raises(vp.LimitError, match="the graph has more than"):
        parse_graph(text)


@pytest.mark.parametrize("image", ["'(u / )'", "merg('(u)', '(v)')"])
def test_a_symbol_without_a_value_gets_a_warning_with_its_line(image):
    with pytest.warns(vp.VandaWarning, match=":3: .* has no value"):
        grammar = vp.parse_irtg(f"{HEADER}S! -> good [g] '(u / a)'\nS -> bad [g] {image}")
    assert [str(each.tree) for each in vp.k_best(vp.all_derivations(grammar), 5)] == ["good"]
    assert vp.input_product(grammar, "(u / a)")


TYPED = {
    "boy": "(b<root> / boy)",
    "sleep": "(s<root> / sleep :ARG0 (x<s>))--TYPE--(s)",
    "want": "(w<root> / want :ARG0 (x<s>) :ARG1 (y<o>))--TYPE--(s, o(s))",
    "ask": "(a<root> / ask :ARG0 (x<s>) :ARG1 (y<o>) :ARG2 (z<p>))--TYPE--(s, p(s_UNIFY_o))",
    "well": "(w<root> / well :manner-of (x<m>))--TYPE--(m)",
}


def typed_grammar():
    rules = [f"Q! -> {name} [0.367879] [g] '{graph}'" for name, graph in TYPED.items()]
    rules += [f"Q -> {op}(Q, Q) [g] {op}(?1, ?2)" for op in ("APP_s", "APP_o", "APP_p", "MOD_m", "MOD_s")]
    return vp.parse_irtg("interpretation g: apply-modify-graph\n" + "\n".join(rules))


def test_types_decide_which_terms_have_a_value():
    values = {str(d.tree): str(d.value()) for d in small_derivations(vp.all_derivations(typed_grammar()), 3)}
    assert values["APP_s(APP_o(want,sleep),boy)"] == "(w / want :ARG0 (b / boy) :ARG1 (s / sleep :ARG0 b))"
    assert values["APP_o(APP_p(ask,sleep),boy)"] == (
        "(a<root> / ask :ARG0 (x<s>) :ARG1 (b / boy) :ARG2 (s / sleep :ARG0 b))--TYPE--(s())"
    )
    assert not {"APP_s(want,boy)", "APP_o(want,boy)", "APP_o(ask,boy)", "MOD_s(boy,want)"} & values.keys()


def test_typed_graphs_parse_back_to_exactly_their_derivations():
    grammar = typed_grammar()
    small = small_derivations(vp.all_derivations(grammar), 4)
    for derivation in random.Random(0).sample(small, 25):
        found = small_derivations(vp.input_product(grammar, str(derivation.value())), 4)
        assert str(derivation.tree) in {str(each.tree) for each in found}
        assert all(each.value() == derivation.value() for each in found)
