import itertools

import vanda_py as vp
from vanda_py.algebras import ALGEBRAS


def random_grammar(rng, name, most=4):
    """State Qn has n components. Each rule deals its words and its children's components out among its own."""
    rules = []
    for number in range(9):
        fan_out = number % most + 1
        children = [rng.randint(1, most) for _ in range(rng.randint(1, 2))] if number >= most else []
        parts = [f"proj_{i + 1}(?{child + 1})" for child, count in enumerate(children) for i in range(count)]
        parts += rng.choices(["a", "b", "''"], k=max(rng.randint(0, 1), fan_out - len(parts)))
        rng.shuffle(parts)
        cuts = [0, *sorted(rng.sample(range(1, len(parts)), fan_out - 1)), len(parts)]
        components = [parts[a] if b == a + 1 else f"*({', '.join(parts[a:b])})" for a, b in itertools.pairwise(cuts)]
        image = vp.parse_term(f"**({', '.join(components)})")
        rules.append(vp.Rule(f"Q{fan_out}", f"r{number}", [f"Q{each}" for each in children], {"v": image}, {"N": 1}))
    return vp.Grammar.from_rules({"v": ALGEBRAS.built_in[name]()}, rules, ["Q1", "Q3"], {"N": -1})
