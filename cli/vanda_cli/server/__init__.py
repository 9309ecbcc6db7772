"""The server behind `vanda-py serve`, which speaks the API of LibreTranslate."""
