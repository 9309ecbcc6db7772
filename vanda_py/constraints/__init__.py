"""Guarantees about an output: the terms of a glossary, and a beginning that a person has typed."""
