"""One step of the recurrent layers, whose states are variables of the model."""

from typing import Any

import numpy as np

from acl_validate.backends.litert.layers import layer_bias
from acl_validate.backends.litert.nodes import Tensor, Type, node, options
from acl_validate.backends.litert.table import ACTIVATIONS, FUSED, kernel
from acl_validate.core.errors import Unsupported

_ACTIVATIONS = ACTIVATIONS | {"tanh": 4}


@kernel("rnn_cell", ["float32"], only=FUSED | {"activation": list(_ACTIVATIONS)})
def rnn_cell(
    x: Tensor, h: Tensor, weights: Tensor, recurrent_weights: Tensor, bias: Tensor | None, result: Type, activation: str
) -> Any:
    layer = [weights, recurrent_weights, layer_bias(bias, x, weights, required=True)]
    inputs = [x, *layer, h.as_variable()]
    return node("RNN", inputs, result, options("RNN", fusedActivationFunction=_ACTIVATIONS[activation]))


@kernel("lstm_cell", ["float32"], only={"coupled": ["none", "input"]})
def lstm_cell(
    x: Tensor,
    h: Tensor,
    c: Tensor,
    weights: Tensor,
    recurrent_weights: Tensor,
    bias: Tensor | None,
    peephole: Tensor | None,
    projection: Tensor | None,
    result: Type,
    cell_clip: float,
    coupled: str,
) -> Any:
    if h.shape[1] > c.shape[1]:
        # No known failure can cover this: the damage often shows only in a later case.
        raise Unsupported("a projection that is wider than the cell corrupts the runtime's heap")

    def gates(stacked: Tensor | None, count: int = 4) -> list[Tensor | None]:
        """A tensor for each gate. The input gate comes first, and a coupled one has none."""
        if stacked is None:
            return [None] * count
        parts = np.split(stacked.values, count) if count == 4 else list(stacked.values)
        first, *others = map(stacked.holding, parts)
        return [None if coupled == "input" else first, *others]

    inputs = [
        x,
        *gates(weights),
        *gates(recurrent_weights),
        *gates(peephole, 3),
        *gates(layer_bias(bias, x, weights, required=True)),
    ]
    cell = c.as_variable()
    inputs += [projection, None, h.as_variable(), cell]
    settings = options("LSTM", fusedActivationFunction=_ACTIVATIONS["tanh"], cellClip=cell_clip)
    return node("LSTM", inputs, result, settings), cell
