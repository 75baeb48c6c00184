"""Our attributes in the forms that ONNX's nodes take."""

from typing import Any

import numpy as np

from acl_validate.backends.onnx.graph import Value
from acl_validate.core.dtypes import Array
from acl_validate.core.errors import Unsupported
from acl_validate.core.shapes import Shape
from acl_validate.signatures.rules.windows import PadPairs

# A node's real attributes are float32, so many nodes cannot mean in float64 what a case says.
NARROW_FLOATS = ("float32", "float16", "bfloat16")
CODES8 = ("qasymm8", "qasymm8_signed", "qsymm8")
SIGNED_WEIGHTS = ("same", "qsymm8_per_channel", "qsymm8", "qasymm8_signed")

# ONNX gives NaN no place in the order of a maximum, and in ONNX Runtime the result depends on where it lies.
UNORDERED_NAN = "unchecked"


def flat_pads(pads: PadPairs) -> list[int]:
    """All the pads before, then all those after."""
    return [pair[end] for end in (0, 1) for pair in pads]


def encoding(codes: Value, scale: Any, zero_point: int) -> tuple[Array, Array]:
    """A scale and zero point as the QLinear operators take them, with a zero point for each scale."""
    return np.asarray(scale, np.float32), np.full(np.shape(scale), zero_point, codes.dtype)


def require_float32(x: Value, **attributes: float) -> None:
    """Refuse a float64 case with an attribute that ONNX would round."""
    for name, value in attributes.items():
        if x.dtype == np.float64 and float(np.float32(value)) != value:
            raise Unsupported(f"ONNX holds {name} in float32")


def convolution_window(stride: Shape, pads: PadPairs, dilation: Shape, groups: int, auto_pad: str) -> dict[str, Any]:
    window = {"strides": stride, "dilations": dilation, "group": groups}
    # ONNX Runtime refuses the "same" modes together with a dilation, so models spell out the amounts there.
    if auto_pad != "none" and max(dilation) == 1:
        return window | {"auto_pad": auto_pad.upper()}
    return window | {"pads": flat_pads(pads)}


def pooling_window(
    kernel: Shape, stride: Shape, pads: PadPairs, dilation: Shape, rounding: str, auto_pad: str
) -> dict[str, Any]:
    dilations = dilation if max(dilation) > 1 else None
    window = {"kernel_shape": kernel, "strides": stride, "dilations": dilations, "ceil_mode": int(rounding == "ceil")}
    return window | ({"pads": flat_pads(pads)} if auto_pad == "none" else {"auto_pad": auto_pad.upper()})
