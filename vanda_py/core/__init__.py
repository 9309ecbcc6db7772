"""The mathematics: terms, algebras, grammars, forests and derivations."""
