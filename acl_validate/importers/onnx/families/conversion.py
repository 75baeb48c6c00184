"""Changes of element type."""

import math
from typing import Any

import numpy as np

from acl_validate.importers.layers.layer import Layer, need
from acl_validate.importers.onnx.nodes import Node, maps
from acl_validate.signatures.conversion import CASTABLE


def _target(dtype: str) -> str:
    need(dtype in CASTABLE, f"no operator gives {dtype}")
    return dtype


@maps("Cast", "CastLike")
def _cast(node: Node) -> Layer:
    to = _target(node.get("to") if node.op_type == "Cast" else node[1].dtype)
    node.get("round_mode")  # only for a type that we lack
    # ONNX saturates only into float8.
    return Layer("cast", {"x": node[0]}, {"to": to, "saturate": bool(node.get("saturate")) and "float8" in to})


def _scales(node: Node) -> dict[str, Any]:
    need(not node.get("block_size"), "it has a scale for each block")
    scale, zero_point, axis = node.constant(1), node.constant(2), node.get("axis", 1)
    need(node[1].dtype in CASTABLE, f"its scale is {node[1].dtype}")
    return {
        "scale": np.asarray(scale, np.float64).ravel().tolist(),
        "zero_point": 0 if zero_point is None else zero_point.astype(np.float64).ravel().tolist(),
        "axis": axis if math.prod(node[1].shape) > 1 else None,
    }


@maps("QuantizeLinear", "com.microsoft.QuantizeLinear")
def _quantize(node: Node) -> Layer:
    zero_point, named = node.optional(2), node.get("output_dtype")
    to = _target(zero_point.dtype if zero_point else named or "uint8")
    attrs = _scales(node) | {"to": to, "saturate": bool(node.get("saturate", 1)) or "float8" not in to}
    return Layer("quantize", {"x": node[0]}, attrs)


@maps("DequantizeLinear", "com.microsoft.DequantizeLinear")
def _dequantize(node: Node) -> Layer:
    attrs = _scales(node) | {"to": node.get("output_dtype") or node[1].dtype}
    return Layer("dequantize", {"x": node[0]}, attrs)


@maps("DynamicQuantizeLinear")
def _dynamic_quantize(node: Node) -> Layer:
    return Layer("dynamic_quantize", {"x": node[0]})
