"""A residual addition, fused with RMS or layer normalisation."""

import numpy as np

from acl_validate.core.dtypes import Array
from acl_validate.selfcheck.kernels import Seeded
from acl_validate.selfcheck.kernels.production import steps

backend = Seeded()

_FAULTS = {
    "attribute": ["epsilon_outside_root", "scale_offset_ignored", "sum_lacks_x_bias"],
    "formula": ["normalises_x_alone", "divides_by_one_less"],
    "narrow": ["squares_in_half", "wide_residual_is_rounded"],
    "remainder": ["long_rows_lose_their_tail"],
}


def _mean(rows: Array, variant: str) -> Array:
    width = rows.shape[-1]
    if variant == "long_rows_lose_their_tail" and width > 8192:
        rows = steps.whole_blocks(rows, 64)
    return steps.blocked_sum(rows) / np.float32(width - (variant == "divides_by_one_less" and width > 1))


@backend.variants("add_rms_norm", dtypes=steps.FLOATS, right=["plain", "every_step"], faults=_FAULTS)
@backend.variants(
    "add_layer_norm",
    dtypes=steps.FLOATS,
    right=["plain", "every_step"],
    faults=_FAULTS | {"formula": ["one_pass_variance", "bias_before_scale"]},
)
def add_norm(
    op: str,
    variant: str,
    x: Array,
    residual: Array,
    scale: Array | None,
    x_bias: Array | None,
    epsilon: float,
    scale_offset: float,
    residual_dtype: str,
    return_sum: bool,
    bias: Array | None = None,
) -> Array | tuple[Array, Array]:
    keep, layer_output = steps.rounding(x.dtype, variant), x.astype(np.float32)
    biased = layer_output if x_bias is None else keep(layer_output + x_bias.astype(np.float32))
    total = biased + residual.astype(np.float32)
    returned = layer_output + residual if variant == "sum_lacks_x_bias" else total
    if variant == "wide_residual_is_rounded":
        returned = returned.astype(x.dtype)

    rows = biased if variant == "normalises_x_alone" else keep(total)
    mean = _mean(rows, variant) if op == "add_layer_norm" else np.float32(0)
    deviations = rows - mean
    squares = deviations * deviations
    variance = _mean(
        squares.astype(np.float16).astype(np.float32) if variant == "squares_in_half" else squares, variant
    )
    if variant == "one_pass_variance":
        variance = np.maximum(_mean(rows * rows, variant) - mean * mean, 0)
    divisor = np.sqrt(variance) + epsilon if variant == "epsilon_outside_root" else np.sqrt(variance + epsilon)
    y = keep(keep(deviations) * keep(1 / divisor))

    if bias is not None and variant == "bias_before_scale":
        y, bias = y + bias, None
    if scale is not None:
        y = keep(y * keep(scale.astype(np.float32) + (0 if variant == "scale_offset_ignored" else scale_offset)))
    y = (y if bias is None else y + bias).astype(x.dtype)
    return (y, returned.astype(residual.dtype)) if return_sum else y
