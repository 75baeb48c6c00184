"""A bias and gelu in one loop."""

import math

import numpy as np

from acl_validate.core.dtypes import Array
from acl_validate.selfcheck.kernels import Seeded
from acl_validate.selfcheck.kernels.parts import activations
from acl_validate.selfcheck.kernels.parts import elementwise_loops as loops

backend = Seeded()


@backend.variants(
    "bias_gelu",
    dtypes=["float32"],
    faults={
        "activation": ["gate_without_bias"],
        "attribute": ["always_tanh"],
        "formula": ["tanh_overflows"],
        "broadcast": ["vector_runs_down_columns"],
        "remainder": ["bias_restarts_each_4096", "long_row_end_repeats"],
    },
)
def bias_gelu(x: Array, bias: Array, approximate: str, variant: str) -> Array:
    bias = np.resize(bias[:4096], len(bias)) if variant == "bias_restarts_each_4096" else bias
    total = np.add(*loops.stretch([x, bias], variant))
    gated = x if variant == "gate_without_bias" else total
    if approximate == "none" and variant != "always_tanh":
        gate = activations.erf(gated * 0.5**0.5)
    else:
        inner = (2 / math.pi) ** 0.5 * (gated + 0.044715 * gated * gated * gated)
        gate = np.expm1(2 * inner) / (np.expm1(2 * inner) + 2) if variant == "tanh_overflows" else np.tanh(inner)
    return loops.finish(0.5 * total * (1 + gate), variant)
