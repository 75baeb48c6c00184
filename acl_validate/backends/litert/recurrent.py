"""One step of the recurrent layers, whose states are variables of the model."""

from dataclasses import replace
from typing import Any

import numpy as np

from acl_validate.backends.litert.adapter import ACTIVATIONS, FUSED, kernel
from acl_validate.backends.litert.layers import stored, stored_bias
from acl_validate.backends.litert.model import Tensor, Type, constant, options, run
from acl_validate.core.errors import Unsupported

_ACTIVATIONS = ACTIVATIONS | {"tanh": 4}


@kernel("rnn_cell", ["float32"], only=FUSED | {"activation": list(_ACTIVATIONS)})
def rnn_cell(
    x: Tensor, h: Tensor, weights: Tensor, recurrent_weights: Tensor, bias: Tensor | None, result: Type, activation: str
) -> Any:
    layer = [stored(weights), stored(recurrent_weights), stored_bias(bias, x, weights, required=True)]
    inputs = [x, *layer, replace(h, variable=True)]
    return run("RNN", inputs, result, options("RNN", fusedActivationFunction=_ACTIVATIONS[activation]))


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
        first, *others = (constant(part, np.float32) for part in parts)
        return [None if coupled == "input" else first, *others]

    inputs = [
        x,
        *gates(weights),
        *gates(recurrent_weights),
        *gates(peephole, 3),
        *gates(stored_bias(bias, x, weights, required=True)),
    ]
    inputs += [projection and stored(projection), None, replace(h, variable=True), replace(c, variable=True)]
    settings = options("LSTM", fusedActivationFunction=_ACTIVATIONS["tanh"], cellClip=cell_clip)
    output, _, cell = run("LSTM", inputs, [result], settings)
    return output, cell
