"""Studio: a local page that shows why a sentence was translated as it was."""
