"""Arithmetic, comparisons and logic on operands that broadcast."""

from jax import Array, lax, nn
from jax import numpy as jnp

from acl_validate.backends.jax.table import traced
from acl_validate.backends.table import binary, unary

for _op in ("add", "maximum", "minimum", "pow", "equal", "not_equal", "less", "less_equal", "greater", "greater_equal"):
    traced(_op)(binary(getattr(jnp, _op)))
traced("sub")(binary(jnp.subtract))
traced("mul", ["float32", "int32"])(binary(jnp.multiply))
traced("div")(binary(jnp.divide))
traced("prelu")(lambda x, slope: nn.leaky_relu(x, slope))
traced("select")(lambda x, y, condition: jnp.where(condition, x, y))

for _kind, _dtype in (("logical", "bool"), ("bitwise", "int32")):
    traced(f"{_kind}_not", [_dtype])(unary(getattr(jnp, f"{_kind}_not")))
    for _op in ("and", "or", "xor"):
        traced(f"{_kind}_{_op}", [_dtype])(binary(getattr(jnp, f"{_kind}_{_op}")))


@traced("div", ["int32"])
def integer_div(x: Array, y: Array, division: str) -> Array:
    return jnp.floor_divide(x, y) if division == "floor" else lax.div(*jnp.broadcast_arrays(x, y))
