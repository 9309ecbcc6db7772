"""The input product."""

from vanda_py.products.earley import input_product

__all__ = ["input_product"]
