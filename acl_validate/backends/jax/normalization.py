"""Standardisation and softmax."""

from jax import Array, nn
from jax import numpy as jnp

from acl_validate.backends.jax.table import traced
from acl_validate.core.shapes import Shape

traced("softmax")(lambda x, axis: nn.softmax(x, axis))
traced("softmax", ["bfloat16"])(lambda x, axis: nn.softmax(x, axis))
traced("log_softmax")(lambda x, axis: nn.log_softmax(x, axis))


@traced("mean_stddev_norm")
def mean_stddev_norm(x: Array, axes: Shape, epsilon: float) -> Array:
    """JAX documents that its default variance cancels, so it is given the one that takes two passes."""
    return nn.standardize(x, axes, variance=jnp.var(x, axes, keepdims=True), epsilon=epsilon)
