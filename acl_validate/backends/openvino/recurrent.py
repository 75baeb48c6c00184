"""The RNN and LSTM cells. Their bias is not optional, so an absent one is zeros."""

import openvino.opset15 as ops
from openvino import Node

from acl_validate.backends.openvino.nodes import ints, real, shape_of
from acl_validate.backends.openvino.table import THROUGHOUT, builder


@builder("rnn_cell", lowers=THROUGHOUT, only={"activation": ["tanh", "relu", "sigmoid"]})
def rnn_cell(x: Node, h: Node, weights: Node, recurrent_weights: Node, bias: Node | None, activation: str) -> Node:
    size = shape_of(h)[1]
    return ops.rnn_cell(x, h, weights, recurrent_weights, bias or real([0] * size), size, [activation], [], [])


@builder("lstm_cell", lowers=THROUGHOUT)
def lstm_cell(x: Node, h: Node, c: Node, weights: Node, recurrent_weights: Node, bias: Node | None, gates: str) -> Node:
    size = shape_of(h)[1]
    rows = ints([gates.index(gate) * size + row for gate in "figo" for row in range(size)])  # OpenVINO's order
    tensors = weights, recurrent_weights, bias or real([0] * 4 * size)
    return ops.lstm_cell(x, h, c, *(ops.gather(tensor, rows, ints(0)) for tensor in tensors), size)
