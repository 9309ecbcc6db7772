import os
import subprocess
import sys

SCRIPT = """
import vanda_py as vp

models = [vp.load_model(f"{name}.irtg") for name in ("aozhou", "syntax", "transducer", "stsg", "tag")]
models.append(vp.load_model("ente.irtg", lm="ente.arpa"))
models.append(vp.load_model("pets.scfg", weights="pets.weights", lm="pets.arpa"))
for name, model in zip(("aozhou", "syntax", "transducer", "stsg", "tag", "ente", "pets"), models):
    forest = model.decoder().forest(next(iter(vp.read_lines(f"{name}.txt"))))
    for each in (vp.knuth(forest), *vp.k_best(forest, 3, unique=True), *vp.sample(forest, seed=0)):
        print(each.value(), round(each.score, 6), {name: round(value, 6) for name, value in each.features.items()})
"""


def test_the_examples_run_alike_without_compiling(root, capsys, monkeypatch):
    monkeypatch.chdir(root / "grammars")
    environment = os.environ | {"NUMBA_DISABLE_JIT": "1"}
    result = subprocess.run([sys.executable, "-c", SCRIPT], env=environment, capture_output=True, text=True)
    exec(SCRIPT, {})
    assert (result.stdout, result.stderr) == (capsys.readouterr().out, "")
    assert "the cat has seen the dog" in result.stdout
