import vanda_py as vp


def test_keeps_the_best_rules_of_each_source_side_by_score_and_features(write):
    table = "[X] ||| a ||| p ||| F=1\n[X] ||| a ||| q q q ||| F=3\n[X] ||| a ||| r r ||| F=2.5\n[X] ||| b ||| s\n"
    grammar = vp.load(write("table", table), weights={"F": 1})

    def kept(*arguments):
        return [rule.label for rule in vp.limit_table(grammar, *arguments).rules()]

    built_in = ["glue-start", "glue", "pass-through"]
    assert kept(2) == ["r2", "r3", "r4", *built_in]
    assert kept(1, -2 * vp.WordCount()) == ["r1", "r4", *built_in]
