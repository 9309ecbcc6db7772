import pytest

import vanda_py as vp

ENTRIES = {"file": ["Datei", "Dateien"], "save as": ["speichern unter"], "Linux": [None]}

TBX_2 = """<?xml version="1.0"?><martif type="TBX" xml:lang="en"><text><body>
<termEntry>
  <langSet xml:lang="fr"><tig><term>fichier</term></tig></langSet>
  <langSet xml:lang="de-DE">
    <tig><term>Datei</term></tig>
    <ntig><termGrp><term>File</term>
    <termNote type="administrativeStatus">deprecatedTerm-admn-sts</termNote></termGrp></ntig>
  </langSet>
  <langSet xml:lang="en"><tig><term>file</term></tig><tig><term>data
    file</term></tig></langSet>
</termEntry>
<termEntry><langSet xml:lang="en"><tig><term>untranslated</term></tig></langSet></termEntry>
</body></text></martif>"""

TBX_3 = """<tbx xmlns="urn:iso:std:iso:30042:ed-2" xml:lang="en"><text><body><conceptEntry>
<langSec xml:lang="de"><termSec><term>Datei</term></termSec></langSec>
<langSec xml:lang="en"><termSec><term>file</term></termSec></langSec>
</conceptEntry></body></text></tbx>"""


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("a.tsv", "file\tDatei | Dateien\nsave as\tspeichern unter\nLinux\n"),
        ("a.txt", "\ufeff# Ours\r\nfile\tDatei\r\n\r\nfile\tDateien\r\nsave as \t speichern  unter\r\nLinux\t"),
        ("a.csv", 'file,Datei|Dateien\n"save as","speichern unter"\nLinux,\n'),
        ("a.CSV", "file;Datei|Dateien\nsave as;speichern unter\nLinux\n"),
    ],
)
def test_tables(write, name, text):
    assert vp.read_glossary(write(name, text)).entries == ENTRIES


@pytest.mark.parametrize(
    "text",
    [
        "note,target,source\nnoun,Datei,file\n",
        "Our terms\nsource,target\nfile,Datei\n",
        "de,en\nDatei,file\n",
        "fr,de,en\nfichier,Datei,file\nmot,Wort,\npage,,page\n",
        "file,Datei,a noun\n",
    ],
)
def test_headers_and_notes(write, text):
    with pytest.warns(vp.VandaWarning, match="header|notes"):
        assert vp.read_glossary(write("a.csv", text), ("en", "de")).entries == {"file": ["Datei"]}


def test_tbx(write):
    assert vp.read_glossary(write("a.tbx", TBX_2), ("en", "de")).entries == {"file": ["Datei"], "data file": ["Datei"]}
    assert vp.read_glossary(write("b.tbx", TBX_3)).entries == {"file": ["Datei"]}
    assert vp.read_glossary(write("b.tbx", TBX_3), ("de", "en")).entries == {"Datei": ["file"]}


def test_tbx_as_translate_toolkit_writes_it(write):
    store = pytest.importorskip("translate.storage.tbx").tbxfile(sourcelanguage="en", targetlanguage="de")
    store.addsourceunit("R&D").settarget("F&E", "de")
    assert vp.read_glossary(write("a.tbx", bytes(store))).entries == {"R&D": ["F&E"]}


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("a.tsv", "file\tDatei\n\tSeite\n", "a.tsv:2: the translation 'Seite' has no term"),
        ("a.tsv", "file    Datei\n", "a.tsv:1: expected a tab"),
        ("a.txt", "file,Datei\npage,Seite\n", "must end in .csv"),
        ("a.csv", "fr,it,en\nfichier,file,file\n", "a.csv:1: its languages are fr, it, en"),
        ("a.xml", TBX_2, "must end in .tbx"),
        ("a.tbx", TBX_3.replace('"de"', '"it"'), "its languages are it, en"),
        ("a.tbx", TBX_3[:-9], "a.tbx:4: cannot be read as XML"),
    ],
)
def test_faults(write, name, text, message):
    with pytest.raises(vp.FormatError, match=message):
        vp.read_glossary(write(name, text), ("en", "de"))
