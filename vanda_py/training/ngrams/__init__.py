"""Language models over words and over word classes."""
