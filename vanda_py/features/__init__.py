"""Feature automata and their Hadamard product."""
