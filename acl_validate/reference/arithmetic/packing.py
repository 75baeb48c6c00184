"""A plain encoder for any block format: a scale by the format's rule, and then the nearest codes."""

import numpy as np

from acl_validate.core.dtypes import Array, DType
from acl_validate.reference.arithmetic.unpacking import Unpacked, as_blocks, unpack, write_patterns
from acl_validate.signatures.formats.fields import FLOAT16, Field
from acl_validate.signatures.formats.record import Format


def _quotient(dividend: Array, divisor: Array) -> Array:
    """0 where the divisor is 0, as in a block of zeros."""
    return np.where(divisor == 0, 0.0, dividend / np.where(divisor == 0, 1.0, divisor))


def _peak(groups: Array) -> Array:
    """Of each group, the first number of the greatest size."""
    return np.take_along_axis(groups, np.abs(groups).argmax(-1, keepdims=True), -1)


def plain_steps(format: Format, groups: Array, asymmetric: bool) -> tuple[Array, Array]:
    """For each group of weights: the unrounded worth of one unit of a code, and where the codes start."""
    levels = format.codes.numbers.values - format.zero
    low, high = groups.min(-1, keepdims=True), groups.max(-1, keepdims=True)
    if asymmetric or format.sub_minimums is not None:  # these cannot start above zero
        low = np.minimum(low, 0)
    if asymmetric:
        high = np.maximum(high, 0)
    if asymmetric or format.rule == "range":
        return (high - low) / (levels[-1] - levels[0]), low
    peak = _peak(groups)
    if format.rule == "power":
        return np.ldexp(1.0 * (peak != 0), np.frexp(peak)[1] - np.frexp(levels[-1])[1]), low
    return (peak / levels[0] if format.rule == "peak" else np.abs(peak) / levels[-1]), low


def nearest_codes(format: Format, groups: Array, factors: Unpacked) -> Array:
    """The patterns of the codes that come nearest to the weights under those scales, zero points and minimums."""
    return format.codes.numbers.nearest(_quotient(groups - factors.shifts, factors.steps) + factors.zeros)


def _write_factors(blocks: Array, wanted: Array, field: Field, sub_field: Field | None) -> None:
    """Store one number for each group, or one for the block and a small whole multiple of it for each group."""
    if sub_field is not None:
        of_groups = wanted.reshape(*blocks.shape[:-1], sub_field.items)
        wanted = field.numbers.round(_peak(of_groups) / _peak(sub_field.numbers.values))
        write_patterns(blocks, sub_field, sub_field.numbers.nearest(_quotient(of_groups, wanted)))
    write_patterns(blocks, field, field.numbers.nearest(wanted))


def group_length(format: Format, block_size: int, depth: int) -> int:
    """The weights that share all their scales."""
    finest = format.sub_scales or format.scale
    return format.block_length(block_size, depth) // (1 if finest is None else finest.items)


def pack(format: Format, x: Array, block_size: int, asymmetric: bool, float_scales: DType) -> list[Array]:
    """The packed weights, then the scales if they come apart, then the zero points if there are any."""
    groups = as_blocks(x, group_length(format, block_size, x.shape[-1]))
    steps, starts = plain_steps(format, groups, asymmetric)
    weights = np.zeros((*x.shape[:-1], x.shape[-1] // format.codes.items * format.size), np.uint8)
    blocks, outputs = as_blocks(weights, format.size), [weights]

    if format.scale is None:
        outputs.append(float_scales.round(steps[..., 0]).astype(np.float64))
    elif format.has_own_scales:
        _write_factors(blocks, steps, format.scale, format.sub_scales)
    else:
        outputs.append(format.scale.numbers.nearest(steps[..., 0]).astype(np.uint8))
    if format.minimum is not None:
        _write_factors(blocks, starts, format.minimum, format.sub_minimums)
    if asymmetric:
        codes = format.codes.numbers
        outputs.append(codes.round(codes.values[0] - _quotient(starts, steps))[..., 0].astype(format.zero_points))

    factors = unpack(format, *outputs)
    if format.encoder == "defined" and format.scale is not None and format.scale.numbers is FLOAT16:
        # ggml picks these codes before it rounds the scale.
        factors = factors._replace(scales=steps, minimums=None if format.minimum is None else starts)
    write_patterns(blocks, format.codes, nearest_codes(format, groups, factors))
    return outputs
