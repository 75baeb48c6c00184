"""The backend, and compiling a kernel for a case.

Every new shape is a compilation, which costs far more than the call. So an operator is declared in float32, and in
another type only where XLA or JAX takes another path for it.
"""

import functools
import itertools
from collections.abc import Callable, Sequence
from typing import Any

import jax
import numpy as np

from acl_validate.backends.backend import Backend

Function = Callable[..., Any]

jax.config.update("jax_platforms", "cpu")
jax.config.update("jax_enable_x64", True)  # for float64 and int64; float32 stays float32
jax.config.update("jax_cpu_enable_async_dispatch", False)

backend = Backend("jax", version=jax.__version__, nan="propagate")

_calls = itertools.count(1)


def _apply(function: Function, attributes: tuple[tuple[str, Any], ...], tensors: dict[str, jax.Array]) -> Any:
    return function(**dict(attributes), **tensors)


# One jit for all kernels, so that cases which differ only in their data share a program.
_compiled = jax.jit(_apply, static_argnums=(0, 1))


def traced(op: str, dtypes: Sequence[str] = ("float32",), **options: Any) -> Callable[[Function], Function]:
    """Register a function of JAX arrays. Its tensors are traced and its attributes are static."""

    def register(function: Function) -> Function:
        @functools.wraps(function)
        def kernel(**arguments: Any) -> Any:
            if next(_calls) % 200 == 0:
                jax.clear_caches()  # each program holds memory mappings, of which a process has a limited number
            tensors = {name: value for name, value in arguments.items() if isinstance(value, np.ndarray)}
            attributes = tuple(item for item in arguments.items() if item[0] not in tensors)
            found = _compiled(function, attributes, tensors)
            return tuple(map(np.asarray, found)) if isinstance(found, tuple | list) else np.asarray(found)

        backend.kernel(op, dtypes=dtypes, **options)(kernel)
        return function

    return register


def unary(function: Function) -> Function:
    """The function, with just the parameter that the operator has."""
    return lambda x: function(x)


def binary(function: Function) -> Function:
    """The function, with just the two parameters that the operator has."""
    return lambda x, y: function(x, y)
