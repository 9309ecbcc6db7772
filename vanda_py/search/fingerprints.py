"""Polynomial hashes of strings, which can be concatenated without the strings.

A fingerprint is the hash and the base to the power of the length, both modulo 2**61 - 1.
"""

from __future__ import annotations

from vanda_py.runtime.jit import inline

_PRIME = (1 << 61) - 1
_BASE = 0x12F3A5C7E9B1D457


@inline
def _multiply(a: int, b: int) -> int:
    """Multiply modulo 2**61 - 1 within 63 bits."""
    a_high, a_low, b_high, b_low = a >> 31, a & 0x7FFFFFFF, b >> 31, b & 0x7FFFFFFF
    middle = a_high * b_low + a_low * b_high
    upper = (2 * a_high * b_high + (middle >> 30) + ((middle & 0x3FFFFFFF) << 31)) % _PRIME
    return (upper + a_low * b_low) % _PRIME


@inline
def of_word(word: int) -> tuple[int, int]:
    """Return the fingerprint of one word."""
    return word + 1, _BASE


@inline
def concatenate(first: tuple[int, int], second: tuple[int, int]) -> tuple[int, int]:
    """Return the fingerprint of two strings in a row."""
    return (_multiply(first[0], second[1]) + second[0]) % _PRIME, _multiply(first[1], second[1])
