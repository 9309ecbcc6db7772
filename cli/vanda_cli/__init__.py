"""The `vanda-py` command. The library is imported only inside commands, so that `--help` is instant."""
