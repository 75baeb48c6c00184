"""Operators that work element by element."""

from collections.abc import Callable
from typing import Any

import jax
import jax.numpy as jnp
from jax import lax, nn

from acl_validate.backends.jax.adapter import traced

_ONE: dict[str, Callable[..., Any]] = {
    **{op: getattr(nn, op) for op in ("relu", "relu6", "sigmoid", "softplus", "hard_sigmoid", "hard_swish")},
    **{op: getattr(lax, op) for op in ("tanh", "abs", "neg", "square", "sqrt", "rsqrt", "reciprocal", "exp", "log")},
    **{op: getattr(lax, op) for op in ("erf", "sin", "cos", "floor", "ceil", "sign")},
    "swish": nn.silu,
}
_TWO: dict[str, Callable[..., Any]] = {
    **{op: getattr(jnp, op) for op in ("equal", "not_equal", "less", "less_equal", "greater", "greater_equal")},
    **{op: getattr(jnp, op) for op in ("add", "maximum", "minimum", "pow")},
    "sub": jnp.subtract,
    "mul": jnp.multiply,
    "div": jnp.divide,
}


def _unary(function: Callable[..., Any]) -> Callable[..., Any]:
    return lambda x: function(x)


def _binary(function: Callable[..., Any]) -> Callable[..., Any]:
    return lambda x, y: function(x, y)


for _op, _function in _ONE.items():
    traced(_op)(_unary(_function))
for _op, _function in _TWO.items():
    traced(_op)(_binary(_function))
for _kind, _dtype in (("logical", "bool"), ("bitwise", "int32")):
    traced(f"{_kind}_not", _dtype)(_unary(getattr(jnp, f"{_kind}_not")))
    for _op in ("and", "or", "xor"):
        traced(f"{_kind}_{_op}", _dtype)(_binary(getattr(jnp, f"{_kind}_{_op}")))

traced("clamp")(lambda x, low, high: jnp.clip(x, low, high))
traced("leaky_relu")(lambda x, slope: nn.leaky_relu(x, slope))
traced("elu")(lambda x, alpha: nn.elu(x, alpha))
traced("gelu")(lambda x, approximate: nn.gelu(x, approximate == "tanh"))
traced("select")(lambda x, y, condition: jnp.where(condition, x, y))
traced("cast")(lambda x, to: x.astype(to))


@traced("round")
def round_(x: jax.Array, ties: str) -> Any:
    return lax.round(x, lax.RoundingMethod.TO_NEAREST_EVEN if ties == "even" else lax.RoundingMethod.AWAY_FROM_ZERO)
