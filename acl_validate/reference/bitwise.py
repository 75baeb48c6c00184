"""Logic on each bit of two's complement integers."""

from acl_validate.core.dtypes import Array


def bitwise_not(x: Array) -> Array:
    """Each bit inverted."""
    return ~x


def bitwise_and(x: Array, y: Array) -> Array:
    """The bits that are set in both operands."""
    return x & y


def bitwise_or(x: Array, y: Array) -> Array:
    """The bits that are set in either operand."""
    return x | y


def bitwise_xor(x: Array, y: Array) -> Array:
    """The bits that are set in exactly one operand."""
    return x ^ y
