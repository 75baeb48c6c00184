"""The Fourier transform."""

from jax import Array, lax
from jax import numpy as jnp

from acl_validate.backends.jax.table import traced
from acl_validate.core.shapes import Shape


@traced("fft")
def fft(x: Array, axes: Shape, inverse: bool, onesided: bool) -> Array:
    values = x[..., 0] if x.shape[-1] == 1 else lax.complex(x[..., 0], x[..., 1])
    transform = jnp.fft.ifftn if inverse else jnp.fft.rfftn if onesided else jnp.fft.fftn
    result = transform(values, axes=[axis % x.ndim for axis in axes])
    return jnp.stack((result.real, result.imag), -1)
