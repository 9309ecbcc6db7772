from dataclasses import replace

import pytest

import vanda_py as vp


class Shortness(vp.Rescorer):
    names = ("Letters",)

    def values(self, derivations, on, context):
        return [len(each.value(on)) * (context or 1) for each in derivations]


class Wrapped:
    list_size = 10

    def features(self):
        return []

    def rescorers(self):
        return [Shortness()]


@pytest.fixture
def model(write):
    table = write("g", "[X] ||| rot ||| crimson ||| F=2\n[X] ||| rot ||| red ||| F=1\n")
    return vp.load_model(table, weights={"F": 1, "Glue": 0, "PassThrough": -9})


def test_rescoring_adds_features_and_reorders(model):
    listed = list(model.decoder().k_best("rot", 2))
    assert "Letters" not in listed[0].features
    first, second = vp.rescore(listed, [Shortness()], {"Letters": -1})
    assert (first.value(), first.score, first.features) == ("red", -2, {"F": 1, "Letters": 3})
    assert (second.score, listed[0].score) == (-5, 2)
    assert vp.format_k_best(0, [first, second]).endswith("crimson ||| F=2 Letters=7 ||| -5")


def test_a_decoder_rescores_with_the_context(model):
    decoder = replace(model, scorer=Wrapped(), weights={**model.weights, "Letters": -1}).decoder()
    assert decoder.translate("rot") == "red"
    assert decoder.translate("rot", context=0.1) == "crimson"
    assert [each.value() for each in decoder.k_best("rot", 2)] == ["red", "crimson"]


def test_tuning_weighs_rescorers(model):
    sources, references = ["rot rot rot rot"] * 3, ["red red red red"] * 3
    weights = vp.tune(replace(model, scorer=Wrapped()), sources, references, rounds=3, contexts=[2, 2, 2])
    assert weights["Letters"] < 0


@pytest.mark.parametrize("values", [[1.0], [1.0, float("nan")]])
def test_bad_values_are_refused(model, values):
    class Broken(Shortness):
        def values(self, *_):
            return values

    with pytest.raises(vp.VandaError, match="Broken"):
        vp.rescore(model.decoder().k_best("rot", 2), [Broken()], {})
