"""Comparing two broadcast tensors, and choosing between two."""

from collections.abc import Callable

import numpy as np

from acl_validate.core.dtypes import Array


def _comparison(function: np.ufunc, symbol: str) -> Callable[..., Array]:
    def reference(x: Array, y: Array) -> Array:
        return np.asarray(function(x, y))

    reference.__doc__ = (
        f"x {symbol} y, as a bool. It is {'true' if symbol == '!=' else 'false'} where either is NaN, and the two "
        "zeros are equal. Quantised operands are compared by their real values."
    )
    return reference


equal = _comparison(np.equal, "==")
not_equal = _comparison(np.not_equal, "!=")
less = _comparison(np.less, "<")
less_equal = _comparison(np.less_equal, "<=")
greater = _comparison(np.greater, ">")
greater_equal = _comparison(np.greater_equal, ">=")


def select(x: Array, y: Array, condition: Array) -> Array:
    """x where the condition is true, else y. All three broadcast. The value that is not chosen has no effect."""
    return np.where(condition, x, y)
