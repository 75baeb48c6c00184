"""The RNN and LSTM cells. Their bias is not optional, so an absent one is zeros."""

from typing import Any

import openvino.opset15 as ops

from acl_validate.backends.openvino.adapter import graph, ints, real, shape_of


@graph("rnn_cell", only={"activation": ["tanh", "relu", "sigmoid"]})
def rnn_cell(x: Any, h: Any, weights: Any, recurrent_weights: Any, bias: Any, activation: str) -> Any:
    size = shape_of(h)[1]
    return ops.rnn_cell(x, h, weights, recurrent_weights, bias or real([0] * size), size, [activation], [], [])


@graph("lstm_cell")
def lstm_cell(x: Any, h: Any, c: Any, weights: Any, recurrent_weights: Any, bias: Any, gates: str) -> Any:
    size = shape_of(h)[1]
    rows = ints([gates.index(gate) * size + row for gate in "figo" for row in range(size)])  # OpenVINO's order
    tensors = weights, recurrent_weights, bias or real([0] * 4 * size)
    return ops.lstm_cell(x, h, c, *(ops.gather(tensor, rows, ints(0)) for tensor in tensors), size)
