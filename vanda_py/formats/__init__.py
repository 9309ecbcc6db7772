"""One reader and writer a format. Nothing else in the library touches file syntax."""
