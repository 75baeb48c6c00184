"""Remainders from the truncating one that hardware and C have."""

import numpy as np

from acl_validate.core.dtypes import Array
from acl_validate.selfcheck.kernels import Seeded
from acl_validate.selfcheck.kernels.parts import elementwise_loops as loops

backend = Seeded()


@backend.variants(
    "mod",
    dtypes=["float32"],
    faults={
        "formula": ["by_rounded_quotient", "zero_is_moved_too", "never_negative"],
        "attribute": ["sign_ignored"],
        "broadcast": loops.BROADCAST_FAULTS[:2],
    },
)
@backend.variants("mod", name="integers", dtypes=["int64"], faults={"narrow": ["through_float64"]})
def mod(x: Array, y: Array, sign: str, variant: str) -> Array:
    dtype = x.dtype
    x, y = loops.stretch([x, y], variant)
    if variant == "through_float64":
        x, y = x.astype(np.float64), y.astype(np.float64)
    rest = x - y * np.trunc(x / y) if variant == "by_rounded_quotient" else np.fmod(x, y)
    if sign == "divisor" and variant == "never_negative":
        rest = np.where(rest < 0, rest + abs(y), rest)
    elif sign == "divisor" and variant != "sign_ignored":
        is_moved = ((rest < 0) != (y < 0)) & ((rest != 0) | (variant == "zero_is_moved_too"))
        rest = np.where(is_moved, rest + y, rest)
    return np.asarray(rest).astype(dtype)
