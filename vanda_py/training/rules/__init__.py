"""Rules from aligned text."""
