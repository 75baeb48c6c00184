"""Making, reshaping, joining, cutting, repeating and padding tensors."""

from jax import Array, lax
from jax import numpy as jnp

from acl_validate.backends.jax.table import Function, traced
from acl_validate.signatures.rules.windows import PadPairs

traced("fill")(lambda shape, value, dtype: jnp.full(shape, value, dtype))
traced("range")(lambda start, stop, step, dtype: jnp.arange(start, stop, step, dtype))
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


def _joining(join: Function) -> Function:
    return lambda x0, x1, x2, x3, x4, x5, x6, x7, axis: join(
        [x for x in (x0, x1, x2, x3, x4, x5, x6, x7) if x is not None], axis
    )


traced("concat")(_joining(jnp.concatenate))
traced("stack")(_joining(jnp.stack))


@traced("pad")
def pad(x: Array, pads: PadPairs, mode: str, value: float) -> Array:
    return jnp.pad(x, pads, constant_values=value) if mode == "constant" else jnp.pad(x, pads, mode)
