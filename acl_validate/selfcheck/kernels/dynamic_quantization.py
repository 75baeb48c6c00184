"""Quantising in two passes: the range, and then the codes."""

import numpy as np

from acl_validate.core.dtypes import Array
from acl_validate.selfcheck.kernels import Seeded
from acl_validate.selfcheck.kernels.parts import arithmetic

backend = Seeded()


@backend.variants(
    "dynamic_quantize",
    dtypes=["float32"],
    right=["plain", "reciprocal", "wide"],
    faults={
        "rounding": ["truncates", "ties_away", "wraps", "zero_point_truncated", "shifts_before_rounding"],
        "start": ["range_without_zero"],
        "formula": ["256_steps"],
        "remainder": ["range_skips_the_tail", "range_of_first_65536"],
        "narrow": ["scale_in_half"],
    },
)
def dynamic_quantize(x: Array, variant: str) -> tuple[Array, Array, Array]:
    seen = x.ravel().astype(np.float64 if variant == "wide" else np.float32)
    if variant == "range_skips_the_tail" and len(seen) > 16:
        seen = seen[: len(seen) // 4 * 4]
    seen = seen[: 2**16] if variant == "range_of_first_65536" else seen
    seen = seen if variant == "range_without_zero" else np.append(seen, seen.dtype.type(0))
    low = seen.min()
    scale = np.float32((seen.max() - low) / (256 if variant == "256_steps" else 255) or 1)
    scale = np.float32(np.float16(scale)) if variant == "scale_in_half" else scale
    rounding = np.trunc if variant == "zero_point_truncated" else np.rint
    zero_point = np.clip(np.nan_to_num(rounding(-low / scale)), 0, 255)
    if variant == "shifts_before_rounding":
        codes = np.clip(np.rint(x / scale + zero_point), 0, 255).astype(np.uint8)
    else:
        codes = arithmetic.requantize(x, float(scale), int(zero_point), np.uint8, variant)
    return np.asarray(codes), np.asarray(scale), np.asarray(zero_point, np.uint8)
