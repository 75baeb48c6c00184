"""One time step of a recurrent layer. x is (N, I). A runtime's input bias and recurrent bias are one `bias`, except
in a GRU, where they do not add up.
"""

import math
from typing import Any

from acl_validate.core.errors import require
from acl_validate.core.shapes import Shape
from acl_validate.signatures.attributes import Choice, Real
from acl_validate.signatures.registry import define
from acl_validate.signatures.rules.activations import ACTIVATIONS, FUSED, check_activation
from acl_validate.signatures.rules.requirements import require_finite, require_shapes
from acl_validate.signatures.rules.weights import PRODUCTS_PER_ELEMENT
from acl_validate.signatures.signature import Input, Signature


def _rnn(x: Shape, **given: Any) -> Shape:
    require(len(x) == len(given["h"]) == 2, "x must be (N, I) and h (N, H)")
    size = given["h"][1]
    require_shapes(given, h=(x[0], size), weights=(size, x[1]), recurrent_weights=(size, size), bias=(size,))
    check_activation(given["activation"], given["activation_args"], given["dtype"])
    return given["h"]


def _lstm(x: Shape, **given: Any) -> list[Shape]:
    require(len(x) == len(given["h"]) == len(given["c"]) == 2, "x must be (N, I), h (N, P) and c (N, H)")
    require_finite(cell_clip=given["cell_clip"])
    size = given["c"][1]
    width = size if given["projection"] is None else given["h"][1]
    require_shapes(given, h=(x[0], width), c=(x[0], size), projection=(width, size), peephole=(3, size))
    require_shapes(given, weights=(4 * size, x[1]), recurrent_weights=(4 * size, width), bias=(4 * size,))
    return [given["h"], given["c"]]


def _gru(x: Shape, **given: Any) -> Shape:
    require(len(x) == len(given["h"]) == 2, "x must be (N, I) and h (N, H)")
    size = given["h"][1]
    require_shapes(given, h=(x[0], size), weights=(3 * size, x[1]), recurrent_weights=(3 * size, size))
    require_shapes(given, bias=(3 * size,), recurrent_bias=(3 * size,))
    return given["h"]


def _work(x: Shape, weights: Shape, recurrent_weights: Shape) -> int:
    return x[0] * (math.prod(weights) + math.prod(recurrent_weights)) // PRODUCTS_PER_ELEMENT


_LAYER: list[str | Input] = ["weights", "recurrent_weights", Input("bias", optional=True)]

# The new h (N, H) = activation(x weights' + h recurrent_weights' + bias).
define(
    Signature(
        "rnn_cell",
        ["x", "h", *_LAYER],
        {**FUSED, "activation": Choice("tanh", values=tuple(ACTIVATIONS))},
        output=_rnn,
        work=_work,
    )
)

# Gives the new (h, c). weights (4H, I), recurrent_weights (4H, P) and bias (4H) stack the gates. peephole (3, H) has
# the rows input, forget, output. projection (P, H) multiplies the new h; without it P is H.
define(
    Signature(
        "lstm_cell",
        ["x", "h", "c", *_LAYER, Input("peephole", optional=True), Input("projection", optional=True)],
        {
            # The order of the stacked gates (input, forget, cell candidate g, output): torch's, or ONNX's.
            "gates": Choice("ifgo", values=("ifgo", "iofg")),
            "cell_clip": Real(0.0, minimum=0),  # if not 0, the new c is clamped to +-cell_clip (ACL's cell threshold)
            # Which gate is 1 minus the other, its own weights unused: "input" is ACL's CIFG, "forget" ONNX's.
            "coupled": Choice("none", values=("none", "input", "forget")),
        },
        output=_lstm,
        work=_work,
    )
)

# Gives the new h. weights (3H, I), recurrent_weights (3H, H) and the biases (3H) stack the gates.
define(
    Signature(
        "gru_cell",
        ["x", "h", *_LAYER, Input("recurrent_bias", optional=True, constant=True)],
        {
            # The order of the stacked gates (reset r, update z, new n): torch's, or ONNX's.
            "gates": Choice("rzn", values=("rzn", "zrn")),
            # Whether the reset gate acts after the recurrent product (torch, ONNX's linear_before_reset), or before.
            "reset": Choice("after", values=("after", "before")),
        },
        output=_gru,
        work=_work,
    )
)
