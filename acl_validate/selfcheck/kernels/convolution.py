"""Convolution kernels. Most gather their windows by index and multiply; two use Winograd's method and the FFT."""

import math
from typing import Any

import numpy as np

from acl_validate.core.dtypes import Array
from acl_validate.core.errors import Unsupported
from acl_validate.selfcheck.kernels import Seeded
from acl_validate.selfcheck.kernels.parts import arithmetic, memory, products
from acl_validate.selfcheck.kernels.production import convolution as production

backend = Seeded()


def _unfold(x: Array, taps: list[Array], groups: int, fill: int, variant: str) -> Array:
    """Given (taps, windows) positions for each axis: (N, groups, C/groups * taps, windows)."""
    places, real = np.zeros((1, 1), np.int64), np.ones((1, 1), bool)
    for axis, (size, positions) in enumerate(zip(x.shape[2:], taps)):
        inside = (positions >= 0) & (positions < size)
        if variant == "pads_with_edge":
            inside[:] = True
        elif variant == "row_runs_into_next" and axis == len(taps) - 1 and size > 16:
            inside |= positions == size
        places = (
            places[:, None, :, None] * size
            + np.clip(positions, 0, size - (variant == "pads_with_edge"))[None, :, None, :]
        )
        real = real[:, None, :, None] & inside[None, :, None, :]
        places, real = (array.reshape(array.shape[0] * array.shape[1], -1) for array in (places, real))
    columns = x.reshape(*x.shape[:2], -1).take(places, -1, mode="clip")
    columns[:, :, ~real] = fill
    if variant == "groups_interleaved":
        columns = columns.reshape(len(x), -1, groups, *places.shape).swapaxes(1, 2)
    return columns.reshape(len(x), groups, -1, places.shape[1])


def _sliding(x: Array, kernel: Any, stride: Any, pads: Any, dilation: Any, variant: str) -> list[Array]:
    taps = []
    for axis, (size, k, s, (before, after), d) in enumerate(zip(x.shape[2:], kernel, stride, pads, dilation)):
        count = (size + before + after - d * (k - 1) - 1) // s + 1
        if variant == "pads_swapped":
            before = after
        elif variant == "first_dilation_everywhere":
            d = dilation[0]
        elif (variant == "stride_ignored_in_depth" and len(kernel) == 3 and axis == 0) or (
            variant == "pointwise_ignores_stride" and max(kernel) == 1
        ):
            s = 1
        elif variant == "fast_3x3_stride_2_unpadded" and tuple(kernel) == (3, 3) and s == 2 and x.shape[-1] >= 32:
            before = 0
        taps.append(np.arange(k)[:, None] * d + np.arange(count) * s - before)
    return taps


def _product(
    x: Array, filters: Array, bias: Array | None, taps: list[Array], groups: int, fused: Any, variant: str
) -> Array:
    """`filters` is (groups, M/groups, C/groups * taps)."""
    addend = None if bias is None else bias.reshape(groups, -1, 1)
    if addend is not None and variant == "bias_of_first_group":
        addend = addend[:1]
    elif addend is not None and variant == "multiplier_shares_bias" and x.shape[1] == groups > 1:
        addend = addend[:, :1]
    elif variant == "bias_lost_in_later_batches" and addend is not None:
        addend = addend * (np.arange(len(x)) == 0).astype(x.dtype).reshape(-1, 1, 1, 1)
    sums = products.dot(filters, _unfold(x, taps, groups, 0, variant), addend, variant)
    depthwise = x.shape[1] == groups > 1
    pointwise = all(len(positions) == 1 for positions in taps)
    if (variant == "lost_when_depthwise" and depthwise) or (variant == "lost_when_pointwise" and pointwise):
        fused = ("none", ()) if fused[0] == "relu6" else fused
    y = products.activate(sums, fused[0], fused[1], variant).reshape(len(x), -1, *(len(t.T) for t in taps))
    if variant == "depthwise_tail_channel" and depthwise and groups > 32 and groups % 8 and len(taps[-1]) == 3:
        y[:, -1] = y[:, -2]
    return y.astype(x.dtype)


_FAULTS = {
    "window": ["pads_swapped", "pads_with_edge", "row_runs_into_next", "window_flipped", "groups_interleaved"],
    "attribute": ["first_dilation_everywhere", "stride_ignored_in_depth", "pointwise_ignores_stride"],
    "remainder": [*products.REMAINDERS, "fast_3x3_stride_2_unpadded", "depthwise_tail_channel"],
    "broadcast": ["bias_of_first_group", "multiplier_shares_bias", "bias_lost_in_later_batches"],
    "narrow": products.NARROW,
    "nan": products.NAN,
    "formula": products.FORMULA,
    "activation": [*products.ACTIVATION, "lost_when_depthwise", "lost_when_pointwise"],
}
_HALF: dict[str, Any] = {"right": ["plain", "stored_before_bias"], "faults": {"narrow": ["half_accumulator"]}}


@backend.variants(
    "conv", dtypes=["float32"], only=products.FUSES, right=["plain", "bias_first", "wide"], faults=_FAULTS
)
@backend.variants("conv", name="16-bit", dtypes=["float16"], layouts=["NHWC"], only=products.FUSES, **_HALF)
def conv(
    x: Array,
    weights: Array,
    bias: Array | None,
    stride: Any,
    pads: Any,
    dilation: Any,
    groups: int,
    activation: str,
    activation_args: Any,
    layout: str,
    variant: str,
) -> Array:
    x, weights = memory.channels_first(x, layout), memory.channels_first(weights, layout)
    taps = _sliding(x, weights.shape[2:], stride, pads, dilation, variant)
    if variant == "window_flipped":
        weights = weights[..., ::-1]
    filters = weights.reshape(groups, len(weights) // groups, -1)
    return memory.in_layout(_product(x, filters, bias, taps, groups, (activation, activation_args), variant), layout)


@backend.variants("conv", name="into", dtypes=["float32"], only={"rank": [3]}, strided=True, faults=memory.FAULTS)
def conv_into(x: Array, weights: Array, out: Array, variant: str) -> None:
    def compute(x: Array) -> Array:
        return conv(x, weights, None, (1,), ((0, 0),), (1,), 1, "none", (), "NCHW", "plain")

    memory.through_memory(compute, x, out, variant, weights.shape)


@backend.variants(
    "conv",
    name="views",
    dtypes=["float32"],
    only={"rank": [4]},
    strided=True,
    faults={"strides": ["3x1_weights"]},
)
def conv_on_views(x: Array, weights: Array, variant: str) -> Array:
    if variant == "3x1_weights" and weights.shape[2:] == (3, 1) and x.flags.c_contiguous:
        weights = memory.as_if_contiguous(weights)
    return conv(x, weights, None, (1, 1), ((0, 0), (0, 0)), (1, 1), 1, "none", (), "NCHW", "plain")


# F(4, 3), from the points 0, 1, -1, 2, -2 and infinity.
_POWERS = np.vander([0.0, 1, -1, 2, -2], 6, increasing=True)
_OUTPUT = np.vstack((_POWERS[:, :4], [0, 0, 0, 1])).T.astype(np.float32)
_FILTER = np.vstack((_POWERS[:, :3] / np.array([[4], [-6], [-6], [24], [24]]), [0, 0, 1])).astype(np.float32)
_INPUT = np.rint(np.linalg.inv(np.vstack((_POWERS, np.eye(6)[5]))).T * [[4], [-6], [-6], [24], [24], [1]]).astype("f4")


def _winograd(x: Array, weights: Array, variant: str) -> Array:
    height, width = (size - 2 for size in x.shape[2:])
    x = np.pad(x, ((0, 0), (0, 0), (0, -height % 4), (0, -width % 4)))
    tiles = np.lib.stride_tricks.sliding_window_view(x, (6, 6), (2, 3))[:, :, ::4, ::4]
    filters = _FILTER @ weights @ _FILTER.T
    if variant == "winograd_drops_channel" and x.shape[1] > 8 and x.shape[1] % 8 == 1:
        filters[:, -1] = 0
    elif variant == "winograd_filters_in_bfloat16":
        filters = arithmetic.keep_bits(filters, 7)
    mixed = np.einsum("mcij,nchwij->nmhwij", filters, _INPUT @ tiles @ _INPUT.T, optimize=True)
    y = (_OUTPUT @ mixed @ _OUTPUT.T).swapaxes(3, 4)
    return y.reshape(len(x), len(weights), y.shape[2] * 4, -1)[..., :height, :width]


def _fourier(x: Array, weights: Array, variant: str) -> Array:
    sizes = x.shape[2:]
    spectra = (
        np.fft.rfft2(x),
        np.fft.rfft2(arithmetic.keep_bits(weights, 10) if variant == "fft_ten_bit" else weights, sizes),
    )
    mixed = np.einsum("nchw,mchw->nmhw", spectra[0], spectra[1] if variant == "fft_flipped" else spectra[1].conj())
    return np.fft.irfft2(mixed, sizes)[..., : sizes[0] - weights.shape[2] + 1, : sizes[1] - weights.shape[3] + 1]


_PLANE: dict[str, Any] = {"dtypes": ["float32"], "only": {"rank": [4]}}


@backend.variants(
    "conv", name="undeclared", right=["plain", "sorted"], faults={"formula": ["winograd", "fft"]}, **_PLANE
)
@backend.variants(
    "conv",
    name="winograd",
    algorithm="winograd",
    right=["winograd"],
    faults={"remainder": ["winograd_drops_channel"], "narrow": ["winograd_filters_in_bfloat16"]},
    **_PLANE,
)
@backend.variants(
    "conv",
    name="fft",
    algorithm="fft",
    right=["fft"],
    faults={"window": ["fft_flipped"], "narrow": ["fft_ten_bit"]},
    **_PLANE,
)
@backend.variants(
    "conv",
    name="tf32",
    input_precision="tf32",
    right=["ten_bit_inputs"],
    faults={"remainder": ["drops_last_of_long_odd_sum"]},
    **_PLANE,
)
def conv_plane(x: Array, weights: Array, bias: Array | None, pads: Any, variant: str) -> Array:
    if not variant.startswith(("winograd", "fft")):
        return conv(x, weights, bias, (1, 1), pads, (1, 1), 1, "none", (), "NCHW", variant)
    if weights.shape[2:] != (3, 3) and variant.startswith("winograd"):
        raise Unsupported("F(4, 3) takes 3x3 windows")
    if x.size * len(weights) > 2e6:
        raise Unsupported("the transformed weights would take too much memory")
    y = (_fourier if variant.startswith("fft") else _winograd)(np.pad(x, ((0, 0), (0, 0), *pads)), weights, variant)
    return y if bias is None else y + bias[:, None, None]


_QUANTIZED_FAULTS = {
    "window": ["pads_with_raw_zero"],
    "rounding": products.ROUNDING,
    "attribute": ["first_channels_scale", "weights_zero_point_ignored", "bias_in_output_units"],
    "narrow": ["sum_in_int16", "difference_in_int8", "pairs_saturate_in_int16"],
    "activation": ["relu_at_code_zero", "relu6_is_relu", "clamp_has_no_floor"],
}


@backend.variants(
    "conv",
    name="quantised",
    dtypes=["qasymm8_signed"],
    only=products.CLAMPS,
    right=["plain", "reciprocal"],
    faults=_QUANTIZED_FAULTS,
)
def quantized_conv(
    x: Array,
    weights: Array,
    bias: Array | None,
    stride: Any,
    pads: Any,
    groups: int,
    activation: str,
    activation_args: Any,
    weights_dtype: str,
    x_scale: float,
    x_zero_point: int,
    weights_scale: Any,
    weights_zero_point: int,
    out_scale: float,
    out_zero_point: int,
    variant: str,
) -> Array:
    taps = _sliding(x, weights.shape[2:], stride, pads, (1,) * len(stride), variant)
    columns = _unfold(x, taps, groups, 0 if variant == "pads_with_raw_zero" else x_zero_point, variant)
    filters = weights.astype(np.int64) - weights_zero_point * (variant != "weights_zero_point_ignored")
    filters = filters.reshape(groups, len(weights) // groups, -1)
    sums = products.integer_dot(filters, columns.astype(np.int64) - x_zero_point, variant)
    sums = sums.reshape(len(x), len(weights), -1)
    unit = x_scale * np.reshape(weights_scale, (-1, 1))[: 1 if variant == "first_channels_scale" else None]
    if bias is not None:
        rounded = np.rint(np.rint(bias[:, None] * unit / out_scale) * out_scale / unit).astype(np.int64)
        sums += rounded if variant == "bias_in_output_units" else bias[:, None]
    y = products.output_codes(sums, unit, out_scale, out_zero_point, x.dtype, (activation, activation_args), variant)
    return y.reshape(*y.shape[:2], *(len(positions.T) for positions in taps))


@backend.variants(
    "conv_transpose",
    dtypes=["float32"],
    only=products.FUSES,
    right=["plain", "reversed"],
    faults={
        "window": ["pads_swapped", "output_padding_first", "window_flipped", "overlaps_overwrite"],
        "attribute": ["first_dilation_everywhere"],
        "broadcast": ["bias_of_first_group"],
        "narrow": ["ten_bit_left_from_256", "ten_bit_right_from_16"],
        "remainder": ["drops_last_term", "last_row_past_64_repeated"],
        "activation": ["activation_before_bias"],
    },
)
def conv_transpose(
    x: Array,
    weights: Array,
    bias: Array | None,
    stride: Any,
    pads: Any,
    dilation: Any,
    groups: int,
    output_padding: Any,
    activation: str,
    activation_args: Any,
    variant: str,
) -> Array:
    """Each output looks up the input that each tap would have brought to it."""
    taps = []
    for size, k, s, (before, after), d, extra in zip(
        x.shape[2:], weights.shape[2:], stride, pads, dilation, output_padding
    ):
        count = (size - 1) * s + (k - 1) * d + 1 + extra - before - after
        start = {"pads_swapped": after, "output_padding_first": before - extra}.get(variant, before)
        offsets = np.arange(k)[:: -1 if variant == "window_flipped" else 1, None]
        source, between = np.divmod(
            np.arange(count) + start - offsets * (dilation[0] if variant == "first_dilation_everywhere" else d), s
        )
        taps.append(np.where((between == 0) & ((offsets < s) | (variant != "overlaps_overwrite")), source, -1))
    filters = weights.reshape(groups, -1, weights.shape[1], math.prod(weights.shape[2:])).swapaxes(1, 2)
    rows = filters.reshape(groups, weights.shape[1], -1)
    return _product(x, rows, bias, taps, groups, (activation, activation_args), variant)


backend.variants(
    "conv",
    name="production",
    dtypes=["bfloat16"],
    only={"rank": [4]},
    right=["im2col"],
    faults={"remainder": ["last_chunk_is_stale"], "attribute": ["pointwise_forgets_the_row_stride"]},
)(production.conv)


@backend.variants(
    "integer_conv",
    dtypes=["uint8"],
    faults={
        "window": ["pads_with_code_0", "pads_swapped"],
        "narrow": ["pairs_saturate_in_int16", "difference_in_int8", "float_sum", "sum_in_24_bits"],
    },
)
def integer_conv(
    x: Array,
    weights: Array,
    stride: Any,
    pads: Any,
    dilation: Any,
    groups: int,
    x_zero_point: int,
    weights_zero_point: int,
    weights_dtype: str,
    variant: str,
) -> Array:
    taps = _sliding(x, weights.shape[2:], stride, pads, dilation, variant)
    columns = _unfold(x, taps, groups, 0 if variant == "pads_with_code_0" else x_zero_point, variant)
    filters = weights.reshape(groups, len(weights) // groups, -1).astype(np.int32) - weights_zero_point
    sums = products.integer_dot(filters, columns.astype(np.int32) - x_zero_point, variant)
    return sums.reshape(len(x), -1, *(len(positions.T) for positions in taps)).astype(np.int32)
