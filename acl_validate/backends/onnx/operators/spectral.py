"""The Fourier transform, as one DFT node for each axis."""

from acl_validate.backends.onnx.graph import Graph, Value
from acl_validate.backends.onnx.operators import STANDARD
from acl_validate.core.shapes import Shape


@STANDARD.builder("fft", node="DFT")
def fft(graph: Graph, x: Value, axes: Shape, inverse: bool, onesided: bool) -> Value:
    if graph.opset < 20:  # runtimes differ on whether the older node's negative axes count the last one
        axes = tuple(axis % x.ndim for axis in axes)
    # The one-sided axis goes first, while the values are still real.
    y = graph.node("DFT", x, axis=axes[-1], inverse=int(inverse), onesided=int(onesided))
    for axis in axes[:-1]:
        y = graph.node("DFT", y, axis=axis, inverse=int(inverse))
    return y
