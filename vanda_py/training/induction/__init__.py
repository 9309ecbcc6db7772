"""Learns a small grammar from pairs of sentences and their meanings."""
