"""The remainder of a division."""

import numpy as np

from acl_validate.core.dtypes import Array


def mod(x: Array, y: Array, sign: str) -> Array:
    """x - y floor(x / y), which has the sign of y; or with `sign="dividend"`, x - y trunc(x / y).

    For floats it is NaN where y is 0 or x is infinite.
    """
    return np.mod(x, y) if sign == "divisor" else np.fmod(x, y)
