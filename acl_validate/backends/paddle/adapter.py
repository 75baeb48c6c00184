"""The backend: `paddle` runs eagerly and through Paddle Inference, and `paddle:plain` only eagerly."""

from collections.abc import Callable, Mapping, Sequence
from functools import partial
from typing import TYPE_CHECKING, Any

import ml_dtypes
import numpy as np
import paddle

from acl_validate.backends.backend import Backend
from acl_validate.backends.current_call import constants
from acl_validate.backends.paddle.predictor import Predictors, uses_onednn
from acl_validate.backends.paddle.table import TABLE, Tensor
from acl_validate.backends.standalone import Standalone, offer
from acl_validate.backends.table import Row, RowKernel, check_options, split_tensors
from acl_validate.core.dtypes import Array
from acl_validate.core.errors import Unsupported

if TYPE_CHECKING:
    from acl_validate.backends.excerpt import Excerpt

# NumPy has none of these, so they cross as integers of the same width.
_CARRIERS = {"bfloat16": "int16", "float8_e4m3fn": "int8", "float8_e5m2": "int8"}


def make(options: Sequence[str]) -> Backend:
    check_options("paddle", options, ["plain"])
    paddle.set_device("cpu")
    paddle.set_grad_enabled(False)
    paddle.base.core.set_num_threads(1)
    paddle.disable_signal_handler()  # it would print a page of C++ frames for each crash

    backend = Backend("paddle", version=paddle.__version__)
    backend.settings = {"mode": "eager"}
    for row in TABLE.rows():
        if row.options["dtypes"] and "eager" in row.traits["paths"]:
            backend.kernel(row.op, **row.options)(RowKernel(row, _call_eagerly))
    if "plain" not in options:
        _add_inference(backend)
    return backend


def _add_inference(backend: Backend) -> None:
    """Models for Paddle Inference are channel-first and in float32, unless their owner converts them."""
    backend.settings = {"mode": "eager and inference", "oneDNN": "in inference" if uses_onednn() else "off"}
    predictors = Predictors()

    def call(row: Row, arguments: Mapping[str, Any]) -> tuple[Array, ...]:
        return predictors.run(row.function, *split_tensors(arguments), constants())

    for row in TABLE.rows():
        if "inference" in row.traits["paths"]:
            own = {"name": f"{row.options.get('name', row.op)}_inference", "dtypes": ["float32"], "layouts": ["NCHW"]}
            backend.kernel(row.op, constants=True, **{**row.options, **own})(RowKernel(row, call))


def _call_eagerly(row: Row, arguments: Mapping[str, Any]) -> tuple[Array, ...]:
    arrays, attributes = split_tensors(arguments)
    if any(array.dtype == np.float64 for array in arrays.values()):
        for name in row.traits["single"]:
            if float(np.float32(attributes[name])) != attributes[name]:
                raise Unsupported(f"Paddle holds {name} in float32")
    function = partial(row.function, **attributes)
    offer(partial(_standalone, function, arrays))
    return run_eagerly(function, arrays)


def _standalone(function: Callable[..., Any], arrays: Mapping[str, Array], excerpt: "Excerpt") -> Standalone:
    return Standalone(f"return {excerpt.expression(run_eagerly)}({excerpt.expression(function)}, inputs)", arrays)


def run_eagerly(function: Callable[..., Any], arrays: Mapping[str, Array]) -> tuple[Array, ...]:
    result = function(**{name: to_tensor(array) for name, array in arrays.items()})
    return tuple(map(to_array, result if isinstance(result, list | tuple) else [result]))


def to_tensor(array: Array) -> Tensor:
    if array.dtype.name in _CARRIERS:
        return to_tensor(array.view(_CARRIERS[array.dtype.name])).view(array.dtype.name)
    return paddle.Tensor(value=array, place=paddle.CPUPlace(), zero_copy=False)


def to_array(tensor: Tensor) -> Array:
    values = np.asarray(tensor.numpy())
    name = tensor.dtype.name.lower()
    return values.view(getattr(ml_dtypes, name)) if name in _CARRIERS else values
