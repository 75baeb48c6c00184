"""Operators that move values."""

from typing import Any

import jax.numpy as jnp
from jax import lax

from acl_validate.backends.jax.adapter import traced

traced("reshape")(lambda x, shape: jnp.reshape(x, shape))
traced("flatten")(lambda x, axis, end_axis: lax.collapse(x, axis % x.ndim, end_axis % x.ndim + 1))
traced("squeeze")(lambda x, axes: jnp.squeeze(x, axes or None))
traced("unsqueeze")(lambda x, axes: jnp.expand_dims(x, axes))
traced("permute")(lambda x, perm: jnp.transpose(x, perm))
traced("split")(lambda x, sizes, axis: lax.split(x, sizes, axis % x.ndim))
traced("unstack")(lambda x, axis: jnp.unstack(x, axis=axis))
traced("slice")(lambda x, start, stop, step: x[tuple(map(slice, start, stop, step))])
traced("tile")(lambda x, repeats: jnp.tile(x, repeats))
traced("reverse")(lambda x, axes: jnp.flip(x, axes))
traced("fill")(lambda shape, value, dtype: jnp.full(shape, value, dtype))
traced("range")(lambda start, stop, step, dtype: jnp.arange(start, stop, step, dtype))
traced("gather")(lambda x, indices, axis, negative_indices: jnp.take(x, indices, axis))
traced("gather_nd")(lambda x, indices, negative_indices: x[jnp.unstack(indices, axis=-1)])


def _joining(join: Any) -> Any:
    return lambda x0, x1, x2, x3, axis: join([x for x in (x0, x1, x2, x3) if x is not None], axis)


traced("concat")(_joining(jnp.concatenate))
traced("stack")(_joining(jnp.stack))


@traced("pad")
def pad(x: Any, pads: Any, mode: str, value: float) -> Any:
    return jnp.pad(x, pads, constant_values=value) if mode == "constant" else jnp.pad(x, pads, mode)


@traced("gather_elements")
def gather_elements(x: Any, indices: Any, axis: int, negative_indices: bool) -> Any:
    reached = tuple(slice(None if position == axis % x.ndim else size) for position, size in enumerate(indices.shape))
    return jnp.take_along_axis(x[reached], indices, axis)


@traced("scatter")
def scatter(x: Any, indices: Any, updates: Any, reduction: str, negative_indices: bool) -> Any:
    method = {"none": "set", "sub": "subtract", "mul": "multiply"}.get(reduction, reduction)
    return getattr(x.at[jnp.unstack(indices, axis=-1)], method)(updates)
