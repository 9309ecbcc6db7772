import pytest
import sacrebleu

import vanda_py as vp
from vanda_py.training.score import usual_tokenizer


def test_a_blank_reference_is_a_missing_one():
    alone = vp.score(["a b c d"], ["a b c d e f g h i"])
    assert alone[0].score == pytest.approx(28.65, abs=0.01)
    for references in ([["a b c d e f g h i"], [""]], [[" "], ["a b c d e f g h i"]]):
        assert [each.score for each in vp.score(["a b c d"], *references)] == [each.score for each in alone]


@pytest.mark.parametrize(
    ("line", "tokenizer"),
    [
        ("a man &apos;s dog sees st. louis , i think .", "none"),
        ("I_JUMP I_WALK", "none"),
        ("A man sees water, I think.", "13a"),
        ("आदमी पानी देखता है।", "13a"),
        ("女孩喜欢面包。", "zh"),
        ("女孩 喜欢 面包 。", "none"),
        ("少女 は パン が 好き です 。", "none"),
        ("เด็กหญิงชอบขนมปัง", "char"),
    ],
)
def test_the_tokeniser_suits_the_references(line, tokenizer):
    assert usual_tokenizer([line]) == tokenizer


def test_raw_japanese_is_scored_by_words_where_mecab_is_installed():
    lines = ["少女はパンが好きです。"]
    pytest.importorskip("ipadic")
    assert "tok:ja-mecab" in vp.score(lines, lines)[0].signature


def test_raw_text_gets_the_figure_of_sacrebleu(vanda, write):
    ours, theirs = "The man sees water, and a dog.", "The man sees water, and a cat."
    result = vanda("score", write("reference", theirs + "\n"), "--metric=bleu", input=ours + "\n")
    assert f"{sacrebleu.corpus_bleu([ours], [[theirs]]).score:.2f}" in result.stdout
    assert "tokeniser 13a" in result.stderr


def test_exact_match():
    outputs = ["a  b", "(f (g x) y)", "a", "A", ""]
    first, second = ["a b", "f(g(x), y)", "b", "a", "c"], ["", "", "a", "", ""]
    assert vp.score(outputs, first, second, metrics=["exact"])[0].score == 60
    [better] = vp.score(first * 9, first * 9, metrics=["exact"], lowercase=True, baseline=outputs * 9)
    assert (better.score, better.baseline, better.p_value < 0.01) == (100, 60, True)


@pytest.mark.parametrize("arguments", [("a b", "a b"), (["a"], "a"), ("a", ["a"])])
def test_one_string_is_not_a_list_of_lines(arguments):
    with pytest.raises(vp.VandaError, match="list of lines"):
        vp.score(*arguments)
