"""The weights and bias of a layer, in the forms that LiteRT's operators take."""

from dataclasses import replace

import numpy as np

from acl_validate.backends.litert.nodes import Tensor, Type, constant

# The weights' types that go with each dtype, by the quantisation specification.
WEIGHTS = {
    "float32": ["same"],
    "qasymm8": ["same"],
    "qasymm8_signed": ["qsymm8_per_channel", "qsymm8"],
    "qsymm16": ["qsymm8_per_channel", "qsymm8"],
}
# For a 64-bit sum, MultiplyByQuantizedMultiplier (LiteRT's kernels/internal/common.cc) rounds the multiplier to a whole
# number between 2^14 and 2^15. That changes it by up to 2^-15 of itself, and so an output of up to 2^15 by one step.
STEPS = {dtype: int(dtype == "qsymm16") for dtype in WEIGHTS}


def reordered(weights: Tensor, order: tuple[int, ...], *, channel_axis: int = 0) -> Tensor:
    """The weights with their axes in the `order` that the operator wants, in which outputs run along `channel_axis`."""
    return weights.holding(weights.values.transpose(order), replace(weights.type, axis=channel_axis))


def layer_bias(bias: Tensor | None, x: Tensor, weights: Tensor, *, required: bool = False) -> Tensor | None:
    """An operator that cannot do without a bias gets zeros in place of none, as it does from a converter."""
    if bias is None:
        if not required:
            return None
        bias = constant(np.zeros(weights.shape[0]), x.type.storage)
    if x.type.scale is None:
        return bias
    # The bias's type chooses the accumulator, and the specification gives 16-bit activations one of 64 bits.
    values = bias.values.astype(np.int64 if x.type.storage == np.int16 else np.int32)
    scales = tuple(np.array(weights.type.scale, ndmin=1) * x.type.scale)
    return bias.holding(values, Type(values.dtype, scales))
