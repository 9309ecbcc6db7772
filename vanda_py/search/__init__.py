"""Algorithms that read derivations off a forest."""
