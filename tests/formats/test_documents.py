"""Translators' files, pages and subtitles: only the text changes, and only where it lacks a translation."""

import re
import shutil
import subprocess

import pytest
from translate.storage import xliff

import vanda_py as vp
from vanda_py.formats.documents.document import STAND_IN, has_same_marks
from vanda_py.formats.documents.opening import open_document, open_page

HEADER = 'msgid ""\nmsgstr ""\n"Content-Type: text/plain; charset=UTF-8\\n"\n"Language: de\\n"\n'
PLURALS = '"Plural-Forms: nplurals=2; plural=(n != 1);\\n"\n'
CATALOG = f"""{HEADER}{PLURALS}
# A note
#: a.c:1
msgid "Open"
msgstr "Öffnen"

#, fuzzy
msgid "Close"
msgstr "Zu"

msgid "one\\n"
"two\\n"
msgstr "eins\\n"
"zwei\\n"

msgid "a file"
msgid_plural "files"
msgstr[0] "eine Datei"
msgstr[1] "Dateien"

msgctxt "menu"
msgid "Save"
msgstr ""

#~ msgid "Old"
#~ msgstr "Alt"
"""
XLIFF = """<?xml version='1.0' encoding='UTF-8'?>
<xliff xmlns="urn:oasis:names:tc:xliff:document:1.2" version="1.2">
 <file original="a" source-language="en" target-language="de" datatype="html"><body>
  <!-- kept -->
  <trans-unit id="1"><source>a <g id="1">red</g> <x id="2"/>dog</source>
   <target><x id="2"/>ein <g id="1">roter</g> Hund</target></trans-unit>
  <trans-unit id="2"><source>cat</source><target state="needs-review-translation">Katze</target></trans-unit>
  <group translate="no"><trans-unit id="3"><source>code</source></trans-unit></group>
  <trans-unit id="4"><source>x &lt; <bpt id="1">&lt;b&gt;</bpt>y<ept id="1">&lt;/b&gt;</ept> <g id="2">z</g></source>\
</trans-unit>
 </body></file>
</xliff>
"""
TMX = """<tmx version="1.4"><header srclang="en-US"/><body>
<tu><tuv xml:lang="de"><seg>Hund</seg></tuv><tuv xml:lang="EN-us"><seg>dog</seg></tuv></tu>
<tu><tuv xml:lang="en-US"><seg>cat</seg></tuv></tu>
</body></tmx>"""


def shout(text):
    return "".join(part if STAND_IN.fullmatch(part) else part.upper() for part in STAND_IN.split(text))


def pairs(corpus):
    return list(zip(corpus.sources, corpus.targets, strict=True))


def test_several_files_give_one_corpus(write):
    files = write("a.po", CATALOG), write("b.xlf", XLIFF), write("c.tmx", TMX), write("d.csv", "de;en\nMaus;mouse\n")
    with pytest.warns(vp.VandaWarning, match="header"):
        corpus = vp.read_corpus(*files)
    assert corpus.languages == ("en", "de")
    assert list(filter(any, pairs(corpus))) == [
        ("Open", "Öffnen"),
        ("one", "eins"),
        ("two", "zwei"),
        ("a file", "eine Datei"),
        ("files", "Dateien"),
        ("a <g1>red</g1> <x2/>dog", "<x2/>ein <g1>roter</g1> Hund"),
        ("dog", "Hund"),
        ("mouse", "Maus"),
    ]


def test_languages_choose_the_direction(write):
    catalog, memory = write("a.po", CATALOG), write("c.tmx", TMX.encode("utf-16"))
    assert pairs(vp.read_corpus(memory, catalog, languages=("de", "en")))[:2] == [("Hund", "dog"), ("Öffnen", "Open")]
    assert vp.read_corpus(catalog).languages == ("en", "de")
    with pytest.raises(vp.FormatError, match="into de, not from en into fr"):
        vp.read_corpus(catalog, languages=("en", "fr"))
    with pytest.raises(vp.FormatError, match="name two of its languages"):
        vp.read_corpus(write("c.tmx", TMX.replace('"en-US"><seg>cat', '"fr"><seg>chat')))


@pytest.mark.parametrize("line_end", ["\n", "\r\n"])
def test_a_catalog_changes_only_where_it_lacks_a_translation(line_end, write):
    document = open_document(write("a.po", CATALOG.replace("\n", line_end)))
    expected = CATALOG.replace('"Save"\nmsgstr ""', '"Save"\nmsgstr "SAVE"').replace("msgctxt", "#, fuzzy\nmsgctxt")
    assert (document.passages(), document.kept) == (["Save"], 4)
    assert document.filled(shout).decode() == expected.replace("\n", line_end)


@pytest.mark.parametrize(
    ("language", "forms"), [("de", ["one", "%d many"]), ("ru", ["%d many"] * 3), ("ja", ["%d many"])]
)
def test_msgfmt_accepts_a_filled_template(language, forms, write):
    template = HEADER.replace("UTF-8", "CHARSET").replace(" de", " ") + PLURALS.replace("=2", "=INTEGER")
    translations = {"%s has %d": "%d hat %s", "%s is %d": "%d ist %s", "lost %s": "weg", "{a} or {b}": "{b} ö {a}"}
    for flag, source in zip(["c", "python", "c", "python-brace"], translations, strict=True):
        template += f'\n#, {flag}-format\nmsgid "{source}"\nmsgstr ""\n'
    template += '\n#, c-format\nmsgid "one"\nmsgid_plural "%d many"\nmsgstr[0] ""\nmsgstr[1] ""\n'
    document = open_document(write("a.pot", template))
    filled = document.filled(lambda text: translations.get(text, text), language)
    found = re.findall(r'msgstr\S* "(.*)"', filled.decode())
    assert (found, document.left) == (["", "%2$d hat %1$s", "", "", "{b} ö {a}", *forms], 2)
    if not shutil.which("msgfmt"):
        pytest.skip("msgfmt is not installed")
    subprocess.run(["msgfmt", "--check", "--use-fuzzy", "-o", "-", write("a.po", filled)], check=True)


def test_xliff_keeps_its_inline_elements_and_all_else(write):
    document = open_document(write("a.xlf", XLIFF))
    filled = document.filled(shout).decode()
    target = (
        '<target state="needs-review-translation" state-qualifier="mt-suggestion">'
        'X &lt; <bpt id="1">&lt;b&gt;</bpt>Y<ept id="1">&lt;/b&gt;</ept> <g id="2">Z</g></target>'
    )
    assert document.passages() == ["x < <g1>y</g1> <g2>z</g2>"]
    assert filled == XLIFF.replace("</source></trans-unit>\n </body>", f"</source>{target}</trans-unit>\n </body>")
    assert xliff.xlifffile.parsestring(filled.encode()).units[-1].isreview()


def test_xliff_2_is_filled_and_its_drafts_are_not_learned(write):
    text = (
        '<xliff xmlns="urn:oasis:names:tc:xliff:document:2.0" version="2.0" srcLang="en"><file id="f"><unit id="u">'
        '<segment><source>a <pc id="1">b</pc></source></segment>'
        '<segment state="final"><source>c</source><target>d</target></segment></unit></file></xliff>'
    )
    filled = open_document(write("a.xliff", text)).filled(shout, "de")
    assert b'<target>A <pc id="1">B</pc></target>' in filled
    assert vp.read_corpus(write("b.xliff", filled)) == (["c"], ["d"], ("en", "de"))


@pytest.mark.parametrize("name", ["a.tmx", "a.xlf"])
def test_xml_reads_no_other_file_and_expands_within_bounds(name, write):
    root, secret = {"a.tmx": "tmx", "a.xlf": "xliff"}[name], write("secret", "hidden")
    growing = "".join(f'<!ENTITY e{n} "{f"&e{n + 1};" * 10}">' for n in range(9)) + '<!ENTITY e9 "word">'
    for entities in (f'<!ENTITY e0 SYSTEM "{secret.as_uri()}">', growing):
        with pytest.raises(vp.FormatError, match="cannot be read as XML") as error:
            vp.read_corpus(write(name, f"<!DOCTYPE {root} [{entities}]><{root}>&e0;</{root}>"))
        assert "hidden" not in str(error.value)


@pytest.mark.parametrize(
    ("page", "expected"),
    [
        ("<p>\r\n a <A HREF='x>y'>red\n dog</A>.\r\n<p>b", "<p>\r\n A <A HREF='x>y'>RED DOG</A>.\r\n<p>B"),
        ("&lt;script&gt;a &amp; &lt;g1&gt;<i>b</i>", "&lt;SCRIPT&gt;A &amp; &lt;g1&gt;<i>B</i>"),
        ("<script>a<b</script>c <code>d</code><!-- e --> f", "<script>a<b</script>C <code>d</code><!-- e --> F"),
        ("<div><p translate=no>a<b>b</b><p>c</div>d", "<div><p translate=no>a<b>b</b><p>C</div>D"),
        ("<img src=a alt='a \"b\"' data-x='title=c'>d", "<img src=a alt=\"A &quot;B&quot;\" data-x='title=c'>D"),
        ("<!DOCTYPE html><html lang=en><title>a</title>", '<!DOCTYPE html><html lang="de"><title>A</title>'),
        ("<meta charset=latin1>&auml;<![if x]><b>a<i>b</b>", "<meta charset=latin1>&#196;<![if x]><b>A<i>B</b>"),
    ],
)
def test_pages(page, expected):
    assert open_page(page).filled(shout, "de").decode() == expected
    assert open_page(page).filled(lambda _: None).decode() == page


@pytest.mark.parametrize(
    ("name", "text", "passages"),
    [
        (
            "a.srt",
            "\ufeff1\r\n00:00:01,000 --> 00:00:02,000\r\n<i>a b\r\nc d e</i>\r\n\r\n"
            "2\r\n00:00:03,000 --> 00:00:04,000\r\n- f\r\n- g",
            ["<g1>a b c d e</g1>", "- f\n- g"],
        ),
        ("a.vtt", "WEBVTT\n\nNOTE x\n\nz\n00:01.000 --> 00:02.000 line:0\n<v Y>a &amp; b\n", ["<x1/>a & b"]),
        ("a.txt", "\ufeffa b\r\n\r\n  c\r\n12", ["a b", "  c"]),
    ],
)
def test_subtitles_and_text_keep_their_frame(name, text, passages, write):
    document = open_document(write(name, text))
    assert document.passages() == passages
    filled = document.filled(shout).decode()
    assert filled.split() == re.sub(r"\b[a-g]\b", lambda letter: letter[0].upper(), text).split()
    assert (len(filled), filled.count("\r\n")) == (len(text), text.count("\r\n"))


def test_marks_must_come_back_once_and_nested():
    source = "<g1>a <x2/></g1> <g3>b</g3>"
    assert has_same_marks(source, "<g3>B</g3> <g1><x2/> A</g1>")
    for wrong in ("<g1>a</g1> <g3>b</g3>", "<g1><x2/><g3></g1></g3>", "</g1><x2/><g1><g3></g3>", source + "<x2/>"):
        assert not has_same_marks(source, wrong)


def test_the_command_fills_a_catalog_and_says_what_it_did(vanda, rot, write, tmp_path):
    catalog = write("a.po", CATALOG.replace('"Save"', '"\\n rot\\nrot\\n"'))
    assert "translated 1 texts, and kept 4" in vanda("translate", *rot, catalog, "-o", "b.po").stderr
    assert 'msgstr ""\n"\\n"\n" red\\n"\n"red\\n"\n' in (tmp_path / "b.po").read_text()
    vanda("translate", *rot, write("a.html", "<p>rot <b>rot</b></p>"), "-o", "b.html")
    assert (tmp_path / "b.html").read_text() == "<p>red <b>red</b></p>"
