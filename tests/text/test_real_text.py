# ruff: noqa: RUF001
"""Raw text through models that `train` makes with its defaults."""

import json
import random
import unicodedata

import pytest

import vanda_py as vp

SPANS = [
    *("https://example.org/a?b=1", "http://a.de/Wasser_(Brot)#Post", "www.post.de/sand", "post@example.org"),
    *("%s", "%1$d", "%-*.*s", "%5.2f", "%lld", "%(Wasser)s", "%1", "%PRODUCTNAME", "%Wasser%", "%@", "100%%"),
    *("{name}", "{Wasser}", "{0}", "{}", "{0:.2f}", "{{ Wasser }}", "$(ARG1)", "${Brot}", "$HOME", "$1", "$Post$"),
    *("--no-verify", "--sand=post", "-f", "/var/post/sand", "~/Wasser.txt", r"C:\Post\Brot", "post.txt", "src/post.c"),
    *("<br/>", '<img src="Wasser.png"/>', "<x2/>", "&amp;", "@Post", "#Wasser", "⟦9⟧", "￭", "a␣￫"),
    *("👍🏽", "🇩🇪", "👨‍👩‍👧", "1️⃣", "❤️"),
]
AS_TYPED = [
    *("10:30", "1/2", "AT&T", "O'Neill", "C++", "3,5", "1.000,50", "2024-01-31", "v1.2.3", "a+b=c", "5%", "x86_64"),
    *("น้ำ", "서울 대학교", "می\u200cخواهم", "हिन्दी भाषा", "שָׁלוֹם", "東京タワー", "ᏣᎳᎩ", "٣٤"),
    *("Sandra", "Brotman", "Postel", "Sandy", "Hundt", "Wasserberg's", "iPhone", "PostScript"),
]


@pytest.mark.parametrize("fragment", SPANS + AS_TYPED)
def test_what_is_no_word_of_the_corpus_comes_out_as_typed(translate, fragment):
    assert translate(f"Ein Mann sieht {fragment}.") == f"A man sees {fragment}."


@pytest.mark.parametrize(
    "frame",
    [
        *("<b>{}</b>", '<a href="https://a.de/?x=1. B">{}</a>', "<g1><i>{}</i></g1>", "<b> {} </b>", "<0>{}</0>"),
        *("'{}'", '"{}"', "„{}“", "« {} »", "({})", "[{}]", "*{}*", "`{}`", '("<b>{}</b>")'),
        *("5 € {}", '12" {}', "{}/%s", "%d×{}", "{} %s %s", "5\u00a0kg {}", " {}", "{} – {}", "{},{}", "{}: %s"),
    ],
)
def test_spacing_tags_and_marks_stay_around_the_translation(translate, frame):
    source, target = (frame.format(word, word) for word in ("Wasser", "water"))
    assert translate(f"Ein Mann sieht {source}.") == f"A man sees {target}."


@pytest.mark.parametrize(
    ("source", "target"),
    [
        ("Ein Ma\u0308dchen sieht Wasser.", "A girl sees water."),
        ("Ein Mann sieht Was\u00adser.", "A man sees water."),
        ("\ufeffEin Mann sieht Was\u2060ser.", "A man sees water."),
        ("EIN MANN SIEHT WASSER.", "A MAN SEES WATER."),
        ("EIN MANN SIEHT %s.", "A MAN SEES %s."),
        ("Ein Mann sieht WASSER.", "A man sees WATER."),
        ("Ein Mann Sieht Wasser", "A Man Sees Water"),
        ("ein Mann sieht Wasser", "a man sees water"),
        ('"Ein Mann sieht Wasser."', '"A man sees water."'),
        ("Ein Mann sieht Wasser .", "A man sees water."),
        ("Ein Mann sieht Wasser. Ein Hund hat Brot.", "A man sees water. A dog has bread."),
        ("Ein Mann sieht Wasser!  Ein Hund hat Brot?", "A man sees water!  A dog has bread?"),
        ("<p>Ein Mann sieht Sand. Ein Hund hat Brot.</p>", "<p>A man sees sand. A dog has bread.</p>"),
        ("„Ein Mann sieht Sand. Ein Hund hat Brot.“", "„A man sees sand. A dog has bread.“"),
        (" Ein Mann sieht Sand\r\n\n\tEin Hund\tEine Frau\n", " A man sees sand\r\n\n\tA dog\tA woman\n"),
        ("Ein Mann sieht Dr. Brot z.B. am 3. Sand.", "A man sees Dr. bread z.B. am 3. sand."),
        ("Ein Mann sieht _Wasser.", "A man sees _water."),
    ],
)
def test_case_accents_and_paragraphs(translate, source, target):
    assert translate(source) == target


def test_one_derivation_of_a_paragraph_keeps_its_sentences_apart(model):
    decoder, text = model.decoder(), "Ein Mann sieht <b>Sand</b>.  EIN HUND HAT %s."
    assert decoder.output(decoder.decode(text)) == decoder.translate(text) == "A man sees <b>sand</b>.  A DOG HAS %s."


def random_line(rng):
    """Return words of any scripts, marks, emoji and odd spacing, but nothing that the model knows."""
    blocks = [range(0x21, 0x41), range(0x5B, 0x61), range(0xA0, 0x3400), range(0xAC00, 0xAD00), range(0xFE00, 0xFFF0)]
    blocks += [range(0x300, 0x370), range(0xE00, 0xE80), range(0x4E00, 0x4F00), range(0x1F1E6, 0x1F650)]
    others = [" ", " ", " ", "  ", "\t", "\n", "\u00a0", "\u200d", "<b>", "</b>", "%s", "%d", '"', "(", ")", "xq", "Xq"]
    pieces = (rng.choice(others) if rng.random() < 0.4 else chr(rng.choice(rng.choice(blocks))) for _ in range(14))
    return "q" + "".join(pieces).replace(".", "")


def visible(text):
    return unicodedata.normalize("NFC", text.translate(dict.fromkeys([0xAD, 0x2060, 0xFEFF])))


def test_any_unknown_text_comes_back(translate):
    rng = random.Random(0)
    for line in (random_line(rng) for _ in range(600)):
        assert visible(translate(line)) == visible(line)


def test_decomposed_accents_in_training(trained, sentences, translate):
    decomposed = [(unicodedata.normalize("NFD", source), target) for source, target in sentences()]
    for options in ({}, {"tokenized": True}):
        decoder = trained(decomposed, **options).decoder()
        for word in ("Mädchen", "Ma\u0308d\u00adchen"):
            assert decoder.translate(f"Ein {word} sieht Wasser.") == "A girl sees water."


def test_marks_that_are_letters(trained):
    pairs = [("hoy", "hik+"), ("yo soy", "Ye' dör"), ("agua", "'ha+ye"), ("hoy agua", "hik+ 'ha+ye"), ("casa", "ki")]
    there, back = trained(pairs), trained([pair[::-1] for pair in pairs])
    assert [there.decoder().translate(source) for source, _ in pairs] == [target for _, target in pairs]
    assert back.text.source_words("hik+, 'ha+ye") == ["hik+", "￭,", "'ha+ye"]
    assert back.decoder().translate("hik+ ki") == "hoy casa"


def test_clitics_are_learned(trained, sentences):
    objects = {"l'eau": "the water", "l'ami": "the friend", "l'or": "the gold", "une eau": "a water"}
    objects |= {"un ami": "a friend", "un or": "a gold", "un arbre": "a tree"}
    decoder = trained(sentences({"Il": "He", "Elle": "She"}, {"voit": "sees", "aime": "likes"}, objects)).decoder()
    assert decoder.translate("Elle voit l'arbre.") == "She sees the tree."
    assert decoder.translate("Elle voit O'Neill.") == "She sees O'Neill."


def test_a_typo_in_the_corpus_is_no_form_of_a_word(trained, sentences):
    decoder = trained([*sentences(), ("Ein keiner Hund sieht Sand.", "A small dog sees sand.")]).decoder()
    assert decoder.translate("Kein Hund sieht Sand.") == "Kein dog sees sand."


def test_names_are_no_compounds(trained, sentences):
    objects = {"fire": "Feuer", "fox": "Fuchs", "face": "Gesicht", "book": "Buch", "mark": "Zeichen"}
    pairs = sentences({"": ""}, {"Install": "installieren", "Open": "öffnen"}, objects, ("{1} {2}", "{2} {1}"))
    decoder = trained([*pairs, *objects.items(), ("Install", "installieren"), ("Open", "öffnen")] * 3).decoder()
    for name in ("Firefox", "firefox", "Facebook", "FireBook"):
        assert decoder.translate(f"Install {name}") == f"{name} installieren"
    assert set(decoder.translate("Open bookmark").split()) == {"Buch", "Zeichen", "öffnen"}


def test_a_number_never_vanishes_or_changes(trained, sentences):
    odd = [
        ("Ein Mädchen unter 10 Jahren sieht Sand.", "A preteen sees sand."),
        ("Ein Mann sieht 7 Hunde.", "A man sees 8 dogs."),
        ("Ein Mann sieht viele Hunde.", "A man sees 25 dogs."),
        ("Ein Mann sieht A4.", "A man sees Letter."),
    ]
    counted = sentences(objects={"2 Hunde": "two dogs", "3 Hunde": "3 dogs", "Hunde": "dogs"})
    decoder = trained([*sentences(), *odd, *counted]).decoder()
    for number in ("10", "7", "3", "007", "A4", "１２"):
        assert decoder.translate(f"Ein Hund sieht {number} Hunde.") == f"A dog sees {number} dogs."
    assert decoder.translate("Ein Mann sieht 2 Hunde.") == "A man sees two dogs."
    for derivation in decoder.k_best("Ein Mädchen unter 10 Jahren sieht viele Hunde.", 200):
        assert [word for word in decoder.output(derivation).split() if word.isdigit()] == ["10"]


def test_translators_changes_to_a_kind_are_followed(trained, sentences):
    objects = {"1.000 Hunde": "1,000 dogs", "2,5 Brote": "2.5 loaves", "„Sand“": '"sand"', "<Datei>": "<file>"}
    objects |= {"<Name>": "<name>", "Post": "mail", "5 %": "5%"}
    translate = trained(sentences(objects=objects)).decoder().translate
    changes = {"12.345.678 Hunde": "12,345,678 dogs", "0,75 Brote": "0.75 loaves", "„Post“": '"mail"', "17 %": "17%"}
    for source, target in (changes | {"<Post>": "<mail>", "<b>Post</b>": "<b>mail</b>"}).items():
        assert translate(f"Ein Hund hat {source}.") == f"A dog has {target}."


def test_spans_come_out_once_under_any_weights(trained, sentences):
    pairs = sentences(objects={"%s": "%s", "Sand": "sand", "%s von %s": "%2$s's %1$s", "Post %d": "mail"})
    pairs += [("Ein Hund sieht Brot.", "A dog sees %s."), ("Ein Hund sieht --sand.", "A dog sees --grit.")] * 3
    model, rng = trained(pairs), random.Random(0)
    for _ in range(4):
        decoder = model.with_parts(weights={name: rng.uniform(-9, 9) for name in model.weights}).decoder()
        for derivation in decoder.k_best("Ein Hund sieht Brot, --sand, %s von Post %d und %x.", 100):
            spans = [word.strip(".,'s") for word in decoder.output(derivation).replace("%s", "%z").split()]
            assert [word[:2] for word in spans if word[:1] == "%"] == ["%z", "%d", "%x"]
            assert decoder.output(derivation).count("--") == decoder.output(derivation).count("--sand") == 1


def test_placeholders_keep_their_order_and_their_meaning(model, write):
    rules = write("table", "[X] ||| [X,1] von [X,2] ||| [2] owns [1] ||| Good=1\n[X] ||| von ||| of ||| Good=0")
    weights = {"Good": 5, "PassThrough": -1, "Glue": 0}
    translate = vp.load_model(rules, weights=weights).with_parts(*model.text.steps[1:]).decoder().translate
    assert translate("{what} von {who}") == "{who} owns {what}"
    assert translate("%2$s von %1$s") == "%1$s owns %2$s"
    assert [translate(line) for line in ("%s von %d", "{} von {}")] == ["%s of %d", "{} of {}"]


def test_pairs_of_marks_are_balanced_under_any_weights(trained, sentences):
    objects = {'ein "rotes" Haus': "a red house", '"Sand"': '"sand"', "ein rotes Schild": 'a red "sign"'}
    model, rng = trained([*sentences(), *sentences(objects=objects)]), random.Random(0)
    assert model.decoder().translate('Ein Mann sieht ein "rotes" Schild.').startswith('A man sees a "red" ')
    for _ in range(4):
        decoder = model.with_parts(weights={name: rng.uniform(-9, 9) for name in model.weights}).decoder()
        for output in map(decoder.output, decoder.k_best('Ein <i>Hund sieht</i> ein "rotes" Schild.', 60)):
            assert output.count('"') in (2, 4) and output.count("<") == 2 and output.index("<i>") < output.index("</i>")


def test_tags_move_with_what_they_hold(trained, sentences):
    colours, things = {"rote": "rouge", "blaue": "bleue", "grüne": "verte"}, {"Tür": "porte", "Rose": "rose"}
    templates = "Die {} {} {}.", "La {1} {0} {2}."
    pairs = sentences(colours, things, {"fällt": "tombe", "steht": "reste"}, templates)
    translate = trained([*pairs, *(colours | things).items()] * 3).decoder().translate
    assert translate("Die <b>rote</b> <i>Tür</i> fällt.") == "La <i>porte</i> <b>rouge</b> tombe."
    assert translate("Die <b>rote Tür</b> fällt.") == "La <b>porte rouge</b> tombe."


def test_a_lower_case_start_stays(trained):
    pairs = [("invalid option", "ungültige Option"), ("Invalid file", "Ungültige Datei"), ("Open file", "Datei öffnen")]
    translate = trained([*pairs, ("file", "Datei"), ("option", "Option")]).decoder().translate
    assert [translate(line) for line in ("invalid file", "Invalid option")] == ["ungültige Datei", "Ungültige Option"]


CHINESE = (
    {"女孩": "The girl", "男人": "The man", "小狗": "The dog", "老师": "The teacher"},
    {"喜欢": "likes", "看见": "sees", "需要": "needs"},
    {"面包": "bread", "水": "water", "音乐": "music", "Linux": "Linux"},
)
THAI = (
    {"เด็ก": "Child", "แมว": "Cat", "ครู": "Teacher"},
    {"ชอบ": "likes", "เห็น": "sees", "มี": "has"},
    {"น้ำ": "water", "ข้าว": "rice", "ปลา": "fish"},
)


@pytest.mark.parametrize(("words", "templates"), [(CHINESE, ("{}{}{}。", "{} {} {}.")), (THAI, ("{}{}{}", "{} {} {}"))])
def test_scripts_without_blanks(trained, sentences, words, templates):
    new, newer, *pairs = sentences(*words, templates)
    there, back = trained(pairs).decoder(), trained([pair[::-1] for pair in pairs]).decoder()
    for source, target in (new, newer):
        assert (there.translate(source), back.translate(target)) == (target, source)
    if words is CHINESE:
        text, english = new[0] + newer[0], f"{new[1]} {newer[1]}"
        assert (there.translate(text), back.translate(english)) == (english, text)
        assert back.translate("The girl sees Firefox.") == "女孩看见Firefox。"
        assert there.translate("女孩看见%s。") == "The girl sees %s."


MENU = {"Copy": "Kopieren", "Show": "Anzeigen", "Open": "Öffnen", "Save": "Speichern"}


@pytest.mark.parametrize("marker", "_&~")
def test_access_keys_carry_over(trained, marker):
    pairs = [*MENU.items(), ("_Copy", "_Kopieren"), ("_Open", "Ö_ffnen"), ("Save a_b", "a_b speichern")]
    translate = trained([[side.replace("_", marker) for side in pair] for pair in pairs]).decoder().translate
    cases = {"_Copy": "_Kopieren", "_Open": "Ö_ffnen", "Sav_e": "Sp_eichern", "Sho_w": "_Anzeigen", "Xy_z": "Xy_z"}
    for source, target in cases.items():
        assert translate(source.replace("_", marker)) == target.replace("_", marker)


def test_an_entity_is_no_access_key(trained):
    pairs = [("anna &apos;s dog .", "&apos;n hund ."), ("a dog &apos;ll go .", "ein hund geht &apos;s .")] * 2
    text = trained(pairs).text
    assert [" ".join(text.prepare_pair(*pair).target.words) for pair in pairs] == [target for _, target in pairs]
    assert text.source_words("paul &apos;s dog .") == ["paul", "&apos;s", "dog", "."]


def test_access_keys_in_brackets(trained):
    pairs = [("_Copy", "复制(_C)"), ("_Open...", "打开(_O)..."), ("Save", "保存"), ("Copy", "复制"), ("Open", "打开")]
    assert trained(pairs).decoder().translate("Sa_ve...") == "保存(_V)..."
    assert trained([pair[::-1] for pair in pairs]).decoder().translate("保存(_V)") == "Sa_ve"


def test_a_model_of_lower_cased_tokens_takes_raw_text(trained, sentences):
    objects = {"wasser": "water", "das t-shirt": "the t-shirt", "&quot; sand &quot;": "&quot; sand &quot;"}
    objects |= {"annas brot": "anna &apos;s bread"}
    pairs = sentences(objects=objects, templates=("{} {} {} .", "{} {} {} ."))
    pairs = [(source.lower(), target.lower()) for source, target in pairs]
    there, back = trained(pairs).decoder(), trained([pair[::-1] for pair in pairs]).decoder()
    for source, target in pairs[:20]:
        assert there.translate(source) == there.translate(source.replace(" ", " \t") + " \r\n") == target
    assert there.translate("Sieht Maria das T-Shirt?") == there.translate("sieht maria das t-shirt ?")
    assert there.translate("Ein Hund mag „Sand“.") == "a dog likes &quot; sand &quot; ."
    assert there.translate('Ein "Hund" mag Wasser.') == "a &quot; dog &quot; likes water ."
    assert back.translate("A dog likes Anna's bread.") == "ein hund mag annas brot ."


def test_tokenized_splits_at_blanks_alone(trained, sentences):
    decoder = trained(sentences(), tokenized=True).decoder()
    assert decoder.translate("Ein Hund hat Sand.") == "A dog has sand."
    assert decoder.translate("Ein Hund hat <b>Sand</b>.") == "A dog has <b>Sand</b>."


def test_the_command_line(vanda, write, sentences, tmp_path):
    sources, targets = zip(*sentences(), strict=True)
    corpus = ["--source", write("de", "\n".join(sources)), "--target", write("en", "\n".join(targets)), "--rounds=0"]
    vanda("train", *corpus, "--protect", r"Sand \d+|Eine Frau!", "-o", "model")
    line = "Ein Hund hat Sand 12. Ein  Ma\u0308dchen sieht <b>Brot</b>."
    wanted = "A dog has Sand 12. A  girl sees <b>bread</b>."
    assert vanda("decode", "model", input=f"{line}\n\nEine Frau!\n").stdout == f"{wanted}\n\nEine Frau!\n"
    best, *others = json.loads(vanda("decode", "model", "--json", "--kbest=3", input=line).stdout)["hypotheses"]
    assert best["output"] == wanted and len(others) == 2
    assert {(0, 0), (6, 6), (8, 8)} <= set(map(tuple, best["alignment"]))
    linked = {(line[slice(*source)], wanted[slice(*target)]) for source, target in best["links"]}
    assert {("Ma\u0308dchen", "girl"), ("Brot", "bread"), ("</b>", "</b>"), ("Sand 12", "Sand 12")} <= linked
    weights = vp.load_model(tmp_path / "model").weights
    assert sum(weights[name] * value for name, value in best["features"].items()) == pytest.approx(best["score"])
    assert "no regular expression" in vanda("train", *corpus, "--protect", "(", "-o", "other", status=1).stderr


def test_lines_where_one_is_wanted_and_one_where_lines_are(model):
    with pytest.raises(vp.VandaError, match="a list of lines"):
        model.decoder().decode_all("der hund")
    with pytest.raises(vp.VandaError, match="use decode_all"):
        model.decoder().translate(["Ein Hund hat Sand.", "Ein Mann hat Brot."])
    assert model.decoder().translate(["Ein", "Hund", "hat", "Sand", "."]) == "A dog has sand."
