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


@maps("STFT")
def _stft(node: Node) -> Layer:
    x, window = node[0], node.optional(2)
    x = x.reshaped(*x.shape, 1) if x.rank == 2 else x  # as torch exports a real signal
    length = node.number("frame_length", 3, window.shape[0] if window else x.shape[1])
    attrs = {"frame_length": length, "frame_step": node.number("frame_step", 1), "onesided": bool(node.get("onesided"))}
    return Layer("stft", {"x": x, "window": window}, attrs)
