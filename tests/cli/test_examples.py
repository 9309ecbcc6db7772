import subprocess
import sys

import pytest

EXAMPLES = {
    "aozhou.irtg": "Australia is one of the few countries that have diplomatic relations with North Korea\n",
    "ente.irtg": "I saw their duck\n",
    "ente.irtg --lm ente.arpa": "I saw her duck\n",
    "syntax.irtg": "S(NP(DT(the),NN(cat)),VP(VBZ(has),VP(VBN(seen),NP(DT(the),NN(dog)))))\n"
    "S(NP(DT(the),NN(dog)),VP(VBZ(sleeps)))\n",
    "transducer.irtg": "le chat noir dort\nla souris noire ne dort pas\n",
    "stsg.irtg": "S(NP(es),VP(V('gefällt'),NP(ihm)))\nS(NP(er),VP(V(schwimmt),ADV(gern)))\n",
    "tag.irtg": "that Jan saw Piet help Marie swim\n",
    "amr.irtg": "(w / want :ARG0 (c / cat) :ARG1 (s / sleep :ARG0 c))\n"
    "(w / want :ARG0 (c / cat) :ARG1 (c2 / catch :ARG0 c :ARG1 (m / mouse :mod (s / small))))\n",
    "cups.irtg": "the box\nthe cup in the box\n",
    "pets.scfg --weights pets.weights --lm pets.arpa": "the cat has seen the dog\nthe dog sees the small house\n"
    "bello sleeps\n",
}


@pytest.mark.parametrize("arguments", EXAMPLES)
def test_each_example_decodes_also_when_compiled(arguments, vanda, tmp_path):
    vanda("examples", ".")
    text = (tmp_path / f"{arguments.split('.')[0]}.txt").read_bytes()
    vanda("compile", *arguments.split(), "-o", "model")
    for model in (arguments.split(), ["model"]):
        result = vanda("decode", *model, input=text)
        assert (result.stdout, result.stderr) == (EXAMPLES[arguments], "")


def test_an_edited_example_is_not_overwritten(vanda, write):
    vanda("examples", ".")
    vanda("examples", ".")
    edited = write("ente.irtg", "mine")
    assert "ente.irtg" in vanda("examples", ".", status=1).stderr
    assert edited.read_text() == "mine"


def test_help_needs_no_heavy_import():
    code = "import sys, vanda_cli.main; print({'numpy', 'numba', 'vanda_py', 'rich'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "set()\n"
