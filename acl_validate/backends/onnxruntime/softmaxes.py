"""Softmax."""

from acl_validate.backends.onnxruntime.adapter import DOUBLE, Graph, backend, encoding, run
from acl_validate.core.dtypes import Array


@backend.kernel("softmax", dtypes=DOUBLE)
def softmax(x: Array, axis: int) -> Array:
    return run("Softmax", x, axis=axis)


@backend.kernel("log_softmax", dtypes=DOUBLE)
def log_softmax(x: Array, axis: int) -> Array:
    return run("LogSoftmax", x, axis=axis)


@backend.kernel("softmax", name="QLinearSoftmax", dtypes=["qasymm8", "qasymm8_signed"])
def quantized_softmax(
    x: Array, axis: int, x_scale: float, x_zero_point: int, out_scale: float, out_zero_point: int
) -> Array:
    graph = Graph()
    given, wanted = encoding(x, x_scale, x_zero_point), encoding(x, out_scale, out_zero_point)
    # The node has an attribute called opset, which picks the meaning of axis.
    return graph.run(graph.node("QLinearSoftmax", x, *given, *wanted, domain="com.microsoft", axis=axis, opset=13))
