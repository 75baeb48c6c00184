"""Running sums."""

import numpy as np

from acl_validate.core.dtypes import Array


def cumsum(x: Array, axis: int, exclusive: bool, reverse: bool) -> Array:
    """y[i] = the sum of x[j] over j <= i along `axis`; with `reverse`, over j >= i. `exclusive` leaves out j = i.

    An integer result that does not fit the type has no agreed value; here it wraps.
    """
    order = slice(None, None, -1 if reverse else 1)
    rows = np.moveaxis(x, axis, -1)[..., order]
    if exclusive:
        rows = np.concatenate((np.zeros_like(rows[..., :1]), rows[..., :-1]), -1)
    return np.moveaxis(rows.cumsum(-1, x.dtype)[..., order], -1, axis)
