"""Translators' files, web pages and subtitles: reading their text, and putting translations in its place."""
