"""The corpus as a part of the model: rules are looked up in it, and new pairs are added to it."""
