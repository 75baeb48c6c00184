"""Recurrent layers. A node repeats one cell for each time step and direction; the first stands for all."""

import numpy as np

from acl_validate.importers.onnx.nodes import Layer, Node, maps, need
from acl_validate.importers.onnx.values import Value, derived

_ACTIVATIONS = {"Tanh": "tanh", "Relu": "relu", "Sigmoid": "sigmoid", "Softplus": "softplus"}


def _leading(node: Node, value: Value) -> Value:
    """The first time step or direction."""
    return (value.transposed(1, 0, 2) if node.get("layout") else value).first()


def _state(node: Node, position: int, x: Value) -> Value:
    given, shape = node.optional(position), (x.shape[0], node[2].shape[2])
    return _leading(node, given) if given else derived(shape, lambda data: np.zeros(shape, data.dtype), x)


def _cell(node: Node) -> dict[str, Value | None]:
    node.get("direction"), node.get("hidden_size"), node.get("output_sequence"), node.optional(4)  # not the cell's
    x, biases = _leading(node, node[0]), node.optional(3)
    return {
        "x": x,
        "h": _state(node, 5, x),
        "weights": node[1].first(),
        "recurrent_weights": node[2].first(),
        "bias": biases and derived(node[1].shape[1:2], lambda both: both[0].reshape(2, -1).sum(0), biases),
    }


@maps("RNN")
def _rnn(node: Node) -> Layer:
    names = set(node.get("activations"))
    need(len(names) == 1 and names <= _ACTIVATIONS.keys(), "rnn_cell does not have its activations")
    return Layer("rnn_cell", _cell(node), {"activation": _ACTIVATIONS[names.pop()]})


@maps("LSTM")
def _lstm(node: Node) -> Layer:
    usual = ["Sigmoid", "Tanh", "Tanh"]
    need(node.get("activations", usual) in (usual, usual * 2), "lstm_cell does not have its activations")
    given = node.optional(7)
    # ONNX's rows are input, output, forget.
    peephole = given and derived((3, node[2].shape[2]), lambda rows: rows[0].reshape(3, -1)[[0, 2, 1]], given)
    inputs = _cell(node) | {"c": _state(node, 6, _leading(node, node[0])), "peephole": peephole}
    return Layer("lstm_cell", inputs, {"gates": "iofg", "coupled": "forget" if node.get("input_forget") else "none"})
