"""Recurrent cells."""

import torch
from torch import Tensor

from acl_validate.backends.torch.table import implements
from acl_validate.core.dtypes import FLOATS
from acl_validate.core.errors import Unsupported


def _parameters(weights: Tensor, recurrent: Tensor, bias: Tensor | None) -> list[Tensor]:
    """The recurrent half of the bias is 0."""
    biases = [] if bias is None else [bias, torch.zeros_like(bias)]
    return [weights, recurrent, *biases]


@implements("rnn_cell", dtypes=FLOATS, strided=True, only={"activation": ["tanh", "relu"]}, uses=["cublas"])
def rnn_cell(
    x: Tensor, h: Tensor, weights: Tensor, recurrent_weights: Tensor, bias: Tensor | None, activation: str
) -> Tensor:
    cell = torch.rnn_tanh_cell if activation == "tanh" else torch.rnn_relu_cell
    return cell(x, h, *_parameters(weights, recurrent_weights, bias))


@implements("lstm_cell", dtypes=FLOATS, strided=True, uses=["cublas", "cudnn_rnn"])
def lstm_cell(
    x: Tensor,
    h: Tensor,
    c: Tensor,
    weights: Tensor,
    recurrent_weights: Tensor,
    bias: Tensor | None,
    projection: Tensor | None,
) -> tuple[Tensor, Tensor]:
    parameters = _parameters(weights, recurrent_weights, bias)
    if projection is None:
        hidden, cell = torch.lstm_cell(x, (h, c), *parameters)
        return hidden, cell
    if projection.shape[0] == projection.shape[1]:
        raise Unsupported("torch tells a projection by the sizes of h and c, so they must differ")
    contiguous = all(item.is_contiguous() for item in (h, c, weights, recurrent_weights, projection))
    if x.is_cuda and (projection.shape[0] > projection.shape[1] or not contiguous):
        raise Unsupported("cuDNN takes contiguous states and weights, and a projection that narrows")
    # Only the whole layer has a projection: one layer, one direction, no dropout, not training, time first.
    state, layer = (h[None], c[None]), (bias is not None, 1, 0.0, False, False, False)
    _, hidden, cell = torch.lstm(x[None], state, [*parameters, projection], *layer)
    return hidden[0], cell[0]
