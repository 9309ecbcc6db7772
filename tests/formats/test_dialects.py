import math
import random

import pytest

import vanda_py as vp
from oracles import BackoffModel, all_trees, build, random_rules, some_sentences

DIALECTS = ["cdec", "joshua", "moses"]
MOSES_TABLE = """\
a [X] ||| x [X] ||| 0.5 0 ||| 0-0 ||| 1 1 1 ||| rare 2 ||| {{Tree ignored}}
[X][X] b [X][X] [X] ||| [X][X] y [X][X] [X] ||| 0.25 1 ||| 0-2 1-1 2-0 |||
c [X] ||| z [X] ||| 1 1 |||
"""
MOSES_GLUE = """\
<s> [X] ||| <s> [S] ||| 1 ||| ||| 0
[X][S] </s> [X] ||| [X][S] </s> [S] ||| 1 ||| 0-0 ||| 0
[X][S] [X][X] [X] ||| [X][S] [X][X] [S] ||| 2.718 ||| 0-0 1-1 ||| 0
"""
MOSES_INI = """\
[max-chart-span]
7
1000
[feature]
PhraseDictionaryMemory name=Rules num-features=2 path=table
PhraseDictionaryMemory name=Joining num-features=1 path=glue
[weight]
Rules= 1 0.01
Joining= -1
TranslationModel0_rare= 0
WordPenalty0= 0.5
PhrasePenalty0= 0.1
LM0= 0.5 -1  # tuned
"""


@pytest.mark.parametrize("glue", ["built in", "table", "option"])
def test_moses_conventions(glue, write, tmp_path):
    model = BackoffModel(0, 3)
    tables = [write("table", MOSES_TABLE), *[write("glue", MOSES_GLUE)] * (glue == "table")]
    options = {"glue": tmp_path / "glue"} if glue == "option" else {}
    lm, weights = model.write(tmp_path / "lm"), write("moses.ini", MOSES_INI)
    loaded = vp.load_model(*tables, weights=weights, lm=lm, dialect="moses", **options)
    loaded.save(tmp_path / "compiled")
    for decoder in (loaded.decoder(), vp.load_model(tmp_path / "compiled").decoder()):
        best = decoder.decode("a b c new")
        assert (best.value(), decoder.max_span, best.alignment()[:2]) == ("z y x new", 7, [(0, 2), (1, 1)])
        assert vp.count_derivations(decoder.parse("a")) == 1
        assert best.features == pytest.approx(
            {
                "TranslationModel0_0": math.log(0.125),
                "TranslationModel0_1": -100,
                "TranslationModel0_rare": 2,
                "TranslationModel1": 2 * 0.999896,
                "UnknownWordPenalty0": -100,
                "WordPenalty0": -6,
                "PhrasePenalty0": 8,
                "LM0_0": model.score("z y x new") * math.log(10),
                "LM0_1": 1,
            },
            abs=1e-5,
        )
    line = vp.format_k_best(0, [best], dialect="moses")
    assert "TranslationModel0= -2.0794415 -100 TranslationModel1= 1.99" in line
    assert "Unknown" not in line


def test_joshua_conventions(write):
    table = write("table", "[X] ||| a -lsb- ||| x -pipe- ||| 2 Named=3 0.5\n")
    config = "tm = thrax -owner mine -maxspan 9 -path table\nweights-file = more\n// note\ntm_mine_0 1\ntm_mine_1 1\n"
    write("more", "Named 1\ntm_glue_0 1\nOOVPenalty 1\nWordPenalty 1\n")
    model = vp.load_model(table, weights=write("joshua.config", config), dialect="joshua")
    decoder = model.decoder()
    assert (decoder.translate("a [ ]"), model.max_span) == ("x | ]", 9)
    assert vp.format_k_best(0, [decoder.decode("a [")], decoder.output, "joshua") == (
        "0 ||| x | ||| Named=3.000 OOVPenalty=0.000 WordPenalty=-1.737"
        " tm_mine_0=-2.000 tm_mine_1=-0.500 tm_glue_0=1.000 ||| -0.237"
    )


def test_a_glue_file_of_cdec_is_not_bound_by_the_span_limit(write):
    glue = write("glue", "[S] ||| [X] ||| [1]\n[S] ||| [S] [X] ||| [2] [1] ||| Swap=1\n")
    model = vp.load_model(
        write("table", "[X] ||| a ||| x\n"), weights={"Swap": 1, "PassThrough": -1}, glue=glue, max_span=1
    )
    assert model.decoder().translate("a b c") == "c b x"


@pytest.mark.parametrize(
    ("dialect", "table", "weights", "message"),
    [
        ("cdec", MOSES_TABLE, "", "table:1: .*--dialect moses"),
        ("joshua", MOSES_TABLE, "", "table:1: .*--dialect moses"),
        ("moses", "[X] ||| a ||| x ||| 1", "", "table:1: .*--dialect cdec or joshua"),
        ("cdec", "", "F 1\ntm_pt_0 1", "weights:2: .*--dialect joshua"),
        ("cdec", "", MOSES_INI, "weights:1: .*--dialect moses"),
        ("moses", "", "LanguageModel 1", "weights:1: .*--dialect cdec"),
        ("moses", "", "LM0= 1 x", "weights:1: .*finite numbers"),
        ("joshua", "", "tm = thrax pt", "weights:1: expected a span limit"),
        ("joshua", "[X] ||| [X,1] a ||| [1]", "", r"table:1: .*once, as \[X,1\]"),
        ("joshua", "[X] ||| a ||| x\n[X] ||| a </s> ||| x </s>", "", "table:2: only glue"),
        ("moses", "a [X][X] [X] ||| [X][X] [X] ||| 1 |||", "", "exactly one link"),
        ("moses", "a [X][X] [X] ||| [X][X] [X] ||| 1 ||| 0-0", "", "joins a nonterminal"),
        ("moses", "a [X] ||| x [X] ||| -1", "", "probability"),
        ("moses", "a [X] ||| x [X] ||| 1", "TranslationModel0= 1 1", "expected 2 scores"),
        ("moses", "a|N [X] ||| x [X] ||| 1", "", "factors"),
        ("moses", "a [NP] ||| x [X] ||| 1", "", "parsed input"),
        ("moses", "a ||| x ||| 1", "", "end in its label"),
    ],
)
def test_errors_name_the_line_and_the_dialect(dialect, table, weights, message, write):
    with pytest.raises(vp.FormatError, match=message):
        vp.load(write("table", table), weights=write("weights", weights), dialect=dialect)


def written_and_read(grammar, source, target, folder, **options):
    converted, table = vp.convert(grammar, source, target), folder / f"table.{target}"
    (vp.write_irtg if target == "irtg" else lambda *both: vp.write_rule_table(*both, target))(converted, table)
    dialect = "cdec" if target == "irtg" else target
    vp.write_weights(converted.weights, folder / "weights", dialect)
    return vp.load_model(table, weights=folder / "weights", dialect=dialect, **options)


def ranking(model, sentence):
    found = [(each.value(model.target), each.score) for each in model.decoder().k_best(sentence, 10**4)]
    return sorted((words, round(score - found[0][1], 4)) for words, score in found)


@pytest.mark.filterwarnings("ignore::vanda_py.VandaWarning")
@pytest.mark.parametrize("seed", range(6))
def test_a_table_keeps_its_ranking_through_all_dialects(seed, write, tmp_path):
    rng = random.Random(seed)
    sides = ["a ||| x", "a ||| y z", "b a ||| x", "[X,1] b [X,2] ||| [X,2] [X,1] z", "a [X,1] ||| [X,1]"]
    table = write("table", "".join(f"[X] ||| {s} ||| {rng.random():.3} F={rng.choice([0, 1, 250])}\n" for s in sides))
    names = ["PhraseModel_0", "Glue", "PassThrough", "WordPenalty", "LanguageModel", "LanguageModel_OOV", "Arity_2"]
    weights = {name: round(rng.uniform(-1, 1), 2) for name in names} | {"F": 0.01}
    options = {"lm": BackoffModel(seed, 3).write(tmp_path / "lm"), "pop_limit": None}
    model = vp.load_model(table, weights=weights, **options)
    expected = ranking(model, "a b a new")
    for target in [*rng.sample(["cdec", "joshua"], 2), "moses", "moses"]:
        model = written_and_read(model.grammar, model.dialect, target, tmp_path, **options)
        found = ranking(model, "a b a new")
        assert [words for words, _ in found] == [words for words, _ in expected]
        assert [score for _, score in found] == pytest.approx([score for _, score in expected], abs=2e-4)


@pytest.mark.parametrize("dialect", DIALECTS)
@pytest.mark.parametrize("seed", range(8))
def test_an_irtg_survives_each_dialect(seed, dialect, tmp_path):
    rules = [rule for rule in random_rules(random.Random(seed)) if rule.images["s"] != vp.Term("")]
    grammar = vp.parse_irtg(vp.format_irtg(build(rules, ["S", "A"][: 1 + seed % 2])))
    table = written_and_read(grammar, "irtg", dialect, tmp_path, glue=False, pass_through=False)
    again = written_and_read(table.grammar, dialect, "irtg", tmp_path)
    for sentence in some_sentences(all_trees(rules, "S", 4)):
        original, *others = (
            sorted(
                (d.value(), round(d.score, 6))
                for d in vp.k_best(vp.input_product(each, sentence), 500)
                if d.score > -4.9
            )
            for each in (grammar, table.grammar, again.grammar)
        )
        assert others == [original, original]


@pytest.mark.parametrize("dialect", ["joshua", "moses"])
def test_the_written_glue_is_the_built_in_one(dialect, write, tmp_path):
    grammar = vp.load(
        write("table", "[X] ||| a ||| x ||| 1\n"), weights={"WordPenalty": 1, "Glue": 1, "PassThrough": -1}
    )
    model = written_and_read(grammar, "cdec", dialect, tmp_path)
    vp.write_glue(model.grammar, tmp_path / "glue", dialect)
    again = vp.load(tmp_path / f"table.{dialect}", weights=model.weights, glue=tmp_path / "glue", dialect=dialect)
    assert sorted(map(str, again.rules())) == sorted(map(str, model.grammar.rules()))
    assert sorted(again.scores) == pytest.approx(sorted(model.grammar.scores))


@pytest.mark.parametrize(
    ("target", "rule", "message"),
    [
        ("moses", "a|b ||| x", "'a|b' would be misread"),
        ("moses", " ||| x", "empty source"),
        ("joshua", "a ||| [x]", "would be misread"),
        ("joshua", "<s> ||| x", "would be misread"),
        ("irtg", "a ||| x", "--no-pass-through"),
    ],
)
def test_what_a_format_cannot_hold_is_refused(target, rule, message, write, tmp_path):
    with pytest.raises(vp.GrammarError, match=message):
        written_and_read(vp.load(write("table", f"[X] ||| {rule}\n"), weights={}), "cdec", target, tmp_path)
    assert [path.name for path in tmp_path.iterdir()] == ["table"]


@pytest.mark.parametrize(
    ("line", "expected"),
    [
        ('<seg id="3" grammar="a b" grammar1=c> x y </seg> ', (" x y ", 3, ("a b", "c"))),
        ("<seg grammar='a>b'>x", ("x", None, ("a>b",))),
        ('<seg grammar="g" id="0"> x </seg> ||| the reference', (" x ", 0, ("g",))),
        ("<segment> x", ("<segment> x", None, ())),
    ],
)
def test_segments(line, expected):
    assert vp.parse_segment(line) == expected


@pytest.mark.parametrize("line", ["<seg id=x>a</seg>", "<seg grammar=a grammar1=a>", '<seg id="1>a</seg>'])
def test_bad_segments(line):
    with pytest.raises(vp.VandaError, match="seg"):
        vp.parse_segment(line)


def test_glue_of_the_users_own(write):
    glue = write("glue", MOSES_GLUE + "<s> [X][X] c </s> [X] ||| <s> z [X][X] </s> [S] ||| 9 ||| 1-2 2-1 |||\n")
    weights = {"TranslationModel0_0": 1, "TranslationModel0_1": 0, "TranslationModel1": 1, "WordPenalty0": 1}
    grammar = vp.load(write("table", MOSES_TABLE), glue, weights=weights, dialect="moses")
    best = vp.knuth(vp.input_product(grammar, "a c"))
    assert (best.value(), best.alignment(), best.score) == ("z x", [(0, 1), (1, 0)], pytest.approx(math.log(4.5) - 2))
    with pytest.raises(vp.GrammarError, match="glue of the user's own"):
        vp.convert(grammar, "moses", "cdec")
