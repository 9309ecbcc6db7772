"""Each setting of a peer that would change the result is followed, or is named in an error."""

import pytest

import vanda_py as vp
from vanda_py.formats.tables.configuration import read_configuration

TABLE = "tm = thrax -owner pt -maxspan 12 -path grammar\n"


@pytest.mark.filterwarnings("ignore::vanda_py.VandaWarning")
def test_joshuas_weights_add_up_in_their_file_and_are_replaced_by_the_configuration(write, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "model").mkdir()
    write("weights", "A 1\nA 2\nB 5\nC 1\n")
    write("model/weights", "A 100\n")
    config = write("model/joshua.config", "B 1\nB 7\nweights-file = weights\nweight-overwrite = C -4 D 2\n")
    assert vp.read_weights(config, "joshua") == {"A": 3, "B": 7, "C": -4, "D": 2}


def test_a_feature_that_joshua_is_not_told_to_run_counts_nothing(write):
    config = write("config", TABLE + "feature-function = OOVPenalty\nOOVPenalty 1\nWordPenalty -3\n")
    assert vp.read_weights(config, "joshua") == {"OOVPenalty": 1, "WordPenalty": 0}


def test_joshuas_phrase_penalty_counts_the_rules_of_the_table(write):
    config = write("config", TABLE + "feature-function = PhrasePenalty\nPhrasePenalty 1\ntm_glue_0 0\nOOVPenalty 0\n")
    model = vp.load_model(write("grammar", "[X] ||| a ||| x\n"), weights=config, dialect="joshua")
    assert model.decoder().decode("a new a").score == 2


@pytest.mark.parametrize(
    "glue", ["", "[TOP] ||| <s> ||| <s> ||| 0\n[TOP] ||| [TOP,1] [W,2] ||| [TOP,1] [W,2] ||| -1\n"]
)
def test_joshuas_labels_and_lower_case_are_followed_and_stored(glue, write, tmp_path):
    ending = "[TOP] ||| [TOP,1] </s> ||| [TOP,1] </s> ||| 0\n" * bool(glue)
    tables = [
        write("grammar", "[W] ||| a ||| x\n[X] ||| new ||| wrong\n"),
        *[write("glue", glue + ending)] * bool(glue),
    ]
    config = "default-non-terminal = [W]\ngoalSymbol = TOP\nlowercase = true\ntm_glue_0 0\nOOVPenalty 1\n"
    vp.load_model(*tables, weights=write("config", config), dialect="joshua").save(tmp_path / "model")
    assert vp.load_model(tmp_path / "model").decoder().translate("A New") == "x new"


def test_a_table_without_a_span_limit_gets_none(write):
    assert read_configuration(write("config", "tm = thrax pt -1 grammar\n"), "joshua").max_span >= 5000


def test_the_weight_file_of_moses_is_overruled_by_the_configuration(write):
    write("sparse", "Rules_a 1\nRules_b 2\n")
    ini = "[weight-file]\nsparse\n[feature]\nPhraseDictionaryMemory name=Rules\n[weight]\nRules_b= 3\n"
    assert vp.read_weights(write("moses.ini", ini), "moses") == {"TranslationModel0_a": 1, "TranslationModel0_b": 3}


def test_the_usual_settings_of_a_hierarchical_moses_pass(write):
    ini = (
        "[input-factors]\n0\n[mapping]\n0 T 0\n1 T 1\n[cube-pruning-pop-limit]\n1000\n[non-terminals]\nX\n"
        "[search-algorithm]\n3\n[inputtype]\n3\n[max-chart-span]\n20\n1000\n[drop-unknown]\n0\n"
        "[feature]\nKENLM name=LM0 factor=0 path=lm order=5\n[weight]\nLM0= 0.5\n"
    )
    assert vp.read_weights(write("moses.ini", ini), "moses") == {"LM0": 0.5}


@pytest.mark.parametrize(
    ("dialect", "text", "message"),
    [
        ("joshua", "mark_oovs = true", ":1: mark_oovs would change"),
        ("joshua", "oov-list = X 0.5 NP 0.5", ":1: oov-list would change"),
        ("joshua", "project-case = true", ":1: project-case would change"),
        ("joshua", "search = stack", ":1: search would change"),
        ("joshua", "feature-function = TargetBigram", "feature function TargetBigram"),
        ("joshua", "feature-function = WordPenalty -value -1", "option -value"),
        ("joshua", TABLE + "tm = thrax other 20 more", ":2: a span limit that differs"),
        ("joshua", "tm = moses pt 0 table", "phrase table"),
        ("joshua", "weights-file = absent", "no file absent"),
        ("moses", "[drop-unknown]\n[weight]", r":1: \[drop-unknown\] would change"),
        ("moses", "[unknown-lhs]\nfile", r":2: \[unknown-lhs\]"),
        ("moses", "[xml-input]\nexclusive", r"\[xml-input\]"),
        ("moses", "[mapping]\n0 T 0\n0 T 1", r":3: \[mapping\]"),
        ("moses", "[feature]\nOpSequenceModel", "feature OpSequenceModel"),
        ("moses", "[feature]\nKENLM factor=1", "factor=1"),
        ("moses", "[max-chart-span]\n10\n20\n1000", ":3: a span limit that differs"),
        ("cdec", "formalism=scfg\nfeature_function=WordPenalty", "cdec.ini is not read"),
    ],
)
def test_a_setting_that_is_not_followed_is_named(dialect, text, message, write):
    with pytest.raises(vp.FormatError, match=message):
        vp.read_weights(write("config", text), dialect)
