"""Resize."""

from collections.abc import Sequence

import numpy as np

from acl_validate.backends.onnx.arguments import NARROW_FLOATS
from acl_validate.backends.onnx.graph import Graph, Value, int64s
from acl_validate.backends.onnx.operators import STANDARD
from acl_validate.core.dtypes import Array
from acl_validate.core.shapes import Shape


# ONNX does not say how a blend of integers is rounded, and its scales are float32.
@STANDARD.builder("resize", dtypes=NARROW_FLOATS, node="Cast", since=11, only={"mode": ["nearest", "linear"]})
def resize(
    graph: Graph,
    x: Value,
    output_size: Shape,
    mode: str,
    coordinates: str,
    nearest: str,
    scales: tuple[float, ...],
    layout: str,
) -> Value:
    if coordinates == "half_pixel_symmetric":
        graph.require_opset(19, "half_pixel_symmetric")

    def on_every_axis(batch: int, channels: int, spatial: Sequence[float]) -> list[float]:
        return [batch, channels, *spatial] if layout == "NCHW" else [batch, *spatial, channels]

    absent = None if graph.opset >= 13 else np.zeros(0, np.float32)
    target: tuple[Array | None, Array | None]
    if scales:
        target = np.array(on_every_axis(1, 1, scales), np.float32), None
    else:
        target = absent, int64s(on_every_axis(x.shape[0], x.shape[1 if layout == "NCHW" else -1], output_size))
    return graph.node(
        "Resize", x, absent, *target, mode=mode, coordinate_transformation_mode=coordinates, nearest_mode=nearest
    )
