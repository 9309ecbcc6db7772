"""Learning a translator from parallel text: align, extract, estimate, tune and score."""
