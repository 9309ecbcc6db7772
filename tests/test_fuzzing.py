"""Mutates good input of every reader. Each result must work, or be refused with our own error.

Set FUZZ_ROUNDS and FUZZ_SEED for a longer search, and NUMBA_BOUNDSCHECK=1 to have kernels checked.
"""

import contextlib
import os
import random
import re
import shutil
from pathlib import Path

import pytest

import vanda_py as vp
from vanda_py.formats import entities
from vanda_py.formats.documents.opening import open_document

ROUNDS, SEED = int(os.environ.get("FUZZ_ROUNDS", "120")), int(os.environ.get("FUZZ_SEED", "0"))
EXAMPLES = Path(__file__).resolve().parent.parent / "grammars"
ODD = [
    *"()[]{}<>,'\"!?*@|=:;#/\\-+.0 \t\r\n\0\ufeff\u00a0\u2028²",
    *["|||", "->", "?0", "?1", "?9", "[X]", "[X,2]", "[X][X]", "[1]", "<s>", "</s>", "_@_", "*EE*", "''", "/*", "null"],
    *["-1", "0", "1e400", "-1e400", "1e-400", "nan", "inf", "2147483648", "9" * 30, "9" * 5000, "(" * 3000, "[" * 3000],
]
pytestmark = pytest.mark.filterwarnings("ignore::vanda_py.VandaWarning", "error::RuntimeWarning")


def mutated(rng, text):
    pieces = re.findall(r"[\w.]+|\W", text)
    for _ in range(rng.choice([1, 1, 2, 4])):
        start = rng.randrange(len(pieces) + 1)
        stop = start + rng.choice([0, 1, 1, 1, 3, 20, 10**6][: 6 + (rng.random() < 0.2)])
        other = rng.randrange(len(pieces) + 1)
        pieces[start:stop] = rng.choice(
            [[], [rng.choice(ODD)], [rng.choice(ODD)], pieces[other:][: rng.choice([1, 1, 15])]]
        )
    return "".join(pieces)


def example(name):
    return re.sub(r"//.*\n", "", (EXAMPLES / name).read_text())


def use_grammar(grammar, line):
    vp.inspect(grammar)
    for source in grammar.interpretations:
        with contextlib.suppress(vp.VandaError):
            drawn = vp.knuth(vp.all_derivations(grammar))
            assert vp.format_json(0, vp.Decoder(grammar, source=source).k_best(drawn.value(source), 3))
    with contextlib.suppress(vp.VandaError):
        forest = vp.Decoder(grammar).forest(line)
        vp.format_k_best(0, vp.k_best(forest, 3, unique=True))
        vp.expected_features(forest)
    vp.format_irtg(grammar)


def use_model(*paths, **options):
    model = vp.load_model(*paths, **options)
    vp.format_json(0, model.decoder().k_best("die katze hat den hund gesehen a b c", 3))


PETS = {"weights": EXAMPLES / "pets.weights"}
MOSES = """a [X] ||| x [X] ||| 0.5 1 ||| 0-0 ||| 1 ||| f 2
[X][X] b [X][X] [X] ||| [X][X] y [X][X] [X] ||| 0.25 1 ||| 0-2 1-1 2-0 |||
<s> [X] ||| <s> [S] ||| 1 1 |||
[X][S] </s> [X] ||| [X][S] </s> [S] ||| 1 1 ||| 0-0
[X][S] [X][X] [X] ||| [X][S] [X][X] [S] ||| 2.718 1 ||| 0-0 1-1
"""
JOSHUA = """[X] ||| a [X,1] ||| [X,1] x ||| 1 F=2 ||| 0-1
[GOAL] ||| <s> ||| <s> ||| 0
[GOAL] ||| [GOAL,1] [X,2] ||| [GOAL,1] [X,2] ||| -1
[GOAL] ||| [GOAL,1] </s> ||| [GOAL,1] </s> ||| 0
"""
CORPUS = "# IRTG annotated corpus file, v1.0\n# interpretation fr: s\n# interpretation en: t\n\nle chat\nS(a,b)\nr(x)\n"
BOXES = (
    "<annotation><size><width>9</width><height>9</height></size><object><name>1</name>"
    "<bndbox><xmin>1</xmin><ymin>1</ymin><xmax>4</xmax><ymax>5</ymax></bndbox></object></annotation>"
)
READERS = {
    **{
        name: (
            example(f"{name}.irtg"),
            lambda path, name=name: use_grammar(vp.read_irtg(path), example(f"{name}.txt").split("\n")[0]),
        )
        for name in ("syntax", "transducer", "tag")
    },
    "automaton": (
        example("adverb.auto"),
        lambda path: use_grammar(vp.read_automaton(path), "S(NP(er),VP(V(es),ADV(gern)))"),
    ),
    "term": ("f(?1, 'a b', g(\"c\"))", lambda path: str(vp.parse_term(vp.files.read_text(path)))),
    "tree": (
        example("stsg.txt").split("\n")[0],
        lambda path: vp.input_product(vp.load(EXAMPLES / "stsg.irtg"), vp.files.read_text(path)),
    ),
    "brackets": ("( (S (NP a b) (VP c)) )", lambda path: vp.format_penn(vp.parse_tree(vp.files.read_text(path)))),
    "cdec": (example("pets.scfg"), lambda path: use_model(path, lm=EXAMPLES / "pets.arpa", **PETS)),
    "joshua": (JOSHUA, lambda path: use_model(path, weights={"tm_pt_0": 1, "WordPenalty": 1}, dialect="joshua")),
    "moses": (MOSES, lambda path: use_model(path, weights={"PhrasePenalty0": -1}, dialect="moses")),
    "arpa": (example("pets.arpa"), lambda path: use_model(EXAMPLES / "pets.scfg", lm=path, **PETS)),
    "weights": (
        example("pets.weights"),
        lambda path: use_model(EXAMPLES / "pets.scfg", lm=EXAMPLES / "pets.arpa", weights=path),
    ),
    "joshua.config": (
        "tm = thrax -owner a -maxspan 9\ntm = thrax glue -1 g\n# weights-file = x\nlm_0 1\n",
        lambda path: vp.read_weights(path, "joshua"),
    ),
    "moses.ini": (
        "[max-chart-span]\n7\n[feature]\nKENLM name=A\n[weight]\nA= 1 2\n"
        "TranslationModel0= 1 2\nTranslationModel1= 1\n",
        lambda path: use_model(path.with_name("moses"), weights=path, lm=EXAMPLES / "pets.arpa", dialect="moses"),
    ),
    "lattice": (
        "((('der', 0.5, 1), ('*EPS*', {'a': 1}, 2),), (('hund', 1, 2, 1),),)",
        lambda path: vp.format_json(
            0, vp.load_model(EXAMPLES / "pets.scfg", **PETS).decoder().k_best(vp.parse_plf(vp.files.read_text(path)), 3)
        ),
    ),
    "segment": ('<seg id="3" grammar=a>b c</seg>', lambda path: vp.parse_segment(vp.files.read_text(path))),
    "links": (
        "0-0 1-1\n\n0-1\n",
        lambda path: vp.extract(*[["a b", "c", "d e"]] * 2, vp.read_links(path, *[["a b", "c", "d e"]] * 2), jobs=1),
    ),
    "bitext": ("a b ||| c\nd\te ||| f\n", vp.read_bitext),
    "corpus": (CORPUS, lambda path: vp.read_alto_corpus(path, vp.load(EXAMPLES / "transducer.irtg"))),
    "captions": ("[/EN#1/people A man] in 2:[/EN#2/clothing/other red] .\n", entities.read_captions),
    "boxes": (BOXES, entities.read_boxes),
}


@pytest.mark.parametrize("name", READERS)
def test_a_reader_gives_a_result_or_our_error(name, write):
    (text, use), rng = READERS[name], random.Random(SEED)
    write("moses", MOSES)
    use(write("input", text))
    for _ in range(ROUNDS):
        with contextlib.suppress(vp.VandaError):
            use(write("input", mutated(rng, text)))


DOCUMENTS = {
    "a.po": 'msgid ""\nmsgstr "Plural-Forms: nplurals=2; plural=n != 1;\\n"\n\n'
    '#, c-format\nmsgid "a %s"\nmsgid_plural "b %d"\n'
    'msgstr[0] ""\nmsgstr[1] ""\n\nmsgid "c"\nmsgid_plural "d"\nmsgstr[0] "e"\nmsgstr[1] "f"\n',
    "a.xlf": '<xliff><file><trans-unit><source>a <g id="1">b</g><x/></source><target/></trans-unit></file></xliff>',
    "a.tmx": '<tmx><tu><tuv lang="de"><seg>a</seg></tuv><tuv lang="en"><seg><ph>b</ph>c</seg></tuv></tu></tmx>',
    "a.csv": 'id,source,target\n1,"a ""b""",c\n',
    "a.html": "<!DOCTYPE html><p title='a'>b <i>c &amp; d</i><br><code>e</code><!-- f --></p><![CDATA[g]]>",
    "a.vtt": "WEBVTT\n\n00:01.000 --> 00:02.000\n- <i>a</i>\n- b\n",
}


@pytest.mark.filterwarnings("ignore::vanda_py.VandaWarning")
@pytest.mark.parametrize("name", DOCUMENTS)
def test_a_document_gives_a_result_or_our_error(name, write):
    rng = random.Random(SEED)
    for _ in range(ROUNDS):
        path = write(name, mutated(rng, DOCUMENTS[name]))
        with contextlib.suppress(vp.VandaError):
            vp.read_corpus(path)
        with contextlib.suppress(vp.VandaError):
            document = open_document(path)
            document.filled({passage: passage for passage in document.passages()}.get, "de")


def test_a_model_directory_gives_a_result_or_our_error(root, tmp_path):
    rng, model = random.Random(SEED), tmp_path / "model"
    vp.load_model(EXAMPLES / "pets.scfg", lm=EXAMPLES / "pets.arpa", **PETS).save(tmp_path / "good")
    for _ in range(ROUNDS):
        shutil.rmtree(model, ignore_errors=True)
        shutil.copytree(rng.choice([tmp_path / "good", root / "tests/formats/version-1"]), model)
        path = rng.choice([model / "model.json"] * 4 + list(model.glob("*.bin")))
        text = mutated(rng, path.read_bytes().decode("latin-1"))
        path.write_bytes(text.encode("latin-1", "replace"))
        with contextlib.suppress(vp.VandaError):
            use_model(model)
