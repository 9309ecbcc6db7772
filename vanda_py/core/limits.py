"""Limits past which an input is refused with a `LimitError`. docs/limits.md explains them."""

INPUT_WORDS = 5_000
"""Words in a sentence; an input automaton may have one state more."""

CHART_SIZE = 1 << 24
"""Items, and ways to derive them, in the Earley chart of one input."""

FOREST_EDGES = 1 << 25
"""Edges in the result of one product."""

DERIVATION_RULES = 1 << 22
"""Rule applications in one derivation."""

K_BEST_CANDIDATES = 1 << 25
"""Partial derivations that one k-best search may consider."""

LINE_CHARACTERS = 1 << 24
"""Characters in one line of any file."""
