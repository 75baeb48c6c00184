"""The backend: `jax`, where weights are constants of the program, and `jax:plain`, where they are arguments."""

import itertools
from collections.abc import Mapping, Sequence
from functools import partial
from typing import TYPE_CHECKING, Any

import jax
import numpy as np

from acl_validate.backends.backend import Backend
from acl_validate.backends.current_call import constants
from acl_validate.backends.jax.table import TABLE, Function
from acl_validate.backends.standalone import Standalone, offer
from acl_validate.backends.table import Row, RowKernel, check_options, split_tensors
from acl_validate.core.dtypes import Array

if TYPE_CHECKING:
    from acl_validate.backends.excerpt import Excerpt

_calls = itertools.count(1)


def make(options: Sequence[str]) -> Backend:
    check_options("jax", options, ["plain"])
    plain = "plain" in options
    set_up()
    backend = Backend("jax", version=jax.__version__, nan="propagate")
    backend.settings = {"mode": "jit", "weights": "arguments" if plain else "constants"}
    for row in TABLE.rows():
        kernel = RowKernel(row, partial(_call, plain=plain))
        backend.kernel(row.op, constants=not plain, **row.options)(kernel)
    return backend


def set_up() -> None:
    jax.config.update("jax_platforms", "cpu")
    jax.config.update("jax_enable_x64", True)  # for float64 and int64; float32 stays float32
    jax.config.update("jax_cpu_enable_async_dispatch", False)


def _call(row: Row, arguments: Mapping[str, Any], *, plain: bool) -> tuple[Array, ...]:
    if next(_calls) % 200 == 0:
        jax.clear_caches()  # each program holds memory mappings, of which a process has a limited number
    tensors, attributes = split_tensors(arguments)
    held = [] if plain else [name for name in tensors if name in constants()]
    offer(partial(_standalone, row.function, attributes, tensors, held))
    if held:
        return run_with_constants(partial(row.function, **attributes), tensors, held)
    return as_arrays(_compiled(row.function, tuple(attributes.items()), tensors))


def run_with_constants(function: Function, tensors: Mapping[str, Array], held: Sequence[str]) -> tuple[Array, ...]:
    """The tensors named in `held` are closed over, so XLA sees their values and may fold them."""
    closed_over = {name: jax.numpy.asarray(tensors[name]) for name in held}
    passed = {name: values for name, values in tensors.items() if name not in held}
    return as_arrays(jax.jit(partial(function, **closed_over))(**passed))


def as_arrays(found: Any) -> tuple[Array, ...]:
    return tuple(map(np.asarray, found if isinstance(found, tuple | list) else [found]))


def _apply(function: Function, attributes: tuple[tuple[str, Any], ...], tensors: dict[str, jax.Array]) -> Any:
    return function(**dict(attributes), **tensors)


# One jit for all kernels, so that cases which differ only in their data share a program.
_compiled = jax.jit(_apply, static_argnums=(0, 1))


def _standalone(
    function: Function, attributes: Mapping[str, Any], tensors: Mapping[str, Array], held: list[str], excerpt: "Excerpt"
) -> Standalone:
    operator = excerpt.expression(partial(function, **attributes))
    call = f"{excerpt.expression(run_with_constants)}({operator}, inputs, {held})"
    return Standalone(f"{excerpt.expression(set_up)}()\nreturn {call}", tensors)
