"""One step of a recurrent layer."""

import numpy as np

from acl_validate.core.dtypes import Array
from acl_validate.reference.arithmetic.activations import activate


def rnn_cell(
    x: Array,
    h: Array,
    weights: Array,
    recurrent_weights: Array,
    bias: Array | None,
    activation: str,
    activation_args: tuple[float, ...],
    nan: str,
) -> Array:
    """The new h = activation(x weights' + h recurrent_weights' + bias), for x (N, I) and h (N, H).

    The activation is tanh by default. `bias` is the sum of a runtime's input bias and recurrent bias.
    """
    return activate(gate_sums(x, h, weights, recurrent_weights, bias), activation, activation_args, nan)


def gate_sums(x: Array, h: Array, weights: Array, recurrent_weights: Array, bias: Array | None) -> Array:
    return x @ weights.T + h @ recurrent_weights.T + (0.0 if bias is None else bias)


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
    nan: str,
) -> tuple[Array, Array]:
    """The new (h, c). x weights' + h recurrent_weights' + bias holds four sums of H columns each, in the order `gates`:
    I for the input gate, F for the forget gate, G for the candidate and O for the output gate.

        i = sigmoid(I + peephole[0] c)      f = sigmoid(F + peephole[1] c)
        new c = f c + i tanh(G), clamped to +-cell_clip unless that is 0
        new h = (sigmoid(O + peephole[2] new c) tanh(new c)) projection'

    An absent peephole is 0, and an absent projection the identity. `coupled="input"` makes i = 1 - f, and
    `coupled="forget"` makes f = 1 - i.
    """
    sums = dict(zip(gates, np.split(gate_sums(x, h, weights, recurrent_weights, bias), 4, 1)))

    def gate(name: str, cell: Array) -> Array:
        return activate(sums[name] + (0.0 if peephole is None else peephole["ifo".index(name)] * cell), "sigmoid", ())

    i = 1 - gate("f", c) if coupled == "input" else gate("i", c)
    f = 1 - i if coupled == "forget" else gate("f", c)
    c = f * c + i * np.tanh(sums["g"])
    c = activate(c, "clamp", (-cell_clip, cell_clip), nan) if cell_clip else c
    h = gate("o", c) * np.tanh(c)
    return h if projection is None else h @ projection.T, c


def gru_cell(
    x: Array,
    h: Array,
    weights: Array,
    recurrent_weights: Array,
    bias: Array | None,
    recurrent_bias: Array | None,
    gates: str,
    reset: str,
) -> Array:
    """The new h. Weights and biases stack three gates in the order `gates`. For each gate g, let X_g be
    x weights_g' + bias_g, and R_g(s) be s recurrent_weights_g' + recurrent_bias_g:

        r = sigmoid(X_r + R_r(h))      z = sigmoid(X_z + R_z(h))
        n = tanh(X_n + r R_n(h)), or with `reset="before"`, n = tanh(X_n + R_n(r h))
        new h = (1 - z) n + z h
    """
    layer, recurrent = by_gate(gates, weights, bias), by_gate(gates, recurrent_weights, recurrent_bias)

    def affine(values: Array, matrix: Array, addend: Array) -> Array:
        return values @ matrix.T + addend

    r, z = (activate(affine(x, *layer[gate]) + affine(h, *recurrent[gate]), "sigmoid", ()) for gate in "rz")
    from_state = r * affine(h, *recurrent["n"]) if reset == "after" else affine(r * h, *recurrent["n"])
    return (1 - z) * np.tanh(affine(x, *layer["n"]) + from_state) + z * h


def by_gate(gates: str, weights: Array, bias: Array | None) -> dict[str, tuple[Array, Array]]:
    """The weights and bias of each gate. An absent bias is 0."""
    biases = np.zeros(len(weights)) if bias is None else bias
    return dict(zip(gates, zip(np.split(weights, len(gates)), np.split(biases, len(gates)))))
