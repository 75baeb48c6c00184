"""Gated activations."""

import numpy as np

from acl_validate.core.dtypes import Array
from acl_validate.selfcheck.kernels import Seeded
from acl_validate.selfcheck.kernels.parts import gates
from acl_validate.selfcheck.kernels.production import steps

backend = Seeded()


def _halves(both: Array, split: str, variant: str) -> tuple[Array, Array]:
    width = both.shape[-1] // 2
    if split == "interleaved":
        return both[..., ::2], both[..., 1::2]
    if variant == "halves_the_whole_tensor":
        first, second = both.reshape(2, *both.shape[:-1], width)
    else:
        first, second = both[..., :width], both[..., width:]
    return (first, second) if split == "gate_first" or variant == "gate_always_first" else (second, first)


@backend.variants(
    "swiglu",
    dtypes=steps.FLOATS,
    right=["plain", "every_step"],
    faults={
        "attribute": ["gate_always_first", "gate_limited_below", "offset_before_limit", "alpha_scales_the_gate"],
        "formula": ["exp_over_one_plus_exp"],
        "strides": ["halves_the_whole_tensor"],
        "remainder": ["wide_rows_lose_their_tail"],
    },
)
@backend.variants(
    "geglu", dtypes=steps.FLOATS, right=["plain", "every_step"], faults={"attribute": ["always_tanh", "quick_gelu"]}
)
@backend.variants("reglu", dtypes=steps.FLOATS, faults={"activation": ["relu_of_the_product"]})
def gated(
    op: str,
    variant: str,
    gate: Array,
    up: Array | None,
    split: str,
    approximate: str = "none",
    alpha: float = 1.0,
    limit: float = 0.0,
    up_offset: float = 0.0,
) -> Array:
    dtype, keep = gate.dtype, steps.rounding(gate.dtype, variant)
    gate, up = (half.astype(np.float32) for half in (_halves(gate, split, variant) if up is None else (gate, up)))
    if variant == "offset_before_limit":
        up, up_offset = up + up_offset, 0
    if limit:
        gate = np.clip(gate, -limit if variant == "gate_limited_below" else None, limit)
        up = np.clip(up, -limit, limit)
    if variant == "alpha_scales_the_gate":
        gate, alpha = gate * alpha, 1

    activation = {"swiglu": "silu", "reglu": "relu", "geglu": "gelu"}[op]
    if approximate == "tanh" or variant == "always_tanh":
        activation = "gelu_tanh"
    elif variant == "quick_gelu":
        activation, alpha = "silu", 1.702
    y = gates.activated(gate, activation, keep, alpha) * keep(up + up_offset)
    if variant == "exp_over_one_plus_exp":
        y = gate * (np.exp(alpha * gate) / (1 + np.exp(alpha * gate))) * (up + up_offset)
    elif variant == "relu_of_the_product":
        y = np.maximum(gate * up, 0)
    elif variant == "wide_rows_lose_their_tail" and y.shape[-1] > 8192:
        y[..., y.shape[-1] // 1024 * 1024 :] = 0
    return y.astype(dtype)
