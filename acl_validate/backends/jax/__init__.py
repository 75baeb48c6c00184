"""JAX on the CPU, through jax.jit."""

TARGET = "cpu"
REQUIRES = ("jax",)
