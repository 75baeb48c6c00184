"""Softmax."""

import numpy as np

from acl_validate.backends.onnxruntime.adapter import Graph, backend, run
from acl_validate.core.dtypes import Array

_FLOATS = ("float32", "float16", "float64")


@backend.kernel("softmax", dtypes=_FLOATS)
def softmax(x: Array, axis: int) -> Array:
    return run("Softmax", x, axis=axis)


@backend.kernel("log_softmax", dtypes=_FLOATS)
def log_softmax(x: Array, axis: int) -> Array:
    return run("LogSoftmax", x, axis=axis)


@backend.kernel("softmax", name="QLinearSoftmax", dtypes=["qasymm8", "qasymm8_signed"])
def quantized_softmax(
    x: Array, axis: int, x_scale: float, x_zero_point: int, out_scale: float, out_zero_point: int
) -> Array:
    graph = Graph()
    given = (np.asarray(x_scale, np.float32), np.asarray(x_zero_point, x.dtype))
    wanted = (np.asarray(out_scale, np.float32), np.asarray(out_zero_point, x.dtype))
    # The node has an attribute called opset, which picks the meaning of axis.
    return graph.run(graph.node("QLinearSoftmax", x, *given, *wanted, domain="com.microsoft", axis=axis, opset=13))
