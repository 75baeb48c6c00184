"""Matrix products, their output stages and the folding of batch norm."""

from typing import Any

import numpy as np

from acl_validate.core.dtypes import Array
from acl_validate.core.shapes import LAYOUTS
from acl_validate.selfcheck.kernels import Seeded
from acl_validate.selfcheck.kernels.parts import arithmetic, calls, memory, products
from acl_validate.selfcheck.kernels.production import matrix as production

backend = Seeded()


def _as_matrices(left: Array, right: Array, variant: str) -> tuple[Array, Array, tuple[int, ...]]:
    """Both operands with two axes at least, and the shape of the result."""
    shape = (*np.broadcast_shapes(left.shape[:-2], right.shape[:-2]), *left.shape[-2:-1], *right.shape[1:][-1:])
    left, right = np.atleast_2d(left), right[:, None] if right.ndim == 1 else right
    batch = np.broadcast_shapes(left.shape[:-2], right.shape[:-2])
    if variant == "batches_of_b_repeat_in_a_cycle":
        right = np.resize(right, (*batch, *right.shape[-2:]))
    elif variant == "batches_of_a_repeat_in_a_cycle":
        left = np.resize(left, (*batch, *left.shape[-2:]))
    elif variant == "first_b_when_a_is_shared" and left.ndim == 2 < right.ndim:
        right = np.broadcast_to(right[:1], right.shape)
    return left, right, shape


_SUMS = {"narrow": products.NARROW[:-2], "remainder": products.REMAINDERS[:-1], "nan": products.NAN}
_BATCHES = ["batches_of_b_repeat_in_a_cycle", "batches_of_a_repeat_in_a_cycle", "first_b_when_a_is_shared"]
_LONG_DROP = {"remainder": ["drops_last_of_long_odd_sum"]}


@backend.variants("matmul", dtypes=["float32"], right=products.ORDERS, faults={**_SUMS, "broadcast": _BATCHES})
@backend.variants("matmul", name="float16", dtypes=["float16"], faults={"narrow": ["half_accumulator"]})
@backend.variants("matmul", name="float64", dtypes=["float64"], faults={"narrow": ["twenty_bit_inputs"]})
@backend.variants("matmul", name="bfloat16", dtypes=["bfloat16"], right=["plain", "one_by_one"], faults=_LONG_DROP)
@backend.variants("matmul", name="float8", dtypes=["float8_e4m3fn", "float8_e5m2"], faults=_LONG_DROP)
@backend.variants(
    "matmul", name="tf32", dtypes=["float32"], input_precision="tf32", right=["ten_bit_inputs"], faults=_LONG_DROP
)
@backend.variants(
    "matmul",
    name="bfloat16 inputs",
    dtypes=["float32"],
    input_precision="bfloat16",
    right=["seven_bit_inputs"],
    faults={"narrow": ["five_bit_inputs"]},
)
@backend.variants(
    "matmul",
    name="int8 inputs",
    dtypes=["float32"],
    input_precision="int8/32",
    right=["int8_blocks"],
    faults={"narrow": ["int7_blocks"]},
)
@backend.variants(
    "matmul",
    name="half sums",
    dtypes=["float16", "float32"],
    accumulate="float16",
    right=["half_accumulator"],
    faults={"remainder": ["drops_last_term", "drops_last_of_long_odd_sum"]},
)
def matmul(a: Array, b: Array, out_dtype: str, variant: str) -> Array:
    left, right, shape = _as_matrices(a, b, variant)
    return products.dot(left, right, None, variant).reshape(shape).astype(a.dtype if out_dtype == "same" else out_dtype)


@backend.variants("matmul", name="into", dtypes=["float32"], strided=True, faults=memory.FAULTS)
def matmul_into(a: Array, b: Array, out: Array, variant: str) -> None:
    memory.through_memory(lambda left: left @ b, a, out, variant, b.shape)


_ROUNDING = {"rounding": products.ROUNDING, "narrow": ["sum_in_int16", "sum_in_24_bits"]}


@backend.variants("matmul", name="quantised", dtypes=["qasymm8"], right=["plain", "ties_away"], faults=_ROUNDING)
@backend.variants(
    "matmul",
    name="fixed point",
    dtypes=["qasymm8", "qsymm8"],
    requantize="fixed_point",
    right=["fixed_point"],
    faults={"rounding": ["truncates", "short_multiplier"]},
)
def quantized_matmul(
    a: Array,
    b: Array,
    b_dtype: str,
    a_scale: float,
    a_zero_point: int,
    b_scale: Any,
    b_zero_point: int,
    out_scale: float,
    out_zero_point: int,
    variant: str,
) -> Array:
    left, right, shape = _as_matrices(a.astype(np.int64) - a_zero_point, b.astype(np.int64) - b_zero_point, variant)
    sums, unit = products.integer_dot(left, right, variant), a_scale * np.asarray(b_scale)
    return products.output_codes(sums, unit, out_scale, out_zero_point, a.dtype, ("none", ()), variant).reshape(shape)


@backend.variants(
    "gemm",
    dtypes=["float32"],
    only=products.FUSES,
    right=["plain", "scales_a_first", "scales_b_first", "bias_first"],
    faults={
        "attribute": [
            "alpha_scales_c_too",
            "beta_is_one_for_a_row",
            "square_b_not_transposed",
            "zero_alpha_leaves_c_unscaled",
        ],
        "formula": ["beta_over_alpha", *products.FORMULA],
        "nan": ["reads_c_under_zero_beta"],
        "broadcast": ["column_read_as_row"],
        "narrow": ["ten_bit_inputs", "bfloat16_bias"],
        "remainder": ["corner_tile_without_bias"],
        "activation": ["activation_lost_in_tail"],
    },
)
@backend.variants("gemm", name="float16", dtypes=["float16"], only=products.FUSES, right=["plain", "in_halves"])
def gemm(
    a: Array,
    b: Array,
    c: Array | None,
    alpha: float,
    beta: float,
    transpose_a: bool,
    transpose_b: bool,
    activation: str,
    activation_args: Any,
    variant: str,
) -> Array:
    transpose_b &= variant != "square_b_not_transposed" or b.shape[0] != b.shape[1]
    left, right = (a.T if transpose_a else a).astype(np.float32), (b.T if transpose_b else b).astype(np.float32)
    if beta == 0 and variant != "reads_c_under_zero_beta":
        c = None
    c = np.asarray(0 if c is None else c, a.dtype)
    if variant == "column_read_as_row" and c.shape == (len(left), 1):
        c = np.asarray(np.resize(c, right.shape[1]))
    elif (variant == "beta_is_one_for_a_row" and c.ndim == 1 and beta) or (
        variant == "zero_alpha_leaves_c_unscaled" and alpha == 0
    ):
        beta = 1
    if variant == "in_halves":
        total = alpha * (left @ right).astype(a.dtype) + beta * c
    elif variant == "beta_over_alpha":  # c starts the accumulator, which alpha then scales
        total = alpha * (left @ right + np.float32(beta) / np.float32(alpha) * c)
    elif variant in ("plain", "alpha_scales_c_too"):
        total = alpha * (left @ right) + beta * c.astype(np.float32) * (1 if variant == "plain" else alpha)
    else:
        left, right = (left, alpha * right) if variant == "scales_b_first" else (alpha * left, right)
        total = products.dot(left, right, np.asarray(beta * c), variant)
    return products.activate(total, activation, activation_args, variant).astype(a.dtype)


@backend.variants(
    "fully_connected",
    dtypes=["float32"],
    only=products.FUSES,
    right=["plain", "bias_first", "lanes"],
    faults={
        "narrow": ["ten_bit_right_from_4096", "bfloat16_bias", "half_accumulator"],
        "remainder": products.REMAINDERS,
        "activation": products.ACTIVATION,
        "strides": ["flattens_channels_last"],
    },
)
def fully_connected(
    x: Array, weights: Array, bias: Array | None, axis: int, activation: str, activation_args: Any, variant: str
) -> Array:
    rows = (np.moveaxis(x, axis, -1) if variant == "flattens_channels_last" else x).reshape(-1, weights.shape[1])
    y = products.activate(products.dot(rows, weights.T, bias, variant), activation, activation_args, variant)
    return y.reshape(*x.shape[:axis], -1)


@backend.variants(
    "fully_connected",
    name="quantised",
    dtypes=["qasymm8"],
    only=products.CLAMPS,
    faults={
        "rounding": ["truncates"],
        "narrow": ["bias_in_int16"],
        "remainder": ["scale_of_last_channel_repeated"],
        "activation": ["relu_at_code_zero"],
    },
)
def quantized_fully_connected(
    x: Array,
    weights: Array,
    bias: Array | None,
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
    sums = products.integer_dot(
        x.astype(np.int64) - x_zero_point, weights.T.astype(np.int64) - weights_zero_point, variant
    )
    if bias is not None:
        sums += bias.astype(np.int16) if variant == "bias_in_int16" else bias
    unit = x_scale * np.atleast_1d(weights_scale)
    if variant == "scale_of_last_channel_repeated" and len(unit) > 16 and len(unit) % 4:
        unit[-1] = unit[-2]
    return products.output_codes(sums, unit, out_scale, out_zero_point, x.dtype, (activation, activation_args), variant)


@backend.variants(
    "integer_gemm",
    dtypes=["uint8", "int8"],
    right=["plain", "offsets_afterwards"],
    faults={
        "narrow": ["float_sum", "sum_in_int16", "difference_in_int8", "pairs_saturate_in_int16"],
        "attribute": ["constant_term_forgotten", "b_read_as_a_type"],
        "broadcast": _BATCHES,
        "remainder": ["offsets_use_padded_depth"],
    },
)
def integer_gemm(a: Array, b: Array, a_zero_point: int, b_zero_point: int, b_dtype: str, variant: str) -> Array:
    b = b.view(a.dtype) if variant == "b_read_as_a_type" else b
    left, right, shape = _as_matrices(a.astype(np.int64), b.astype(np.int64), variant)
    if variant in ("offsets_afterwards", "constant_term_forgotten", "offsets_use_padded_depth"):
        depth: int = left.shape[-1]
        depth += {"constant_term_forgotten": -depth, "offsets_use_padded_depth": -depth % 4}.get(variant, 0)
        sums = products.integer_dot(left, right, variant) + depth * a_zero_point * b_zero_point
        sums -= a_zero_point * right.sum(-2, keepdims=True) + b_zero_point * left.sum(-1, keepdims=True)
    else:
        sums = products.integer_dot(left - a_zero_point, right - b_zero_point, variant)
    return sums.reshape(shape).astype(np.int32)


@backend.variants(
    "integer_gemm",
    name="views",
    dtypes=["uint8", "int8"],
    strided=True,
    faults={"strides": ["int8_stride_0"]},
)
def integer_gemm_on_views(a: Array, b: Array, variant: str) -> Array:
    if variant == "int8_stride_0" and a.dtype == np.int8:
        a = calls.read(a, "leading_dimension_from_size_1")
    return integer_gemm(a, b, 0, 0, "same", "plain")


@backend.variants(
    "gemm_output_stage",
    dtypes=["int32"],
    faults={
        "rounding": ["rounds_once", "shift_ties_up", "product_ties_away", "shift_toward_zero", "wraps"],
        "attribute": ["limits_ignored", "negative_shift_ignored", "offset_last"],
        "remainder": ["bias_lost_in_tail"],
    },
)
def gemm_output_stage(
    x: Array,
    bias: Array | None,
    multiplier: int,
    shift: int,
    to: str,
    offset: int,
    stage: str,
    limits: Any,
    variant: str,
) -> Array:
    total = x.astype(np.int64)
    if bias is not None:
        kept = len(bias) // 16 * 16 if variant == "bias_lost_in_tail" and len(bias) > 16 else len(bias)
        total[..., :kept] += bias[:kept]
    if stage == "integer":
        product = (total + offset * (variant != "offset_last")) * multiplier
        y = np.sign(product) * (abs(product) >> shift) if variant == "shift_toward_zero" else product >> shift
        y += offset * (variant == "offset_last")
    else:
        product = total * 2 ** (max(-shift, 0) * (variant != "negative_shift_ignored")) * multiplier
        nudged = product + np.where(product >= 0, 2**30, (variant != "product_ties_away") - 2**30)
        high, shift = np.sign(nudged) * (abs(nudged) // 2**31), max(shift, 0)
        mask = 2**shift - 1
        y = (high >> shift) + ((high & mask) > (mask >> 1) + ((high < 0) & (variant != "shift_ties_up")))
        y = ((product + 2 ** (30 + shift)) >> (31 + shift) if variant == "rounds_once" else y) + offset
    if limits and variant != "limits_ignored":
        y = np.clip(y, *limits)
    return (y if variant == "wraps" else np.clip(y, np.iinfo(to).min, np.iinfo(to).max)).astype(to)


@backend.variants(
    "fold_batch_norm",
    dtypes=["float32", "float16"],
    layouts=LAYOUTS,
    right=["plain", "distributes"],
    faults={
        "formula": ["epsilon_outside_root", "bias_not_scaled"],
        "attribute": ["default_epsilon"],
        "narrow": ["rough_root"],
        "remainder": ["tail_not_scaled"],
    },
)
def fold_batch_norm(
    weights: Array, mean: Array, variance: Array, bias: Any, gamma: Any, beta: Any, epsilon: float, variant: str
) -> tuple[Array, Array]:
    bias, gamma, beta = (default if v is None else v for v, default in ((bias, 0), (gamma, 1), (beta, 0)))
    epsilon = 1e-5 if variant == "default_epsilon" else epsilon
    root = np.sqrt(variance) + epsilon if variant == "epsilon_outside_root" else np.sqrt(variance + epsilon)
    factor = gamma * (arithmetic.keep_bits(1 / root, 16) if variant == "rough_root" else 1 / root)
    rows = weights.reshape(len(weights), -1)
    scaled = rows * factor[:, None]
    if variant == "tail_not_scaled" and rows.shape[1] > 16 and rows.shape[1] % 4:
        scaled[:, -1] = rows[:, -1]
    shifted = {"distributes": bias * factor - mean * factor, "bias_not_scaled": bias - mean * factor}
    return scaled.reshape(weights.shape), shifted.get(variant, (bias - mean) * factor) + beta


backend.variants(
    "matmul",
    name="production",
    dtypes=["float32", *arithmetic.HALVES],
    right=["tiled"],
    faults={"remainder": ["row_path_loses_its_corner"]},
)(production.matmul)
backend.variants("gemm", name="production", dtypes=["bfloat16"], only=production.FUSES, right=["every_step"])(
    production.gemm
)
