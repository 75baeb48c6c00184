"""Resize."""

import openvino.opset15 as ops
from openvino import Node

from acl_validate.backends.openvino.nodes import ints, real, spatial_axes
from acl_validate.backends.openvino.table import THROUGHOUT, builder
from acl_validate.core.errors import Unsupported
from acl_validate.core.shapes import Shape

_MODES = {"nearest": "nearest", "linear": "linear_onnx"}
_COORDINATES = ("half_pixel", "asymmetric", "align_corners", "pytorch_half_pixel")


@builder("resize", lowers=THROUGHOUT, only={"mode": list(_MODES), "coordinates": _COORDINATES})
def resize(x: Node, output_size: Shape, mode: str, coordinates: str, nearest: str, scales: tuple[float, ...]) -> Node:
    if scales and coordinates == "align_corners":
        raise Unsupported("with align_corners Interpolate goes by the sizes alone")
    target, given = (real(scales), "scales") if scales else (ints(output_size), "sizes")
    return ops.interpolate(
        x,
        target,
        _MODES[mode],
        given,
        coordinate_transformation_mode=coordinates,
        nearest_mode=nearest,
        axes=spatial_axes(x),
    )
