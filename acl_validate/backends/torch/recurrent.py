"""Recurrent cells."""

from typing import Any

import torch

from acl_validate.backends.torch.adapter import array, declare, on_cuda, tensor
from acl_validate.core.dtypes import FLOATS, Array
from acl_validate.core.errors import Unsupported


def _parameters(weights: Array, recurrent: Array, bias: Array | None) -> list[Any]:
    """The recurrent half of the bias is 0."""
    biases = [] if bias is None else [tensor(bias), torch.zeros_like(tensor(bias))]
    return [tensor(weights), tensor(recurrent), *biases]


@declare("rnn_cell", dtypes=FLOATS, strided=True, only={"activation": ["tanh", "relu"]})
def rnn_cell(
    x: Array, h: Array, weights: Array, recurrent_weights: Array, bias: Array | None, activation: str
) -> Array:
    cell = torch.rnn_tanh_cell if activation == "tanh" else torch.rnn_relu_cell
    return array(cell(tensor(x), tensor(h), *_parameters(weights, recurrent_weights, bias)))


@declare("lstm_cell", dtypes=FLOATS, strided=True)
def lstm_cell(
    x: Array,
    h: Array,
    c: Array,
    weights: Array,
    recurrent_weights: Array,
    bias: Array | None,
    projection: Array | None,
) -> tuple[Array, Array]:
    parameters = _parameters(weights, recurrent_weights, bias)
    if projection is None:
        hidden, cell = torch.lstm_cell(tensor(x), (tensor(h), tensor(c)), *parameters)
        return array(hidden), array(cell)
    if projection.shape[0] == projection.shape[1]:
        raise Unsupported("torch tells a projection by the sizes of h and c, so they must differ")
    contiguous = all(item.flags.c_contiguous for item in (h, c, weights, recurrent_weights, projection))
    if on_cuda() and (projection.shape[0] > projection.shape[1] or not contiguous):
        raise Unsupported("cuDNN takes contiguous states and weights, and a projection that narrows")
    # Only the whole layer has a projection: one layer, one direction, no dropout, not training, time first.
    state, layer = (tensor(h)[None], tensor(c)[None]), (bias is not None, 1, 0.0, False, False, False)
    _, hidden, cell = torch.lstm(tensor(x)[None], state, [*parameters, tensor(projection)], *layer)
    return array(hidden[0]), array(cell[0])
