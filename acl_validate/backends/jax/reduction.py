"""Reductions."""

from jax import Array, lax
from jax import numpy as jnp

from acl_validate.backends.jax.table import Function, traced


def _over_axes(function: Function) -> Function:
    return lambda x, axes, keepdims: function(x, axes, keepdims=keepdims)


def _position(function: Function) -> Function:
    def position(x: Array, axis: int, keepdims: bool, index_dtype: str) -> Array:
        found = function(x, axis % x.ndim, index_dtype)
        return jnp.expand_dims(found, axis) if keepdims else found

    return position


traced("reduce_sum", ["float32", "bfloat16", "int32"])(
    lambda x, axes, keepdims: jnp.sum(x, axes, keepdims=keepdims, promote_integers=False)
)
traced("reduce_mean", ["float32", "float16"])(_over_axes(jnp.mean))
traced("reduce_max", ["float32", "int32"])(_over_axes(jnp.max))
traced("reduce_min")(_over_axes(jnp.min))
traced("reduce_prod")(_over_axes(jnp.prod))
traced("argmax")(_position(lax.argmax))
traced("argmin")(_position(lax.argmin))
