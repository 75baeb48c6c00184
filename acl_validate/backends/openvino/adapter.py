"""The backend, and compiling a model of a few nodes for a case.

A compilation costs far more than a call. So each operator is declared in one type only, float32 where it has floats,
and those with few attributes are compiled for dynamic shapes.
"""

import functools
from collections.abc import Callable
from typing import Any

import numpy as np
import openvino
import openvino.opset15 as ops

from acl_validate.backends.backend import Backend

Builder = Callable[..., Any]

backend = Backend("openvino", version=openvino.__version__.partition("-")[0])

_core = openvino.Core()
# Left to itself, the plug-in computes in bfloat16 on processors that have it.
_CONFIG = {"INFERENCE_PRECISION_HINT": "f32", "INFERENCE_NUM_THREADS": 1, "NUM_STREAMS": 1, "ENABLE_CPU_PINNING": False}


def ints(values: Any) -> Any:
    return ops.constant(np.array(values, np.int64))


def real(values: Any) -> Any:
    return ops.constant(np.array(values, np.float32))


def shape_of(node: Any) -> tuple[int, ...]:
    return tuple(node.get_output_shape(0))


def rank_of(node: Any) -> int:
    return len(node.get_output_partial_shape(0))


def ends(pads: Any) -> tuple[list[int], list[int]]:
    return [before for before, _ in pads], [after for _, after in pads]


def graph(op: str, dtype: str = "float32", *, dynamic: bool = False, **options: Any) -> Callable[[Builder], Builder]:
    """Register a function that builds nodes. Its tensors are the model's parameters.

    With `dynamic`, the parameters have a rank but no sizes, so that one compiled model serves many cases.
    """

    def register(function: Builder) -> Builder:
        @functools.wraps(function)
        def kernel(**arguments: Any) -> Any:
            arrays = {name: value for name, value in arguments.items() if isinstance(value, np.ndarray)}
            tensors = tuple((name, (-1,) * x.ndim if dynamic else x.shape, x.dtype) for name, x in arrays.items())
            attributes = tuple(item for item in arguments.items() if item[0] not in arrays)
            request = _compiled(function, tensors, attributes).create_infer_request()
            return request.infer(list(arrays.values())).to_tuple()

        backend.kernel(op, dtypes=[dtype], **options)(kernel)
        return function

    return register


@functools.lru_cache(maxsize=128)
def _compiled(function: Builder, tensors: tuple[Any, ...], attributes: tuple[Any, ...]) -> Any:
    parameters = {name: ops.parameter(list(shape), dtype) for name, shape, dtype in tensors}
    found = function(**parameters, **dict(attributes))
    outputs = found if isinstance(found, list) else found.outputs()
    model = openvino.Model(list(map(ops.result, outputs)), list(parameters.values()))
    return _core.compile_model(model, "CPU", _CONFIG)
