"""Pooling over regions of interest. The boxes must have the type of x."""

import numpy as np

from acl_validate.backends.onnx.arguments import UNORDERED_NAN, require_float32
from acl_validate.backends.onnx.graph import Graph, Value, int64s
from acl_validate.backends.onnx.operators import STANDARD
from acl_validate.core.shapes import Shape

_MODES = {"avg": "avg", "max_corner": "max"}
_OTHER_FLOATS = ("float16", "bfloat16", "float64")


@STANDARD.builder(
    "roi_align", dtypes=_OTHER_FLOATS, node="RoiAlign", only={"mode": list(_MODES), "rois_dtype": ["same"]}
)
@STANDARD.builder("roi_align", dtypes=["float32"], node="RoiAlign", only={"mode": list(_MODES)})
def roi_align(
    graph: Graph,
    x: Value,
    rois: Value,
    output_size: Shape,
    spatial_scale: float,
    sampling_ratio: int,
    aligned: bool,
    mode: str,
) -> Value:
    require_float32(x, spatial_scale=spatial_scale)
    if aligned:
        graph.require_opset(16, "aligned boxes")
    coordinates = "half_pixel" if aligned else "output_half_pixel"
    return graph.node(
        "RoiAlign",
        x,
        graph.node("Slice", rois, starts=[1], ends=[5], axes=[1]),
        graph.cast(graph.node("Gather", rois, int64s(0), axis=1), np.int64),
        output_height=output_size[0],
        output_width=output_size[1],
        spatial_scale=float(spatial_scale),
        sampling_ratio=sampling_ratio,
        coordinate_transformation_mode=coordinates if graph.opset >= 16 else None,
        mode=_MODES[mode],
    )


@STANDARD.builder(
    "roi_pool", dtypes=["float16", "bfloat16"], node="MaxRoiPool", only={"rois_dtype": ["same"]}, nan=UNORDERED_NAN
)
@STANDARD.builder("roi_pool", dtypes=["float32"], nan=UNORDERED_NAN)
def roi_pool(graph: Graph, x: Value, rois: Value, output_size: Shape, spatial_scale: float) -> Value:
    return graph.node("MaxRoiPool", x, rois, pooled_shape=output_size, spatial_scale=float(spatial_scale))
