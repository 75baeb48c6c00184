"""The backend, and compiling a kernel for one case.

Every new shape is a compilation, so each operator is declared in one type only: float32 where it has floats.
"""

import functools
import itertools
from collections.abc import Callable
from typing import Any

import jax
import numpy as np

from acl_validate.backends.backend import Backend

jax.config.update("jax_platforms", "cpu")
jax.config.update("jax_enable_x64", True)  # for int64 indices; float32 stays float32
jax.config.update("jax_cpu_enable_async_dispatch", False)

backend = Backend("jax", version=jax.__version__)

_calls = itertools.count(1)


def traced(op: str, dtype: str = "float32", **options: Any) -> Callable[[Callable[..., Any]], Callable[..., Any]]:
    """Register a function of JAX arrays. Its tensors are traced and its attributes are static."""

    def register(function: Callable[..., Any]) -> Callable[..., Any]:
        @functools.wraps(function)
        def kernel(**arguments: Any) -> Any:
            if next(_calls) % 200 == 0:
                jax.clear_caches()  # no program is used twice, and each holds memory mappings
            arrays = {name: value for name, value in arguments.items() if isinstance(value, np.ndarray)}
            found = jax.jit(lambda tensors: function(**arguments | tensors))(arrays)
            if isinstance(found, tuple | list):
                return tuple(map(np.asarray, found))
            return np.asarray(found)

        backend.kernel(op, dtypes=[dtype], **options)(kernel)
        return function

    return register
