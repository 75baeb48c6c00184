"""Resampling."""

import math

import numpy as np

from acl_validate.importers.layers.layer import Layer, need
from acl_validate.importers.onnx.nodes import Node, maps

_COORDINATES = ("half_pixel", "asymmetric", "align_corners", "pytorch_half_pixel", "half_pixel_symmetric")


def _targets(node: Node) -> tuple[list[int], list[float]]:
    """The output's size and the scale on every axis."""
    shape, modern = node[0].shape, node.op_type == "Resize" and node.opset >= 11
    axes = node.get("axes") or range(len(shape))
    given, wanted = node.setting("scales", 2 if modern else 1), node.setting("sizes", 3)
    policy = node.get("keep_aspect_ratio_policy", "stretch")
    sizes, scales = list(shape), [1.0] * len(shape)
    ratios = given or [size / shape[axis] for size, axis in zip(wanted, axes)]
    for axis, scale in zip(axes, ratios, strict=True):
        if given:  # runtimes take this product in float32
            scales[axis], sizes[axis] = scale, math.floor(np.float32(shape[axis]) * np.float32(scale))
        else:
            scales[axis] = {"stretch": scale, "not_larger": min(ratios), "not_smaller": max(ratios)}[policy]
            sizes[axis] = math.floor(shape[axis] * scales[axis] + 0.5)
    return sizes, scales


@maps("Resize", "Upsample")
def _resize(node: Node) -> Layer:
    x, mode = node[0], node.get("mode").removeprefix("bi")
    coordinates, nearest = node.get("coordinate_transformation_mode", "asymmetric"), node.get("nearest_mode", "floor")
    need(mode in ("nearest", "linear"), f"resize has no {mode} mode")
    need(coordinates in _COORDINATES, f"resize has no {coordinates} coordinates")
    # These matter only to the modes and coordinates that were just ruled out.
    node.optional(1), node.get("cubic_coeff_a"), node.get("extrapolation_value"), node.get("exclude_outside")
    sizes, scales = _targets(node)
    need(not node.get("antialias") or min(scales) >= 1, "resize has no antialiasing")
    layout = "NCHW"
    if x.rank > 2 and scales[1] != 1 and scales[-1] == 1:
        order = (0, -1, *range(1, x.rank - 1))
        x, layout = x.transposed(*order), "NHWC"
        sizes, scales = [sizes[axis] for axis in order], [scales[axis] for axis in order]
    need(scales[:2] == [1, 1], "it resizes the batch or the channels")
    whole = all(math.isclose(size * scale, out, rel_tol=1e-7) for size, scale, out in zip(x.shape, scales, sizes))
    whole |= coordinates == "align_corners"  # the corners are those of the output as it is
    floored = all(out <= size * scale * (1 + 1e-7) for size, scale, out in zip(x.shape, scales, sizes))
    need(whole or floored, "it keeps the aspect ratio, and rounds a size up")
    attrs = {"output_size": sizes[2:], "mode": mode, "coordinates": coordinates, "layout": layout}
    attrs |= {"nearest": nearest if mode == "nearest" else None, "scales": None if whole else scales[2:]}
    return Layer("resize", {"x": x}, attrs)
