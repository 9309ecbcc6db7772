"""Vocabularies, terms, grammars and forests, and the plumbing of compiled kernels."""
