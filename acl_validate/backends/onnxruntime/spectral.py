"""The Fourier transform, as one DFT node for each axis."""

import numpy as np

from acl_validate.backends.onnxruntime.adapter import Graph, backend
from acl_validate.core.dtypes import Array
from acl_validate.core.shapes import Shape


@backend.kernel("fft", dtypes=["float32", "float64"])
def fft(x: Array, axes: Shape, inverse: bool, onesided: bool) -> Array:
    graph = Graph()
    # The one-sided axis goes first, while the values are still real.
    y = graph.node("DFT", x, None, np.asarray(axes[-1]), inverse=int(inverse), onesided=int(onesided))
    for axis in axes[:-1]:
        y = graph.node("DFT", y, None, np.asarray(axis), inverse=int(inverse))
    return graph.run(y)
