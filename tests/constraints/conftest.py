import pytest

import vanda_py as vp

ANIMALS = """\
[X] ||| der ||| the ||| Cost=1 ||| 0-0
[X] ||| die ||| the ||| Cost=1 ||| 0-0
[X] ||| hund ||| dog ||| Cost=1 ||| 0-0
[X] ||| hund ||| hound ||| Cost=2 ||| 0-0
[X] ||| katze ||| cat ||| Cost=1 ||| 0-0
[X] ||| der hund ||| the dog ||| Cost=1 ||| 0-0 1-1
[X] ||| der hund ||| that mutt ||| Cost=3 ||| 0-0 1-1
[X] ||| der [X,1] ||| the [X,1] ||| Cost=1 ||| 0-0
[X] ||| die [X,1] ||| the [X,1] ||| Cost=1 ||| 0-0
[X] ||| [X,1] sieht [X,2] ||| [X,1] sees [X,2] ||| Cost=1 ||| 1-1
[X] ||| [X,1] sieht [X,2] ||| [X,2] is seen by [X,1] ||| Cost=2 ||| 1-2
[X] ||| hat [X,1] gesehen ||| saw [X,1] ||| Cost=1 ||| 0-0 2-0
"""


@pytest.fixture
def animal_files(write):
    return [write("animals.scfg", ANIMALS), "--weights", write("weights", "Cost -1\nPassThrough -10\nGlue -1\n")]


@pytest.fixture
def animals(animal_files):
    return vp.load_model(animal_files[0], weights=animal_files[2])
