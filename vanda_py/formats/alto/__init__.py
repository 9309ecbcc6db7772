"""Alto's grammars, automata and corpora."""
