import gzip

import pytest

import vanda_py as vp

MODEL = """\
\\data\\
ngram 1=4
ngram 2=1

\\1-grams:
-99\t<s>\t-0.5
-0.6\t</s>
-0.3\tw\t-0.2
-1\t<unk>

\\2-grams:
-0.1\t<s> w

\\end\\
"""


@pytest.mark.parametrize(
    "text",
    [
        MODEL,
        MODEL.replace("\n", "\r\n"),
        MODEL.replace("\t", " ").replace("\n", " \n"),
        MODEL.replace("\n\n", "\n").rstrip(),
        MODEL.replace("<unk>", "<UNK>").replace("=", "=   ").replace("-99", "-inf"),
        "\ufeff\n# made by hand\n" + MODEL,
    ],
)
def test_files_as_people_save_them(text, write):
    model = vp.read_arpa(write("lm.arpa", text))
    assert [model.score("w"), model.score("odd")] == pytest.approx([-0.9, -2.1])


def test_beside_the_unknown_word_its_capitals_are_an_ordinary_one(write):
    unigrams, bigrams = "-1 <unk>\n-2 <UNK>\n-99 <s>\n-0.5 </s>\n", "-0.25 <unk> </s>\n-0.125 <UNK> </s>\n"
    text = f"\\data\\\nngram 1=4\nngram 2=2\n\\1-grams:\n{unigrams}\\2-grams:\n{bigrams}\\end\\\n"
    model = vp.read_arpa(write("lm.arpa", text))
    assert (model.score("odd"), model.score("<UNK>")) == (-1.25, -2.125)


def test_a_missing_unknown_word_costs_100(write):
    with pytest.warns(vp.VandaWarning, match="no <unk>"):
        model = vp.read_arpa(write("lm.arpa", MODEL.replace("<unk>", "v")))
    assert model.score("odd") == pytest.approx(-101.1)


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("\\data\\", "hello\n\\data\\", r":1: expected \\data"),
        ("ngram 2=1", "ngram 3=1", ":3: expected 'ngram 2="),
        ("ngram 1=4", "ngram 1=5", ":11: the header promises 5 1-grams, but there are 4"),
        ("-0.3\tw", "0.3\tw", ":8: .* positive"),
        ("-0.3\tw", "nan\tw", ":8: .* not a number"),
        ("w\t-0.2", "w\tinf", ":8: expected"),
        ("-0.3\tw", "-0.3\t</s>", ":8: .* twice"),
        ("<s> w", "<s>", ":12: expected"),
        ("<s> w", "<s> v", ":12: .* not among the 1-grams"),
        ("<s> w", "<s> w\t-0.1", ":12: .* highest order"),
        ("\\2-grams:", "\\3-grams:", r":11: expected \\2-grams"),
        ("\\end\\", "", "cut off"),
        ("\\end\\", "\\end\\\nmore", ":15: text follows"),
        ("</s>", "v", "</s> is not among"),
        ("\\data\\", "mmap lm http://kheafield.com/code format version 5", "KenLM binary; bring the ARPA"),
    ],
)
def test_errors(old, new, message, write):
    with pytest.raises(vp.FormatError, match=message):
        vp.read_arpa(write("lm.arpa", MODEL.replace(old, new)))


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("lm.gz", gzip.compress(MODEL.encode())[:-20]),
        ("lm.xz", MODEL),
        ("lm.bz2", MODEL),
        ("lm", gzip.compress(b"a")),
    ],
)
def test_damaged_or_misnamed_compression(name, content, write):
    with pytest.raises(vp.FormatError, match=name):
        vp.read_arpa(write(name, content))
