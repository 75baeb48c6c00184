"""Functions of one tensor, element by element."""

import math
from collections.abc import Callable
from typing import Any

import numpy as np

from acl_validate.core.dtypes import Array
from acl_validate.reference.arithmetic import activations
from acl_validate.reference.arithmetic.integers import narrow, nearest_whole
from acl_validate.signatures.rules.activations import ACTIVATIONS

_IGNORED_NAN = " A kernel that ignores NaN turns it into a limit."
_OVERFLOW = " An integer result that does not fit wraps or saturates, as `overflow` says."


def _activation(name: str, definition: str) -> Callable[..., Array]:
    def reference(x: Array, nan: str, **attributes: Any) -> Array:
        return activations.activate(x, name, tuple(attributes[argument] for argument in ACTIVATIONS[name]), nan)

    reference.__doc__ = definition
    return reference


def _function(function: Callable[[Array], Array], definition: str) -> Callable[..., Array]:
    def reference(x: Array) -> Array:
        return function(x)

    reference.__doc__ = definition
    return reference


def _arithmetic(function: Callable[[Array], Array], definition: str) -> Callable[..., Array]:
    def reference(x: Array, overflow: str) -> Array:
        if x.dtype.kind == "f" or overflow == "wrap":
            return function(x)
        exact = function(x.reshape(-1).astype(object if x.itemsize >= 4 else np.int64))
        return narrow(exact, x.dtype, overflow).reshape(x.shape)

    reference.__doc__ = definition + _OVERFLOW
    return reference


relu = _activation("relu", "max(x, 0)." + _IGNORED_NAN)
relu6 = _activation("relu6", "min(max(x, 0), 6)." + _IGNORED_NAN)
clamp = _activation("clamp", "min(max(x, low), high). An infinite limit is no limit." + _IGNORED_NAN)
leaky_relu = _activation("leaky_relu", "slope * x where x < 0, else x. The slope may be negative, or above 1.")
elu = _activation("elu", "alpha * (exp(x) - 1) where x < 0, else x.")
sigmoid = _activation("sigmoid", "1 / (1 + exp(-x)).")
tanh = _activation("tanh", "The hyperbolic tangent.")
scaled_tanh = _activation("scaled_tanh", "a * tanh(b * x).")
swish = _activation("swish", "x * sigmoid(beta * x). With beta = 1 it is also called SiLU.")
hard_swish = _activation("hard_swish", "x * min(max(x + 3, 0), 6) / 6.")
softplus = _activation("softplus", "log(1 + exp(x)), which is finite for every finite x.")
linear = _activation("linear", "a * x + b.")
sqrt = _activation("sqrt", "The square root; NaN below zero.")

abs = _arithmetic(np.abs, "|x|.")
neg = _arithmetic(np.negative, "-x.")
square = _arithmetic(np.square, "x * x.")

rsqrt = _function(lambda x: 1 / np.sqrt(x), "1 / sqrt(x); NaN below zero, and infinite at zero.")
reciprocal = _function(lambda x: 1 / x, "1 / x. At zero it is the infinity with that zero's sign.")
exp = _function(np.exp, "e to the power x.")
log = _function(np.log, "The natural logarithm; NaN below zero, and -inf at zero.")
erf = _function(lambda x: activations.each(math.erf, x), "2 / sqrt(pi) times the integral of exp(-t^2) from 0 to x.")
sin = _function(np.sin, "The sine of x in radians; NaN at the infinities.")
cos = _function(np.cos, "The cosine of x in radians; NaN at the infinities.")
atan = _function(np.arctan, "The angle in [-pi / 2, pi / 2] whose tangent is x.")
floor = _function(np.floor, "The largest whole number that is not above x, as a float.")
ceil = _function(np.ceil, "The smallest whole number that is not below x, as a float.")


def gelu(x: Array, approximate: str) -> Array:
    """x * (1 + erf(x / sqrt(2))) / 2.

    With `approximate="tanh"`, x * (1 + tanh(sqrt(2 / pi) * (x + 0.044715 x^3))) / 2. The two differ by up to 5e-4.
    """
    return activations.gelu(x, approximate)


def hard_sigmoid(x: Array, alpha: float, beta: float, nan: str) -> Array:
    """min(max(alpha * x + beta, 0), 1). A kernel that ignores NaN turns it into a limit.

    The defaults give relu6(x + 3) / 6, as in MobileNetV3 and torch. ONNX's default alpha is 0.2.
    """
    return activations.activate(alpha * x + beta, "clamp", (0.0, 1.0), nan)


def round(x: Array, ties: str) -> Array:
    """The nearest whole number, as a float. A half goes to the even neighbour, or with `ties="away"` away from zero."""
    return nearest_whole(x, ties)


def sign(x: Array, nan: str) -> Array:
    """-1, 0 or 1, as x is below, at or above zero. A kernel that ignores NaN turns it into 0."""
    return np.sign(x) if nan == "propagate" else np.where(np.isnan(x), 0, np.sign(x))
