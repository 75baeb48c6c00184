"""Functions of one tensor."""

from jax import Array, lax, nn
from jax import numpy as jnp

from acl_validate.backends.jax.table import traced
from acl_validate.backends.table import unary

for _op in ("relu", "relu6", "sigmoid", "softplus", "swish", "hard_sigmoid", "hard_swish"):
    traced(_op)(unary(getattr(nn, _op)))
for _op in ("abs", "neg", "square", "sqrt", "reciprocal", "sin", "cos", "floor", "ceil", "sign"):
    traced(_op)(unary(getattr(lax, _op)))
# XLA approximates these in its own way in each type.
for _op in ("tanh", "exp", "log", "erf", "rsqrt"):
    traced(_op, ["float32", "float64"])(unary(getattr(lax, _op)))

traced("clamp")(lambda x, low, high: jnp.clip(x, low, high))
traced("leaky_relu")(lambda x, slope: nn.leaky_relu(x, slope))
traced("elu")(lambda x, alpha: nn.elu(x, alpha))
traced("gelu")(lambda x, approximate: nn.gelu(x, approximate == "tanh"))


@traced("round")
def round_(x: Array, ties: str) -> Array:
    return lax.round(x, lax.RoundingMethod.TO_NEAREST_EVEN if ties == "even" else lax.RoundingMethod.AWAY_FROM_ZERO)
