"""One time step of an LSTM in fixed point, with 8-bit activations and a 16-bit cell."""

import math
from typing import Any

from acl_validate.core.errors import require
from acl_validate.core.shapes import Shape
from acl_validate.signatures.attributes import Int, Scale
from acl_validate.signatures.registry import define
from acl_validate.signatures.rules.requirements import require_held, require_shapes
from acl_validate.signatures.rules.weights import PRODUCTS_PER_ELEMENT
from acl_validate.signatures.signature import Input, Output, Signature


def _states(x: Shape, weights_scale: Any, weights_zero_point: int, **given: Any) -> list[Output]:
    require(len(x) == len(given["h"]) == 2, "x must be (N, I) and h (N, H)")
    require(isinstance(weights_scale, float), "weights_scale must be one number")
    require_held("weights_zero_point", weights_zero_point, "uint8")
    size = given["h"][1]
    require_shapes(given, h=(x[0], size), c=(x[0], size), bias=(4 * size,))
    require_shapes(given, weights=(4 * size, x[1]), recurrent_weights=(4 * size, size))
    return [Output(given["h"]), Output(given["c"], "int16")]


def _work(x: Shape, weights: Shape, recurrent_weights: Shape) -> int:
    return x[0] * (math.prod(weights) + math.prod(recurrent_weights)) // PRODUCTS_PER_ELEMENT


# ACL's NELSTMLayerQuantized. Gives the new (h, c). The shapes are those of `lstm_cell`, with the gates as in "ifgo".
define(
    Signature(
        "quantized_lstm_cell",
        ["x", "h", Input("c", dtype="int16"), "weights", "recurrent_weights", Input("bias", dtype="int32")],
        {"weights_scale": Scale(), "weights_zero_point": Int()},
        dtypes=("uint8",),
        output=_states,
        work=_work,
    )
)
