"""Functions of one tensor."""

from collections.abc import Callable
from typing import Any

import paddle
from paddle.nn import functional

from acl_validate.backends.paddle.table import BOTH, Tensor, kernel


def _register(op: str, native: str, function: Callable[[Tensor], Tensor], **declared: Any) -> None:
    @kernel(op, native, **declared)
    def unary(x: Tensor) -> Any:
        return function(x)


for _op in "abs square rsqrt reciprocal log erf sin cos floor ceil round sign".split():  # noqa: SIM905
    _register(_op, _op, getattr(paddle, _op))
for _op in ("relu", "relu6", "sigmoid"):
    _register(_op, _op, getattr(functional, _op), paths=BOTH)
for _op in ("exp", "tanh"):
    _register(_op, _op, getattr(paddle, _op), paths=BOTH)
# Above the threshold it returns x. The default of 20 is too low for float64, where e^-x counts up to about 36.
_register("softplus", "softplus", lambda x: functional.softplus(x, threshold=40 if x.dtype == paddle.float64 else 20))
_register("sqrt", "sqrt", paddle.sqrt, dtypes=["float64"])
# Paddle calls Eigen's fast psqrt, which refines an estimate of 1/sqrt(x) by one Newton step. Its comment, in
# Eigen/src/Core/arch/AVX/MathFunctions.h, puts the cost at up to two bits of precision: 4 ULPs.
_register("sqrt", "sqrt", paddle.sqrt, dtypes=["float32"], ulps=4)
_register("swish", "silu", functional.silu, name="silu")
_register("swish", "swish", functional.swish, paths=BOTH)
_register("hard_swish", "hard_swish", functional.hardswish, paths=BOTH)
_register("neg", "scale", paddle.neg)


@kernel("clamp", "clip", paths=BOTH)
def clamp(x: Tensor, low: float, high: float) -> Any:
    if x.is_floating_point():
        return paddle.clip(x, low, high)
    return paddle.clip(x, *(None if abs(limit) == float("inf") else int(limit) for limit in (low, high)))


@kernel("leaky_relu", paths=BOTH)
def leaky_relu(x: Tensor, slope: float) -> Any:
    return functional.leaky_relu(x, slope)


@kernel("elu", single=["alpha"], paths=BOTH)
def elu(x: Tensor, alpha: float) -> Any:
    return functional.elu(x, alpha)


@kernel("hard_sigmoid", single=["alpha", "beta"])
def hard_sigmoid(x: Tensor, alpha: float, beta: float) -> Any:
    return functional.hardsigmoid(x, alpha, beta)


@kernel("scaled_tanh", "stanh", single=["a", "b"])
def scaled_tanh(x: Tensor, a: float, b: float) -> Any:
    return paddle.stanh(x, scale_a=b, scale_b=a)


@kernel("gelu", paths=BOTH)
def gelu(x: Tensor, approximate: str) -> Any:
    return functional.gelu(x, approximate == "tanh")


@kernel("linear", "scale")
def linear(x: Tensor, a: float, b: float) -> Any:
    return paddle.scale(x, a, b)
