"""The Fourier transform."""

import openvino.opset15 as ops
from openvino import Node

from acl_validate.backends.openvino.nodes import ints, shape_of
from acl_validate.backends.openvino.table import builder
from acl_validate.core.shapes import Shape


@builder("fft")
def fft(x: Node, axes: Shape, inverse: bool, onesided: bool) -> Node:
    *sizes, parts = shape_of(x)
    along = ints([axis % (len(sizes) + 1) for axis in axes])
    if onesided:
        return ops.rdft(ops.reshape(x, ints(sizes), False), along)
    if parts == 1:
        x = ops.pad(x, ints([0] * (len(sizes) + 1)), ints([0] * len(sizes) + [1]), "constant")
    return (ops.idft if inverse else ops.dft)(x, along)
