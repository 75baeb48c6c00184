"""Gathering, scattering and top-k."""

from jax import Array, lax
from jax import numpy as jnp

from acl_validate.backends.jax.table import traced

_METHODS = {"none": "set", "sub": "subtract", "mul": "multiply"}

traced("gather")(lambda x, indices, axis, negative_indices, indices_dtype: jnp.take(x, indices, axis))
traced("gather_nd")(lambda x, indices, negative_indices, indices_dtype: x[jnp.unstack(indices, axis=-1)])


def _reached(indices: Array, axis: int) -> tuple[slice, ...]:
    """JAX needs x and the indices alike on the other axes, so it is given only this part of x."""
    return tuple(slice(None if place == axis % indices.ndim else size) for place, size in enumerate(indices.shape))


@traced("gather_elements")
def gather_elements(x: Array, indices: Array, axis: int, negative_indices: bool, indices_dtype: str) -> Array:
    return jnp.take_along_axis(x[_reached(indices, axis)], indices, axis)


@traced("scatter")
def scatter(
    x: Array, indices: Array, updates: Array, reduction: str, negative_indices: bool, indices_dtype: str
) -> Array:
    return getattr(x.at[jnp.unstack(indices, axis=-1)], _METHODS.get(reduction, reduction))(updates)


@traced("scatter_elements")
def scatter_elements(
    x: Array, indices: Array, updates: Array, axis: int, negative_indices: bool, indices_dtype: str
) -> Array:
    part = _reached(indices, axis)
    return x.at[part].set(jnp.put_along_axis(x[part], indices, updates, axis, inplace=False))


@traced("top_k")
def top_k(x: Array, k: int, axis: int) -> tuple[Array, Array]:
    values, indices = lax.top_k(jnp.moveaxis(x, axis, -1), k)
    return jnp.moveaxis(values, -1, axis), jnp.moveaxis(indices, -1, axis).astype("int64")
