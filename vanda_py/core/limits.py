"""Limits past which an input is refused with a `LimitError`. docs/limits.md explains them."""

INPUT_WORDS = 5_000
"""Words in a sentence."""

INPUT_STATES = 20_000
"""The highest state of an input automaton."""

DECOMPOSITION_FACTS = 1 << 21
"""Nodes, rules and children of rules in the automaton of an input that is not a plain string."""

PAIR_WORDS = 250
"""Words on one side of a training pair. Longer pairs get no links and yield no rules."""

LEARNED_CHARACTERS = 20_000
"""Characters on one side of a pair that a model learns."""

NGRAM_ORDER = 20
"""The order of a language model that training estimates."""

COMPOSED_RULES = 6
"""Minimal string-to-tree rules in one composed rule."""

RULES_AT_A_NODE = 1_000
"""String-to-tree rules that one node of a tree yields. The largest are left out first."""

MATCHED_SIDES = 1 << 21
"""Places in one input at which a source side of a trained model may match."""

CHART_SIZE = 1 << 24
"""Items, and ways to derive them, in the Earley chart of one input."""

FOREST_EDGES = 1 << 24
"""Edges in the result of one product."""

DERIVATION_RULES = 1 << 22
"""Rule applications in one derivation."""

VALUE_SYMBOLS = 1 << 22
"""Words and nodes in one value. Rules that copy a child can double it at each step."""

TERMS_FOR_A_VALUE = 1_000
"""Derivations that a unique k-best list over TAG or a custom algebra evaluates for each value that is wanted."""

K_BEST_CANDIDATES = 1 << 25
"""Partial derivations that one k-best search may consider."""

LINE_CHARACTERS = 1 << 24
"""Characters in one line of any file."""

GRAPH_PARTS = 2_000
"""Nodes and edges of a graph that is read or parsed."""

GRAPH_DEPTH = 300
"""Brackets inside one another in PENMAN notation."""

FAN_OUT = 100
"""Components of a tuple in the input's interpretation."""

SORTED_RULES = 1 << 17
"""Further versions of the rules over graphs or tuples, one for each choice of their children's sources or fan-outs."""

EVALUATED_EDGES = 1 << 18
"""Rule applications, each with its children's values, that one search for terms without a value tries."""

STRUCTURE_NODES = 2_000
"""Nodes in one feature structure."""
