import csv
import io

import pytest

import vanda_py as vp
from vanda_py.formats.bitext import read_csv

PAIRS = [["Er sagt: „ja, gut“.", 'He says "yes, good".'], ["ein Hund; eine Katze", "a dog; a cat"], ["nein", "no"]]


def saved(rows, **options):
    text = io.StringIO()
    csv.writer(text, **options).writerows(rows)
    return text.getvalue()


def pairs(sides):
    return [list(pair) for pair in zip(*sides[:2], strict=True) if any(pair)]


@pytest.mark.parametrize("quoting", [csv.QUOTE_ALL, csv.QUOTE_MINIMAL])
def test_quotes_that_a_program_added_are_not_text(quoting, write):
    assert pairs(vp.read_bitext(write("corpus.tsv", saved(PAIRS, delimiter="\t", quoting=quoting)))) == PAIRS
    for delimiter in ",;":
        assert pairs(read_csv(write("corpus.csv", saved(PAIRS, delimiter=delimiter, quoting=quoting)))) == PAIRS


@pytest.mark.parametrize(
    "rows",
    [
        [['"Ja"', '"Yes"'], ["nein", "no"]],
        [['"Komm', '"Come'], ['her"', 'here"']],
        [['"Komm', "Come"], ['her"', "here"]],
    ],
)
def test_quotes_that_people_wrote_are_text(rows, write):
    assert pairs(vp.read_bitext(write("corpus", "".join("\t".join(row) + "\n" for row in rows)))) == rows


@pytest.mark.parametrize(
    "above", ["source\ttarget", "German\tEnglish", "My corpus\t\n\t\nde-DE\ten", "Deutsch\tEnglish"]
)
def test_a_header_is_left_out(above, write):
    with pytest.warns(vp.VandaWarning, match="header"):
        assert pairs(vp.read_bitext(write("corpus", f"{above}\nnein\tno\n"))) == [["nein", "no"]]


@pytest.mark.filterwarnings("ignore:.*header")
def test_a_header_chooses_among_columns(write):
    rows = [["location", "target", "source", "fuzzy"], ["a.c:1", "no", "nein", "False"], ["a.c:2", "x", "y", "True"]]
    assert pairs(read_csv(write("corpus.csv", saved(rows)))) == [["nein", "no"]]
    assert pairs(vp.read_bitext(write("corpus.tsv", "Title\n" + saved(rows, delimiter="\t")))) == [["nein", "no"]]
    assert read_csv(write("corpus.csv", "id,de,en\n1,nein,no\n")) == (["", "nein"], ["", "no"], ("de", "en"))


@pytest.mark.parametrize(
    ("text", "message"), [("a,b\nc,d,e\n", ":2: expected 2 cells"), ('a,b\n"c,d\n', ":2: a quoted")]
)
def test_bad_rows_are_named(text, message, write):
    with pytest.raises(vp.FormatError, match=message):
        read_csv(write("corpus.csv", text))
