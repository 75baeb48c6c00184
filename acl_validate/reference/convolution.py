"""Convolution as matrix products over blocks of windows, and its transpose as one product for each tap."""

import itertools
import math

import numpy as np

from acl_validate.core.dtypes import Array
from acl_validate.core.shapes import Shape
from acl_validate.reference.arithmetic.activations import activate
from acl_validate.signatures.convolution import spread_sizes
from acl_validate.signatures.rules.windows import PadPairs, window_counts

_LEADING = (slice(None), slice(None))  # the batch and the channels
_BLOCK = 1 << 18  # elements of unfolded windows at a time: enough for a fast product, and little memory


def conv(
    x: Array,
    weights: Array,
    bias: Array | None,
    stride: Shape,
    pads: PadPairs,
    dilation: Shape,
    groups: int,
    activation: str,
    activation_args: tuple[float, ...],
    nan: str,
) -> Array:
    """y[n, m, o] = activation(bias[m] + sum over c and t of x[n, g C/groups + c, o stride + t dilation - before]
    weights[m, c, t]), where g = m // (M/groups) and o and t run over 1 to 3 spatial axes.

    The window is not flipped, and padding stands for a real 0. Depthwise convolution is groups = C, with a
    multiplier of M / C. Under a quantised type the bias is int32 in units of x_scale weights_scale, and
    `weights_dtype` may give the weights another type: `qsymm8_per_channel` has a scale for each m.
    """
    sums = correlate(x, weights, stride, pads, dilation, groups)
    return activate(_biased(sums, bias), activation, activation_args, nan)


def conv_transpose(
    x: Array,
    weights: Array,
    bias: Array | None,
    stride: Shape,
    pads: PadPairs,
    dilation: Shape,
    groups: int,
    output_padding: Shape,
    activation: str,
    activation_args: tuple[float, ...],
    nan: str,
) -> Array:
    """Each x[n, c, i] weights[c, m, t] is added to y[n, g M/groups + m, i stride + t dilation - before], where
    g = c // (C/groups); then come the bias and the activation.

    An output axis is (size - 1) stride + (kernel - 1) dilation + 1 + output_padding - before - after long, and an
    element that no product reaches holds the bias. `auto_pad="same_upper"` and `"same_lower"` make it size * stride.
    Quantised types are as for `conv`, with a per-channel scale along the weights' axis 1.
    """
    sums = scatter_products(x, weights, stride, pads, dilation, groups, output_padding)
    return activate(_biased(sums, bias), activation, activation_args, nan)


def integer_conv(
    x: Array,
    weights: Array,
    stride: Shape,
    pads: PadPairs,
    dilation: Shape,
    groups: int,
    x_zero_point: int,
    weights_zero_point: int,
) -> Array:
    """`conv` of x - x_zero_point and weights - weights_zero_point, as int32. Padding stands for x_zero_point.

    `weights_dtype` gives the weights the other signedness. A sum that int32 cannot hold keeps its low bits.
    """
    # float64 holds these sums exactly.
    sums = correlate(x - float(x_zero_point), weights - float(weights_zero_point), stride, pads, dilation, groups)
    return sums.astype(np.int64).astype(np.int32)


def _biased(sums: Array, bias: Array | None) -> Array:
    if bias is not None:
        sums += bias.reshape(-1, *(1,) * (sums.ndim - 2))
    return sums


def correlate(x: Array, weights: Array, stride: Shape, pads: PadPairs, dilation: Shape, groups: int) -> Array:
    """The sums of `conv`."""
    batch, kernel = len(x), weights.shape[2:]
    counts = window_counts(x.shape[2:], kernel, stride, pads, dilation)
    if any(map(any, pads)):
        padded = np.zeros((*x.shape[:2], *(size + sum(pair) for size, pair in zip(x.shape[2:], pads))))
        padded[(*_LEADING, *(slice(before, before + size) for size, (before, _) in zip(x.shape[2:], pads)))] = x
        x = padded
    x = x.reshape(batch, groups, -1, *x.shape[2:])
    steps = [step * factor for factors in (dilation, stride) for step, factor in zip(x.strides[3:], factors)]
    windows = np.lib.stride_tricks.as_strided(x, (*x.shape[:3], *kernel, *counts), (*x.strides[:3], *steps))
    filters = weights.reshape(groups, len(weights) // groups, -1)
    depth, line = filters.shape[2], math.prod(counts[1:])
    sums = np.empty((batch, *filters.shape[:2], counts[0] * line))
    # A block takes whole lines of output, then whole groups, then whole images, as far as they fit.
    lines = max(_BLOCK // (depth * line), 1)
    bundle = max(lines // counts[0], 1)
    images = max(bundle // groups, 1)
    taps = (slice(None),) * (1 + len(kernel))
    for n, g, o in itertools.product(range(0, batch, images), range(0, groups, bundle), range(0, counts[0], lines)):
        lead = slice(n, n + images), slice(g, g + bundle)
        block = windows[(*lead, *taps, slice(o, o + lines))]
        columns = np.ascontiguousarray(block).reshape(*block.shape[:2], depth, -1)
        np.matmul(filters[lead[1]], columns, out=sums[(*lead, slice(None), slice(o * line, (o + lines) * line))])
    return sums.reshape(batch, -1, *counts)


def scatter_products(
    x: Array, weights: Array, stride: Shape, pads: PadPairs, dilation: Shape, groups: int, output_padding: Shape
) -> Array:
    """The sums of `conv_transpose`."""
    batch, sizes, kernel = len(x), x.shape[2:], weights.shape[2:]
    full = spread_sizes(sizes, kernel, stride, dilation, output_padding)
    sums = np.zeros((batch, weights.shape[1] * groups, *full))
    planes = x.reshape(batch, groups, -1, math.prod(sizes))
    filters = np.ascontiguousarray(
        weights.reshape(groups, -1, weights.shape[1], math.prod(kernel)).transpose(3, 0, 2, 1)
    )
    for tap, matrices in zip(np.ndindex(kernel), filters):
        places = (slice(t * d, t * d + (size - 1) * s + 1, s) for t, d, size, s in zip(tap, dilation, sizes, stride))
        sums[(*_LEADING, *places)] += (matrices @ planes).reshape(batch, -1, *sizes)
    kept = (slice(before, size - after) for size, (before, after) in zip(full, pads))
    return np.ascontiguousarray(sums[(*_LEADING, *kept)])
