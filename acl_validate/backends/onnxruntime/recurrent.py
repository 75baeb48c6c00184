"""Recurrent cells, as the runtime's layers over a sequence of one step."""

from typing import Any

import numpy as np

from acl_validate.backends.onnxruntime.adapter import backend, run
from acl_validate.core.dtypes import Array

_ACTIVATIONS = {
    "tanh": "Tanh",
    "relu": "Relu",
    "sigmoid": "Sigmoid",
    "leaky_relu": "LeakyRelu",
    "elu": "Elu",
    "softplus": "Softplus",
    "linear": "Affine",
    "scaled_tanh": "ScaledTanh",
}


def _layer(x: Array, weights: Array, recurrent: Array, bias: Array | None) -> tuple[Array | None, ...]:
    """The inputs before the initial state. The recurrent half of the bias is 0, and there are no sequence lengths."""
    biases = None if bias is None else np.concatenate((bias, np.zeros_like(bias)))[None]
    return x[None], weights[None], recurrent[None], biases, None


@backend.kernel("rnn_cell", dtypes=["float32"], only={"activation": list(_ACTIVATIONS)})
def rnn_cell(
    x: Array,
    h: Array,
    weights: Array,
    recurrent_weights: Array,
    bias: Array | None,
    activation: str,
    activation_args: tuple[float, ...],
) -> Array:
    options: dict[str, Any] = {
        "activations": [_ACTIVATIONS[activation]],
        "activation_alpha": activation_args[:1] or None,
        "activation_beta": activation_args[1:] or None,
    }
    inputs = (*_layer(x, weights, recurrent_weights, bias), h[None])
    _, hidden = run("RNN", *inputs, outputs=2, hidden_size=h.shape[1], **options)
    return hidden[0]


@backend.kernel("lstm_cell", dtypes=["float32"], only={"gates": ["iofg"], "coupled": ["none", "forget"]})
def lstm_cell(
    x: Array,
    h: Array,
    c: Array,
    weights: Array,
    recurrent_weights: Array,
    bias: Array | None,
    peephole: Array | None,
    coupled: str,
) -> tuple[Array, Array]:
    peepholes = None if peephole is None else peephole[[0, 2, 1]].reshape(1, -1)  # input, output, forget
    inputs = (*_layer(x, weights, recurrent_weights, bias), h[None], c[None], peepholes)
    _, hidden, cell = run("LSTM", *inputs, outputs=3, hidden_size=h.shape[1], input_forget=int(coupled == "forget"))
    return hidden[0], cell[0]
