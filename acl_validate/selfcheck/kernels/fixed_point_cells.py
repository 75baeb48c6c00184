"""An LSTM cell in integers, with tables for sigmoid and tanh."""

from collections.abc import Callable

import numpy as np

from acl_validate.core.dtypes import Array
from acl_validate.selfcheck.kernels import Seeded
from acl_validate.selfcheck.kernels.parts import products

backend = Seeded()


def _int16(values: Array, *, wraps: bool = False) -> Array:
    return (values.astype(np.int16) if wraps else np.clip(values, -32768, 32767)).astype(np.int64)


def _looked_up(function: Callable[[Array], Array], codes: Array, fraction_bits: int, variant: str) -> Array:
    """The function's value in steps of 2^-15."""
    codes = codes >> 6 << 6 if variant == "table_of_1024_entries" else codes
    values = np.rint(function(codes / 2**fraction_bits) * 2**15).astype(np.int64)
    return _int16(values, wraps=variant == "one_wraps_to_minus_one")


def _shifted(product: Array, bits: int, variant: str) -> Array:
    return product >> bits if variant == "products_cut" else (product + (1 << bits - 1)) >> bits


@backend.variants(
    "quantized_lstm_cell",
    dtypes=["uint8"],
    right=["plain", "products_cut"],
    faults={
        "rounding": ["sums_wrap", "cell_wraps", "one_wraps_to_minus_one", "hidden_cut"],
        "narrow": ["table_of_1024_entries", "pairs_saturate_in_int16"],
        "attribute": ["zero_point_is_128"],
        "formula": ["state_before_input"],
    },
)
def quantized_lstm_cell(
    x: Array,
    h: Array,
    c: Array,
    weights: Array,
    recurrent_weights: Array,
    bias: Array,
    weights_scale: float,
    weights_zero_point: int,
    variant: str,
) -> tuple[Array, Array]:
    both = np.hstack((h, x) if variant == "state_before_input" else (x, h)).astype(np.int64) - 128
    matrix = np.hstack((weights, recurrent_weights)).astype(np.int64)
    matrix -= 128 if variant == "zero_point_is_128" else weights_zero_point
    sums = products.integer_dot(both, matrix.T, variant) + bias
    steps = _int16(np.rint(sums * (32 * weights_scale)).astype(np.int64), wraps=variant == "sums_wrap")
    i, f, g, o = np.split(steps, 4, 1)
    i, f, o = (_looked_up(lambda v: 1 / (1 + np.exp(-v)), gate, 12, variant) for gate in (i, f, o))
    added = _shifted(i * _looked_up(np.tanh, g, 12, variant), 19, variant)
    cell = _int16(_shifted(f * c, 15, variant) + added, wraps=variant == "cell_wraps")
    hidden = _shifted(o * _looked_up(np.tanh, cell, 11, variant), 15, variant)
    codes = _shifted(hidden, 8, "products_cut" if variant == "hidden_cut" else "plain") + 128
    return np.clip(codes, 0, 255).astype(np.uint8), cell.astype(np.int16)
