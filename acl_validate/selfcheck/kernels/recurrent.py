"""RNN, LSTM and GRU cells."""

from typing import Any

import numpy as np

from acl_validate.core.dtypes import Array
from acl_validate.selfcheck.kernels import Seeded
from acl_validate.selfcheck.kernels.parts import memory, products

backend = Seeded()


def _sums(x: Array, h: Array, weights: Array, recurrent: Array, bias: Array | None, variant: str) -> Array:
    if variant == "recurrent_transposed" and len(recurrent) == h.shape[1]:
        recurrent = recurrent.T
    elif variant == "state_of_first_row":
        h = np.broadcast_to(h[:1], h.shape)
    elif variant == "state_without_size_skipped":  # meant for the zeros of the first step
        h = np.where(abs(h).max(1, keepdims=True) > 0, h, 0)
    elif variant == "bias_runs_down_columns" and bias is not None and len(x) == len(bias):
        bias = bias[:, None]
    if variant == "two_products":
        first, second = products.dot(x, weights.T, bias, variant), products.dot(h, recurrent.T, None, variant)
        return first.astype(x.dtype) + second.astype(x.dtype)
    return products.dot(np.hstack((h, x)), np.hstack((recurrent, weights)).T, bias, variant)


@backend.variants(
    "rnn_cell",
    dtypes=["float32", "float16"],
    only=products.FUSES,
    right=["plain", "two_products", "one_by_one"],
    faults={
        "strides": ["recurrent_transposed", "state_of_first_row"],
        "narrow": ["ten_bit_inputs", "bfloat16_bias", "half_accumulator"],
        "remainder": ["drops_last_term", "last_row_past_64_repeated", "corner_tile_without_bias"],
        "activation": products.ACTIVATION,
        "nan": ["nan_lost_in_last_term", "state_without_size_skipped"],
        "broadcast": ["bias_runs_down_columns"],
    },
)
def rnn_cell(
    x: Array,
    h: Array,
    weights: Array,
    recurrent_weights: Array,
    bias: Array | None,
    activation: str,
    activation_args: Any,
    variant: str,
) -> Array:
    sums = _sums(x, h, weights, recurrent_weights, bias, variant)
    return products.activate(sums, activation, activation_args, variant).astype(x.dtype)


_MEMORY_FAULTS = memory.FAULTS | {"strides": memory.FAULTS["strides"][:2]}  # a matrix has no batch axis


@backend.variants("rnn_cell", name="into", dtypes=["float32"], strided=True, faults=_MEMORY_FAULTS)
def rnn_cell_into(x: Array, h: Array, weights: Array, recurrent_weights: Array, out: Array, variant: str) -> None:
    def compute(weights: Array) -> Array:
        return rnn_cell(x, h, weights, recurrent_weights, None, "tanh", (), "plain")

    memory.through_memory(compute, weights, out, variant, "rnn_cell")


def _tanh(v: Array, variant: str) -> Array:
    return np.tanh(np.fmin(v, 10) if variant == "tanh_clamp_drops_nan" else v)


def _sigmoid(v: Array, variant: str) -> Array:
    if variant == "sigmoid_overflows":
        return np.exp(v) / (1 + np.exp(v))
    if variant == "sigmoid_flat_past_8":
        v = np.clip(v, -8, 8)
    elif variant == "sigmoid_clamp_drops_nan":
        v = np.fmax(v, -80)
    return np.tanh(v / 2) / 2 + 0.5 if variant == "sigmoid_by_tanh" else 1 / (1 + np.exp(-v))


def _clipped(cell: Array, limit: float, variant: str) -> Array:
    if not limit:
        return cell
    if variant == "clip_ignores_nan_top_first":
        return np.fmax(np.fmin(cell, limit), -limit)
    return np.fmin(np.fmax(cell, -limit), limit) if variant == "clip_ignores_nan" else np.clip(cell, -limit, limit)


@backend.variants(
    "lstm_cell",
    dtypes=["float32", "float16"],
    right=["plain", "two_products", "sigmoid_by_tanh", "clip_ignores_nan", "clip_ignores_nan_top_first"],
    faults={
        "formula": [
            *("sigmoid_overflows", "sigmoid_flat_past_8", "tanh_of_cell_overflows"),
            *("output_peeps_at_old_cell", "clips_after_h"),
        ],
        "nan": ["tanh_clamp_drops_nan", "sigmoid_clamp_drops_nan", "state_without_size_skipped"],
        "broadcast": ["cell_of_first_row", "one_peephole_for_all_units"],
        "attribute": ["always_ifgo", "couples_the_other_gate", "peepholes_swapped", "clips_at_3_by_default"],
        "narrow": ["ten_bit_inputs", "bfloat16_bias", "half_cell"],
        "remainder": ["drops_last_term", "tail_cell_kept"],
    },
)
def lstm_cell(
    x: Array,
    h: Array,
    c: Array,
    weights: Array,
    recurrent_weights: Array,
    bias: Array | None,
    peephole: Array | None,
    projection: Array | None,
    gates: str,
    cell_clip: float,
    coupled: str,
    variant: str,
) -> tuple[Array, Array]:
    sums = _sums(x, h, weights, recurrent_weights, bias, variant).reshape(len(x), 4, -1)
    i, f, g, o = (sums[:, ("ifgo" if variant == "always_ifgo" else gates).index(name)] for name in "ifgo")
    old = c.astype(np.float16) if variant == "half_cell" else c[:1] if variant == "cell_of_first_row" else c
    if peephole is not None:
        peephole = peephole[:, :1] if variant == "one_peephole_for_all_units" else peephole
        rows = peephole[1::-1] if variant == "peepholes_swapped" else peephole
        i, f = i + rows[0] * old, f + rows[1] * old
    i, f = _sigmoid(i, variant), _sigmoid(f, variant)
    if coupled != "none":
        i, f = (1 - f, f) if (coupled == "input") != (variant == "couples_the_other_gate") else (i, 1 - i)
    free = f * old + i * _tanh(g, variant)
    cell = _clipped(free, cell_clip or 3 * (variant == "clips_at_3_by_default"), variant)
    if variant == "tail_cell_kept" and c.shape[1] > 32 and c.shape[1] % 8:
        cell[:, -1] = c[:, -1]
    if peephole is not None:
        o = o + peephole[2] * (old if variant == "output_peeps_at_old_cell" else cell)
    squashed = _tanh(free if variant == "clips_after_h" else cell, variant)
    if variant == "tanh_of_cell_overflows":
        squashed = np.expm1(2 * cell) / (np.expm1(2 * cell) + 2)
    y = _sigmoid(o, variant) * squashed
    y = y if projection is None else products.dot(y, projection.T, None, "plain")
    return y.astype(x.dtype), cell.astype(x.dtype)


@backend.variants(
    "gru_cell",
    dtypes=["float32"],
    right=["plain", "blends_by_difference"],
    faults={
        "formula": ["update_gate_inverted", "recurrent_bias_outside_reset", "sigmoid_overflows"],
        "attribute": ["always_rzn", "always_resets_after"],
        "narrow": ["ten_bit_inputs"],
        "remainder": ["drops_last_term"],
        "nan": ["tanh_clamp_drops_nan"],
    },
)
def gru_cell(
    x: Array,
    h: Array,
    weights: Array,
    recurrent_weights: Array,
    bias: Array | None,
    recurrent_bias: Array | None,
    gates: str,
    reset: str,
    variant: str,
) -> Array:
    size = h.shape[1]
    order = "rzn" if variant == "always_rzn" else gates
    r, z, n = (slice(order.index(name) * size, (order.index(name) + 1) * size) for name in "rzn")
    second_bias = np.zeros(3 * size, x.dtype) if recurrent_bias is None else recurrent_bias
    from_input = products.dot(x, weights.T, bias, variant)
    from_state = products.dot(h, recurrent_weights.T, second_bias, variant)
    resetting, update = (_sigmoid(from_input[:, gate] + from_state[:, gate], variant) for gate in (r, z))
    if reset == "before" and variant != "always_resets_after":
        recalled = products.dot(resetting * h, recurrent_weights[n].T, second_bias[n], variant)
    else:
        recalled = resetting * from_state[:, n]
        recalled += (1 - resetting) * second_bias[n] if variant == "recurrent_bias_outside_reset" else 0
    new = _tanh(from_input[:, n] + recalled, variant)
    update = 1 - update if variant == "update_gate_inverted" else update
    return new + update * (h - new) if variant == "blends_by_difference" else (1 - update) * new + update * h
