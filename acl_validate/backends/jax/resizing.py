"""Resize."""

from jax import Array, image

from acl_validate.backends.jax.adapter import traced
from acl_validate.core.shapes import Shape


@traced("resize", only={"mode": ["nearest", "linear"], "nearest": ["round_prefer_ceil"]})
def resize(x: Array, output_size: Shape, mode: str) -> Array:
    return image.resize(x, (*x.shape[:2], *output_size), mode, antialias=False)
