"""The two kernels of a Mamba layer. Tensors are (batch, channels, length); `state` carries on from an earlier call."""

import math
from typing import Any

from acl_validate.core.errors import require
from acl_validate.core.shapes import Shape, shape_text
from acl_validate.signatures.attributes import Choice, Flag
from acl_validate.signatures.registry import define
from acl_validate.signatures.rules.language_models import MODEL_FLOATS
from acl_validate.signatures.rules.requirements import require_shapes, require_vectors
from acl_validate.signatures.signature import Input, Output, Signature


def _require_sequences(x: Shape) -> None:
    require(len(x) == 3, f"x must be (N, C, L), not {shape_text(x)}")


def _convolved(x: Shape, weights: Shape, bias: Shape | None, state: Shape | None, return_state: bool) -> list[Output]:
    _require_sequences(x)
    require(len(weights) == 2 and weights[0] == x[1], f"weights must be ({x[1]}, taps), not {shape_text(weights)}")
    require_vectors(x[1], bias=bias)
    require(weights[1] > 1 or (state is None and not return_state), "a single tap has no state")
    history = (*x[:2], weights[1] - 1)
    require_shapes({"state": state}, state=history)
    return [Output(x), Output(history)] if return_state else [Output(x)]


define(
    Signature(
        "causal_conv1d",
        ["x", "weights", Input("bias", optional=True), Input("state", optional=True)],
        {"activation": Choice("none", values=("none", "silu")), "return_state": Flag(False)},
        dtypes=MODEL_FLOATS,
        output=_convolved,
        work=lambda x, weights: math.prod(x) * weights[1],
    )
)


def _scanned(x: Shape, a: Shape, b: Shape, return_state: bool, **others: Any) -> list[Output]:
    _require_sequences(x)
    batch, channels, length = x
    require(len(a) == 2 and a[0] == channels, f"a must be ({channels}, states), not {shape_text(a)}")
    fitting = len(b) == 4 and (b[0], b[2], b[3]) == (batch, a[1], length) and channels % b[1] == 0
    require(fitting, f"b must be ({batch}, G, {a[1]}, {length}) with G dividing {channels}, not {shape_text(b)}")
    state = (batch, *a)
    require_shapes(others, delta=x, c=b, d=(channels,), z=x, delta_bias=(channels,), state=state)
    return [Output(x), Output(state, "float32")] if return_state else [Output(x)]


define(
    Signature(
        "selective_scan",
        [
            *("x", "delta", Input("a", dtype="float32", constant=True), "b", "c"),
            Input("d", optional=True, dtype="float32", constant=True),
            Input("z", optional=True),
            Input("delta_bias", optional=True, dtype="float32", constant=True),
            Input("state", optional=True, dtype="float32"),
        ],
        {"delta_softplus": Flag(False), "return_state": Flag(False)},
        dtypes=MODEL_FLOATS,
        output=_scanned,
        work=lambda x, a: math.prod(x) * a[1],
        broadcasts=lambda b: b[1:2] != (1,),  # several groups, each of which serves its own run of channels
    )
)
