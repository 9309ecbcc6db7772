"""The optional add-on that scores derivations against an image."""
