"""Pictures of grammars, derivations and forests."""
