"""The attributes of sliding windows, shared by pooling, convolution and their relatives."""

from collections.abc import Sequence
from typing import Any

from acl_validate.importers.onnx.nodes import Node


def pairs(pads: Sequence[int] | None) -> list[tuple[int, int]] | None:
    """ONNX lists all the pads before, then all the pads after."""
    return list(zip(pads[: len(pads) // 2], pads[len(pads) // 2 :])) if pads else None


def window(node: Node) -> dict[str, Any]:
    auto_pad = node.get("auto_pad") or "NOTSET"
    return {
        "stride": node.get("strides", 1),
        "dilation": node.get("dilations"),
        "pads": pairs(node.get("pads")),
        "auto_pad": None if auto_pad == "NOTSET" else auto_pad,
    }
