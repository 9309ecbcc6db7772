"""Grammar in, grammar out."""
