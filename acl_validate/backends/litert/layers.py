"""The weights and bias of a layer, as constants of the model."""

from dataclasses import replace

import numpy as np

from acl_validate.backends.litert.model import Tensor, Type

# The weights' types that go with each dtype, by the quantisation specification.
WEIGHTS = {
    "float32": ["same"],
    "qasymm8": ["same"],
    "qasymm8_signed": ["qsymm8_per_channel", "qsymm8"],
    "qsymm16": ["qsymm8_per_channel", "qsymm8"],
}


def stored(weights: Tensor, order: tuple[int, ...] | None = None, *, channel_axis: int = 0) -> Tensor:
    """The weights with their axes in the `order` that the operator wants, in which outputs run along `channel_axis`."""
    values = weights.values if order is None else weights.values.transpose(order)
    return Tensor(values, replace(weights.type, axis=channel_axis), constant=True)


def stored_bias(bias: Tensor | None, x: Tensor, weights: Tensor) -> Tensor | None:
    if bias is None or x.type.scale is None:
        return None if bias is None else stored(bias)
    scales = tuple(np.array(weights.type.scale, ndmin=1) * x.type.scale)
    return Tensor(bias.values, Type(bias.type.storage, scales), constant=True)
