"""Moving blocks of an image between its axes."""

from acl_validate.importers.layers.layer import Layer, need
from acl_validate.importers.onnx.families.windows import window
from acl_validate.importers.onnx.nodes import Node, maps


@maps("DepthToSpace", "SpaceToDepth")
def _depth(node: Node) -> Layer:
    op = "depth_to_space" if node.op_type == "DepthToSpace" else "space_to_depth"
    return Layer(op, {"x": node[0]}, {"block": node.get("blocksize"), "order": node.get("mode", "DCR")})


@maps("Col2Im")
def _col2im(node: Node) -> Layer:
    size = node.setting("image_shape", 1)
    need(len(size) == 2, "col2im has two spatial axes")
    attrs = window(node)
    del attrs["auto_pad"]
    return Layer("col2im", {"x": node[0]}, attrs | {"output_size": size, "kernel": node.setting("block", 2)})
