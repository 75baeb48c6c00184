"""One step of the `rnn` operator, which runs behind paddle.nn.SimpleRNN and paddle.nn.LSTM."""

from typing import Any

import paddle
from paddle import _C_ops

from acl_validate.backends.paddle.table import Tensor, kernel


def _step(mode: str, x: Tensor, states: list[Tensor], weights: Tensor, recurrent_weights: Tensor, bias: Tensor) -> Any:
    no_bias = paddle.zeros([weights.shape[0]], x.dtype)
    parameters = [weights, recurrent_weights, no_bias if bias is None else bias, no_bias]
    before, dropout_state = [state.unsqueeze(0) for state in states], paddle.zeros([1], "uint8")
    # No dropout, one direction, the two sizes, one layer, the mode, a seed, and inference.
    settings = (0.0, False, x.shape[1], states[0].shape[1], 1, mode, 0, True)
    after = _C_ops.rnn(x.unsqueeze(0), before, parameters, None, dropout_state, *settings)[2]
    return [state.squeeze(0) for state in after]


@kernel("rnn_cell", "rnn", only={"activation": ["tanh", "relu"]})
def rnn_cell(x: Tensor, h: Tensor, weights: Tensor, recurrent_weights: Tensor, bias: Tensor, activation: str) -> Any:
    return _step(f"RNN_{activation.upper()}", x, [h], weights, recurrent_weights, bias)[0]


@kernel("lstm_cell", "rnn")
def lstm_cell(x: Tensor, h: Tensor, c: Tensor, weights: Tensor, recurrent_weights: Tensor, bias: Tensor) -> Any:
    return _step("LSTM", x, [h, c], weights, recurrent_weights, bias)
