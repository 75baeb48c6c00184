"""Recurrent cells, as ONNX's layers over a sequence of one step."""

from typing import Any

import numpy as np

from acl_validate.backends.onnx.arguments import NARROW_FLOATS
from acl_validate.backends.onnx.graph import Graph, Value, int64s
from acl_validate.backends.onnx.operators import STANDARD
from acl_validate.core.dtypes import FLOATS, Array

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


def _leading_axis(graph: Graph, *values: Value) -> list[Value]:
    """An axis of size 1 in front: the one step, or the one direction."""
    return [graph.reshape(value, (1, *value.shape)) for value in values]


def _biases(graph: Graph, bias: Value | None) -> Value | Array | None:
    """The bias of the input, and then that of the state, which is 0."""
    if bias is None:
        return None
    (row,) = _leading_axis(graph, bias)
    zeros = np.zeros(row.shape, row.dtype)
    return graph.node("Concat", row, zeros, axis=1) if row.array is None else np.hstack((row.array, zeros))


def _peepholes(graph: Graph, peephole: Value | None) -> Value | Array | None:
    """In ONNX's order: input, output, forget."""
    if peephole is None:
        return None
    if peephole.array is not None:
        return peephole.array[[0, 2, 1]].reshape(1, -1)
    return graph.reshape(graph.node("Gather", peephole, int64s([0, 2, 1])), (1, -1))


@STANDARD.builder("rnn_cell", dtypes=NARROW_FLOATS, node="RNN", only={"activation": list(_ACTIVATIONS)})
def rnn_cell(
    graph: Graph,
    x: Value,
    h: Value,
    weights: Value,
    recurrent_weights: Value,
    bias: Value | None,
    activation: str,
    activation_args: tuple[float, ...],
) -> Value:
    options: dict[str, Any] = {
        "activations": [_ACTIVATIONS[activation]],
        "activation_alpha": list(map(float, activation_args[:1])) or None,
        "activation_beta": list(map(float, activation_args[1:])) or None,
    }
    layer = *_leading_axis(graph, x, weights, recurrent_weights), _biases(graph, bias)
    _, hidden = graph.nodes("RNN", *layer, None, *_leading_axis(graph, h), outputs=2, hidden_size=h.shape[1], **options)
    return graph.reshape(hidden, h.shape)


@STANDARD.builder("lstm_cell", dtypes=FLOATS, node="LSTM", only={"gates": ["iofg"], "coupled": ["none", "forget"]})
def lstm_cell(
    graph: Graph,
    x: Value,
    h: Value,
    c: Value,
    weights: Value,
    recurrent_weights: Value,
    bias: Value | None,
    peephole: Value | None,
    coupled: str,
) -> tuple[Value, Value]:
    layer = *_leading_axis(graph, x, weights, recurrent_weights), _biases(graph, bias)
    inputs = *layer, None, *_leading_axis(graph, h, c), _peepholes(graph, peephole)
    input_forget = 1 if coupled == "forget" else None
    _, hidden, cell = graph.nodes("LSTM", *inputs, outputs=3, hidden_size=h.shape[1], input_forget=input_forget)
    return graph.reshape(hidden, h.shape), graph.reshape(cell, c.shape)
