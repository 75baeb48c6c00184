"""The backend, and registering kernels that take and return Paddle's tensors in place of arrays."""

import functools
import re
import warnings
from collections.abc import Callable, Sequence
from typing import Any, TypeAlias

import ml_dtypes
import numpy as np

from acl_validate.backends.backend import Backend
from acl_validate.core.dtypes import Array
from acl_validate.core.errors import Unsupported
from acl_validate.signatures.registry import find_signature

with warnings.catch_warnings():
    warnings.filterwarnings("ignore", "No ccache found")
    import paddle

Tensor: TypeAlias = Any

backend = Backend("paddle", version=paddle.__version__)

paddle.set_device("cpu")
paddle.set_grad_enabled(False)
paddle.base.core.set_num_threads(1)
paddle.disable_signal_handler()  # it would print a page of C++ frames for each crash

_REGISTRY = paddle.base.core._get_all_register_op_kernels("phi")
_PLAIN_CPU = re.compile(r"data_type\[(?:.*::)?(\w+?)(?:_t)?\].*place\[Place\(cpu\)\].*library_type\[PLAIN\]")
_C_NAMES = {"float": "float32", "double": "float64", "int": "int32"}
# A few kernels take these, but to the Python interface "uint16" means bfloat16, and the others do not exist.
_HIDDEN = {"uint16", "uint32", "uint64"}
# NumPy has none of these, so they cross as integers of the same width.
_CARRIERS = {"bfloat16": "int16", "float8_e4m3fn": "int8", "float8_e5m2": "int8"}


def registered(name: str) -> set[str]:
    """The dtypes that this build has a CPU kernel of that name for."""
    found = filter(None, map(_PLAIN_CPU.search, _REGISTRY.get(name, ())))
    return {_C_NAMES.get(match[1], match[1]) for match in found} - _HIDDEN


def kernel(
    op: str, native: str | None = None, *, single: Sequence[str] = (), **declared: Any
) -> Callable[[Callable[..., Any]], Callable[..., Any]]:
    """Like `backend.kernel`, for a function of tensors.

    Its dtypes are those of the kernel that Paddle registers as `native` (by default `op`); `dtypes` narrows them.
    `single` names the attributes that Paddle holds in float32, so that a float64 case can have only such values.
    """
    wanted = declared.pop("dtypes", find_signature(op).dtypes)
    dtypes = [dtype for dtype in wanted if dtype in registered(native or op)]

    def register(function: Callable[..., Any]) -> Callable[..., Any]:
        @functools.wraps(function)
        def call(**given: Any) -> Array | tuple[Array, ...]:
            if any(getattr(value, "dtype", None) == np.float64 for value in given.values()):
                for name in single:
                    if float(np.float32(given[name])) != given[name]:
                        raise Unsupported(f"Paddle holds {name} in float32")
            result = function(**{name: _tensor(v) if isinstance(v, np.ndarray) else v for name, v in given.items()})
            return tuple(map(_array, result)) if isinstance(result, list | tuple) else _array(result)

        if dtypes:
            backend.kernel(op, dtypes=dtypes, **declared)(call)
        return function

    return register


def data_format(layout: str, rank: int) -> str:
    spatial = {3: "L", 4: "HW", 5: "DHW"}[rank]
    return f"N{spatial}C" if layout == "NHWC" else f"NC{spatial}"


def flat(pads: tuple[tuple[int, int], ...]) -> list[int]:
    return [amount for pair in pads for amount in pair]


def _tensor(array: Array) -> Tensor:
    if array.dtype.name in _CARRIERS:
        return _tensor(array.view(_CARRIERS[array.dtype.name])).view(array.dtype.name)
    return paddle.Tensor(value=array, place=paddle.CPUPlace(), zero_copy=False)


def _array(tensor: Tensor) -> Array:
    values = np.asarray(tensor.numpy())
    name = tensor.dtype.name.lower()
    return values.view(getattr(ml_dtypes, name)) if name in _CARRIERS else values
