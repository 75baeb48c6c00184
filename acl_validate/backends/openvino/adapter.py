"""The backend, and compiling a model of a few nodes for one case.

Every case is a compilation, so each operator is declared in one type only: float32 where it has floats.
"""

import functools
from collections.abc import Callable
from typing import Any

import numpy as np
import openvino
import openvino.opset15 as ops

from acl_validate.backends.backend import Backend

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


def ends(pads: Any) -> tuple[list[int], list[int]]:
    return [before for before, _ in pads], [after for _, after in pads]


def graph(op: str, dtype: str = "float32", **options: Any) -> Callable[[Callable[..., Any]], Callable[..., Any]]:
    """Register a function that builds nodes. Its tensors are the model's parameters."""

    def register(function: Callable[..., Any]) -> Callable[..., Any]:
        @functools.wraps(function)
        def kernel(**arguments: Any) -> Any:
            arrays = {name: value for name, value in arguments.items() if isinstance(value, np.ndarray)}
            parameters = {name: ops.parameter(array.shape, array.dtype) for name, array in arrays.items()}
            found = function(**arguments | parameters)
            outputs = found if isinstance(found, list) else found.outputs()
            model = openvino.Model(list(map(ops.result, outputs)), list(parameters.values()))
            request = _core.compile_model(model, "CPU", _CONFIG).create_infer_request()
            return request.infer(list(arrays.values())).to_tuple()

        backend.kernel(op, dtypes=[dtype], **options)(kernel)
        return function

    return register
