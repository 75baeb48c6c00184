"""Matrix products."""

from jax import Array, lax
from jax import numpy as jnp

from acl_validate.backends.jax.table import traced


@traced("matmul", ["float32", "float16", "bfloat16", "float64"])
# XLA works out float8 in float16 (FloatNormalization in xla/service/cpu/cpu_compiler.cc), so the sum is rounded twice.
# float16 has 7 more bits, so the first rounding moves it by at most 2^-8 of a float8 ULP.
@traced("matmul", ["float8_e4m3fn"], ulps=2**-8)
def matmul(a: Array, b: Array, out_dtype: str) -> Array:
    return jnp.matmul(a, b, preferred_element_type=None if out_dtype == "same" else out_dtype)


@traced("gemm")
def gemm(a: Array, b: Array, transpose_a: bool, transpose_b: bool) -> Array:
    contracted = [0 if transpose_a else 1], [1 if transpose_b else 0]
    return lax.dot_general(a, b, (contracted, ([], [])))


@traced("integer_gemm", ["uint8", "int8"])
def integer_gemm(a: Array, b: Array, b_dtype: str) -> Array:
    return jnp.matmul(a, b, preferred_element_type="int32")
