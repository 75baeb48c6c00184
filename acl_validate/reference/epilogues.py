"""What follows a matrix product in a transformer."""

from acl_validate.core.dtypes import Array
from acl_validate.reference.arithmetic.activations import gelu


def bias_gelu(x: Array, bias: Array, approximate: str) -> Array:
    """`gelu` of x + bias, with one bias for each place of the last axis."""
    return gelu(x + bias, approximate)
