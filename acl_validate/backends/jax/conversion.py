"""cast. JAX has no quantize or dequantize."""

from acl_validate.backends.jax.table import traced

traced("cast", ["float32", "int32", "float8_e4m3fn"])(lambda x, to: x.astype(to))
