"""The example grammars, which `vanda-py examples` copies out."""
