"""The input product, the output product and the transformations that prepare for them."""
