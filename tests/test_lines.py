"""No function that takes many lines goes through one string letter by letter."""

import pytest

import vanda_py as vp

GRAMMAR = vp.parse_irtg("interpretation s: string\ninterpretation t: string\nS! -> r [s] a [t] b")
CALLS = {
    "align": lambda text: vp.align(text, text),
    "cluster_words": lambda text: vp.cluster_words(text, 2),
    "decode_all": lambda text: list(vp.Decoder(GRAMMAR).decode_all(text)),
    "em": lambda text: next(vp.em(GRAMMAR, text)),
    "estimate_class_lm": vp.estimate_class_lm,
    "estimate_lm": vp.estimate_lm,
    "extract": lambda text: vp.extract(text, text, [[], []]),
    "extract_ghkm": lambda text: vp.extract_ghkm(text, text, [[], []]),
    "monolingual": lambda text: vp.train(["a", "b"], ["a", "b"], monolingual=text),
    "read_rule_tables": vp.read_rule_tables,
    "score": lambda text: vp.score(["a", "a"], text),
    "train": lambda text: vp.train(text, text),
    "train_context_lexicon": lambda text: vp.train_context_lexicon(text, text, [[], []]),
    "tune": lambda text: vp.tune(vp.Model(GRAMMAR), ["a", "a"], text),
}


@pytest.mark.parametrize("name", CALLS)
def test_one_string_is_refused(name):
    with pytest.raises(vp.VandaError, match="list of lines"):
        CALLS[name]("aa")
