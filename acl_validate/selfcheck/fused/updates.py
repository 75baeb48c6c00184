"""An optimiser's step."""

import numpy as np

from acl_validate.core.dtypes import Array
from acl_validate.selfcheck.fused.function import ONLY_16_BITS, Fused, Variant

_RATE, _DECAY, _EPSILON = 0.05, 0.5, 1e-4
_BETA1, _BETA2 = 0.9, 0.999


def adamw(weights: Array, gradient: Array, mean: Array, square: Array, step: int) -> tuple[Array, Array, Array]:
    mean = _BETA1 * mean + (1 - _BETA1) * gradient
    square = _BETA2 * square + (1 - _BETA2) * gradient * gradient
    update = mean / (1 - _BETA1**step) / (np.sqrt(square / (1 - _BETA2**step)) + _EPSILON)
    return weights * (1 - _RATE * _DECAY) - _RATE * update, mean, square


def _adamw(
    variant: Variant, weights: Array, gradient: Array, mean: Array, square: Array, step: int
) -> tuple[Array, Array, Array]:
    beta1, beta2 = np.float32(_BETA1), np.float32(_BETA2)
    if variant == "narrow_betas":
        beta1, beta2 = variant.narrowed(np.array([beta1, beta2]))
    if variant == "decay_in_gradient":
        gradient = gradient + _DECAY * weights
    old_square = square
    if variant == "reordered":
        mean, square = mean + (1 - beta1) * (gradient - mean), square + (1 - beta2) * (gradient * gradient - square)
    else:
        mean, square = beta1 * mean + (1 - beta1) * gradient, beta2 * square + (1 - beta2) * gradient * gradient
    step += variant == "step_off_by_one"
    of_mean, of_square = 1 - _BETA1**step, 1 - _BETA2**step
    corrected = (old_square if variant == "stale_square" else square) / of_square
    divisor = np.sqrt(corrected + _EPSILON) if variant == "epsilon_under_root" else np.sqrt(corrected) + _EPSILON
    if variant == "epsilon_before_correction":
        divisor = (np.sqrt(square) + _EPSILON) / of_square**0.5
    update = _RATE / of_mean * mean / divisor
    if variant == "decay_after_update":
        return (weights - update) * (1 - _RATE * _DECAY), mean, square
    return weights - (0 if variant == "decay_in_gradient" else _RATE * _DECAY * weights) - update, mean, square


FUNCTIONS = [
    Fused(
        "adamw",
        adamw,
        _adamw,
        dict.fromkeys(("weights", "gradient", "mean", "square"), "N"),
        [
            *("narrow_betas", "decay_in_gradient", "step_off_by_one", "stale_square", "epsilon_under_root"),
            *("epsilon_before_correction", "decay_after_update"),
        ],
        {"truncates": ONLY_16_BITS},
        {"domains": {"square": "positive"}, "scalars": {"step": [1, 10, 1000]}},
    )
]
