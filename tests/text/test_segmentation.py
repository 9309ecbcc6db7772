import itertools
import random
import unicodedata

import pytest
import regex

import vanda_py as vp
from vanda_py.text.compounds import TargetCompounds
from vanda_py.text.pieces import Pieces
from vanda_py.text.segmentation import Segmenter
from vanda_py.text.subwords import SourceSubwords, TargetSubwords

# Every script and every kind of mark has a part in this, since each block of Unicode has.
CHARACTERS = [
    [chr(code) for code in range(first, first + 128) if unicodedata.category(chr(code)) not in ("Cn", "Cs", "Co")]
    for first in range(0, 0x20000, 128)
    if not 0x3500 < first < 0x9F00 and not 0xAD00 < first < 0xD700
]
BLOCKS = list(filter(None, CHARACTERS))
THAI = {"น้ำตา": 40, "น้ำ": 30, "ข้าวน้ำ": 20, "ตาข้าว": 20}


def random_line(rng):
    blocks = [*rng.sample(BLOCKS, 2), BLOCKS[0], " '+\u0301\u200d\u00ad\t\u00a0", "น้ำตาข้าว"]
    return "".join(rng.choice(rng.choice(blocks)) for _ in range(20))


def visible(text):
    return unicodedata.normalize("NFC", text.translate(dict.fromkeys([0xAD, 0x2060, 0xFEFF])))


@pytest.mark.parametrize(
    "segmenter",
    [
        lambda: Segmenter(),
        lambda: Segmenter(letters="+'", has_unspaced=True),
        lambda: Segmenter(clitics=["'s", "l'"], pieces=Pieces.learn(THAI, 10), has_unspaced=True),
        lambda: Segmenter(tokenized=True, known=["&quot;"]),
    ],
)
def test_the_pieces_give_the_line_back_and_no_cluster_is_cut(segmenter):
    rng, segmenter = random.Random(0), segmenter()
    for line in (random_line(rng) + "x" for _ in range(1500)):
        segmenter.cut(sentence := vp.Sentence.of(line))
        assert "".join(token.gap + line[token.start : token.stop] for token in sentence.tokens) == line
        assert all(visible(token.text) == visible(line[token.start : token.stop]) for token in sentence.tokens)
        bounds = {0, *itertools.accumulate(map(len, regex.findall(r"\X", line)))}
        # A mark on a blank is a cluster too, but no word can hold a blank.
        assert all(token.start in bounds for token in sentence.tokens if not token.gap), ascii(line)


STEMS = ["talo", "kissa", "koira", "kala", "kirja", "auto", "juna", "laiva", "katu", "ovi", "kylä", "maa"]
MEANINGS = ["house", "cat", "dog", "fish", "book", "car", "train", "ship", "street", "door", "village", "land"]
CASES = {"ssa": "in", "lla": "on", "sta": "from", "lle": "to", "tta": "without", "ksi": "as"}
OWNERS = {"ni": "my", "si": "your", "mme": "our", "nsa": "their"}


@pytest.mark.parametrize("kind", [SourceSubwords, TargetSubwords])
def test_subwords_are_used_where_the_development_set_gains(kind, monkeypatch, tmp_path):
    monkeypatch.setattr("vanda_py.training.subword_trial._FEWEST_WORDS", 100)
    monkeypatch.setattr("vanda_py.training.subword_trial._FEWEST_LINES", 10)
    monkeypatch.setattr("vanda_py.text.subwords._WORDS_FOR_A_PIECE", 25)
    rng = random.Random(0)
    forms = itertools.product(zip(STEMS, MEANINGS, strict=True), CASES.items(), OWNERS.items())
    words = [(stem[0] + case[0] + owner[0], f"{case[1]} {owner[1]} {stem[1]}") for stem, case, owner in forms]
    rng.shuffle(words)

    def lines(words, count):
        pairs = [[" ".join(side) for side in zip(*rng.sample(words, 2), strict=True)] for _ in range(count)]
        return list(zip(*pairs, strict=True))[:: 1 if kind is SourceSubwords else -1]

    recipe = vp.Recipe(order=3, classes=0, context_lexicon=False, rounds=1)
    with pytest.warns(vp.VandaWarning):
        vp.train(*lines(words[:240], 300), *lines(words[240:264], 20), recipe=recipe, jobs=1).save(tmp_path / "model")
    model, (sources, targets) = vp.load_model(tmp_path / "model"), lines(words[264:], 20)
    assert model.parts_of(kind)
    outputs = list(map(model.decoder().translate, sources))
    assert vp.score(outputs, targets, metrics=["chrf"])[0].score > 60 and "￫" not in "".join(outputs)
    assert "Kalasta" in model.decoder().translate(sources[0] + " Kalasta")


def test_the_target_makes_compounds_that_the_corpus_lacks():
    step = TargetCompounds.learn({"Pinsel": 9, "Größe": 20, "Seite": 9, "Rand": 9, "oder": 50, "Seitenrand": 30}, [])
    text = vp.TextProcessing((step,))
    words = text.target_words("Pinselgröße Seitenrand Seitengröße Pinseloder")
    assert words == ["Pinsel￫", "Größe", "Seitenrand", "Seiten￫", "Größe", "Pinseloder"]
    assert text.finish("Seiten￫ Pinsel￫ Rand Pinsel￫ oder Pinsel￫") == "Seitenpinselrand Pinsel oder Pinsel"
