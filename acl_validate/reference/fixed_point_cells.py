"""One step of an LSTM in fixed point."""

import numpy as np

from acl_validate.core.dtypes import Array
from acl_validate.reference.arithmetic.activations import sigmoid

HIDDEN_CODES, CELL_CODES = 128, 2048  # in a real 1
_GATE_LIMIT, _CELL_LIMIT = 8, 16


def quantized_lstm_cell(
    x: Array,
    h: Array,
    c: Array,
    weights: Array,
    recurrent_weights: Array,
    bias: Array,
    weights_scale: float,
    weights_zero_point: int,
) -> tuple[Array, Array]:
    """`lstm_cell` on codes. x and h are uint8, and stand for (code - 128) / 128. c is int16, and stands for
    code / 2048. Both weights are uint8, and stand for (code - weights_zero_point) weights_scale. The int32 bias is in
    units of weights_scale / 128.

    The gates' sums saturate at +-8, and the new c at +-16. The results are the codes of the new (h, c).
    """
    i, f, g, o = gates(x, h, weights, recurrent_weights, bias, weights_scale, weights_zero_point)
    cell = np.clip(f * c / CELL_CODES + i * g, -_CELL_LIMIT, _CELL_LIMIT)
    return (o * np.tanh(cell) + 1) * HIDDEN_CODES, cell * CELL_CODES


def gates(
    x: Array, h: Array, weights: Array, recurrent_weights: Array, bias: Array, scale: float, zero_point: int
) -> tuple[Array, Array, Array, Array]:
    """The real values of the input gate, the forget gate, the candidate and the output gate."""
    both, matrix = np.hstack((x, h)) - float(HIDDEN_CODES), np.hstack((weights, recurrent_weights)) - float(zero_point)
    sums = (both @ matrix.T + bias) * scale / HIDDEN_CODES
    i, f, g, o = np.split(np.clip(sums, -_GATE_LIMIT, _GATE_LIMIT), 4, 1)
    return sigmoid(i), sigmoid(f), np.tanh(g), sigmoid(o)
