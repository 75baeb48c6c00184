"""The activations of gates, in float32 with a choice of what is rounded on the way."""

import numpy as np

from acl_validate.core.dtypes import Array
from acl_validate.selfcheck.kernels.production.steps import Rounding

# Abramowitz and Stegun 7.1.26, good to 1.5e-7.
_ERFC_SERIES = (1.061405429, -1.453152027, 1.421413741, -0.284496736, 0.254829592, 0.0)


def silu(x: Array, keep: Rounding, alpha: float = 1.0) -> Array:
    return keep(x * keep(1 / keep(1 + keep(np.exp(-keep(x * keep(alpha)))))))


def gelu(x: Array, keep: Rounding) -> Array:
    scaled = np.abs(x, dtype=np.float64) * 0.5**0.5
    erf = np.sign(x) * (1 - np.polyval(_ERFC_SERIES, 1 / (1 + 0.3275911 * scaled)) * np.exp(-scaled * scaled))
    return keep(keep(0.5 * x) * keep(1 + keep(erf)))


def gelu_tanh(x: Array, keep: Rounding) -> Array:
    inner = keep(keep(0.7978845608028654) * keep(x + keep(keep(0.044715) * keep(keep(x * x) * x))))
    return keep(keep(0.5 * x) * keep(1 + keep(np.tanh(inner))))


def activated(gate: Array, activation: str, keep: Rounding, alpha: float = 1.0) -> Array:
    if activation == "silu":
        return silu(gate, keep, alpha)
    return np.maximum(gate, 0) if activation == "relu" else (gelu if activation == "gelu" else gelu_tanh)(gate, keep)
