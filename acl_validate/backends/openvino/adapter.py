"""The backend, and compiling a model of a few nodes for a case.

A compilation costs far more than a call. So an operator is declared in float32, and in another type only where the
plug-in has other code for it.
"""

import functools
from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np
import openvino
import openvino.opset15 as ops

from acl_validate.backends.backend import Backend
from acl_validate.backends.current_call import thread_count
from acl_validate.core.dtypes import Array
from acl_validate.core.shapes import Shape

Builder = Callable[..., Any]
Parameters = tuple[tuple[str, Shape, np.dtype[Any]], ...]

backend = Backend("openvino", version=openvino.__version__.partition("-")[0])

# The specification gives NaN no place in the order of a maximum or minimum, and says of TopK that it is left to the
# implementation. In the kernels that declare this, the result depends on where the NaN lies.
UNORDERED_NAN: dict[str, Any] = {"nan": "unchecked"}

_core = openvino.Core()
# Left to itself, the plug-in computes in bfloat16 on processors that have it.
_CONFIG = {"INFERENCE_PRECISION_HINT": "f32", "NUM_STREAMS": 1, "ENABLE_CPU_PINNING": False}


def graph(
    op: str,
    dtypes: Sequence[str] = ("float32",),
    *,
    constants: Sequence[str] = (),
    dynamic: bool = False,
    **options: Any,
) -> Callable[[Builder], Builder]:
    """Register a function that builds nodes. Its tensors are the model's parameters.

    The tensors named in `constants` are stored in the model instead, as a trained layer's are: only then does the
    plug-in repack and fuse them. With `dynamic` the parameters have a rank but no sizes, so that one compiled model
    serves many cases.
    """

    def register(function: Builder) -> Builder:
        @functools.wraps(function)
        def kernel(**arguments: Any) -> tuple[Array, ...]:
            arrays = {name: value for name, value in arguments.items() if isinstance(value, np.ndarray)}
            attributes = tuple(item for item in arguments.items() if item[0] not in arrays)
            stored = {name: ops.constant(arrays.pop(name)) for name in constants if name in arrays}
            parameters = tuple((name, (-1,) * x.ndim if dynamic else x.shape, x.dtype) for name, x in arrays.items())
            if stored:
                model = _compile(function, parameters, dict(attributes) | stored)
            else:
                model = _shared(function, parameters, attributes, thread_count())
            return tuple(model.create_infer_request().infer(list(arrays.values())).to_tuple())

        backend.kernel(op, dtypes=dtypes, **options)(kernel)
        return function

    return register


@functools.lru_cache(maxsize=128)
def _shared(function: Builder, parameters: Parameters, attributes: tuple[tuple[str, Any], ...], threads: int) -> Any:
    """`threads` is here to be part of the cache's key."""
    return _compile(function, parameters, dict(attributes))


def _compile(function: Builder, parameters: Parameters, arguments: Mapping[str, Any]) -> Any:
    inputs = {name: ops.parameter(list(shape), dtype) for name, shape, dtype in parameters}
    found = function(**inputs, **arguments)
    outputs = found if isinstance(found, list) else found.outputs()
    config = _CONFIG | {"INFERENCE_NUM_THREADS": thread_count()}
    return _core.compile_model(openvino.Model(list(map(ops.result, outputs)), list(inputs.values())), "CPU", config)


def unary(function: Builder) -> Builder:
    """The function, with just the parameter that the operator has."""
    return lambda x: function(x)


def binary(function: Builder) -> Builder:
    """The function, with just the two parameters that the operator has."""
    return lambda x, y: function(x, y)
