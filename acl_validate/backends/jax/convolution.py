"""Convolution, and im2col, which JAX does as one."""

from jax import Array, lax

from acl_validate.backends.jax.table import traced
from acl_validate.core.shapes import Shape
from acl_validate.signatures.rules.windows import PadPairs


@traced("conv")
def conv(x: Array, weights: Array, stride: Shape, pads: PadPairs, dilation: Shape, groups: int) -> Array:
    return lax.conv_general_dilated(x, weights, stride, pads, rhs_dilation=dilation, feature_group_count=groups)


@traced("conv_transpose")
def conv_transpose(
    x: Array, weights: Array, stride: Shape, pads: PadPairs, dilation: Shape, output_padding: Shape
) -> Array:
    """JAX takes the padding of the convolution that does the work, not that of the one being transposed."""
    reaches = ((size - 1) * step for size, step in zip(weights.shape[2:], dilation))
    padding = [(r - before, r - after + more) for r, (before, after), more in zip(reaches, pads, output_padding)]
    spatial = "DHW"[5 - x.ndim :]
    numbers = (f"NC{spatial}", f"OI{spatial}", f"NC{spatial}")
    return lax.conv_transpose(x, weights, stride, padding, dilation, numbers, transpose_kernel=True)


@traced("im2col")
def im2col(x: Array, kernel: Shape, stride: Shape, pads: PadPairs, dilation: Shape) -> Array:
    return lax.collapse(lax.conv_general_dilated_patches(x, kernel, stride, pads, rhs_dilation=dilation), 2)
