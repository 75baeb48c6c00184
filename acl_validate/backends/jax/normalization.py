"""Standardisation and softmax."""

from jax import nn

from acl_validate.backends.jax.adapter import traced

traced("mean_stddev_norm")(lambda x, axes, epsilon: nn.standardize(x, axes, epsilon=epsilon, algorithm="stable"))
traced("softmax")(lambda x, axis: nn.softmax(x, axis))
# nn.softmax subtracts, exponentiates and divides in the type of x.
traced("softmax", ["bfloat16"], accumulate="bfloat16")(lambda x, axis: nn.softmax(x, axis))
traced("log_softmax")(lambda x, axis: nn.log_softmax(x, axis))
