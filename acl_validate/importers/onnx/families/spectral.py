"""The discrete Fourier transform."""

from acl_validate.importers.layers.layer import Layer, need
from acl_validate.importers.onnx.nodes import Node, maps


@maps("DFT")
def _dft(node: Node) -> Layer:
    x, axis = node[0], node.number("axis", 2, -2)
    attrs = {"axes": (axis,), "inverse": bool(node.get("inverse")), "onesided": bool(node.get("onesided"))}
    need(not (attrs["inverse"] and attrs["onesided"]), "fft has no inverse that gives a real signal")
    need(node.number("dft_length", 1, x.shape[axis]) == x.shape[axis], "it pads or cuts the signal first")
    return Layer("fft", {"x": x}, attrs)
