"""Making, reshaping, joining, cutting, repeating and padding tensors."""

import openvino.opset15 as ops
from openvino import Node
from openvino.utils.node_factory import NodeFactory

from acl_validate.backends.openvino.nodes import ends, ints, rank_of, real
from acl_validate.backends.openvino.table import builder
from acl_validate.core.shapes import Shape
from acl_validate.signatures.rules.windows import PadPairs

builder("fill")(lambda shape, value: ops.broadcast(real(value), ints(shape)))
builder("range")(lambda start, stop, step: ops.range(real(start), real(stop), real(step), "f32"))
builder("reshape")(lambda x, shape: ops.reshape(x, ints(shape), False))
builder("squeeze")(lambda x, axes: ops.squeeze(x, ints(axes)) if axes else ops.squeeze(x))
builder("unsqueeze")(lambda x, axes: ops.unsqueeze(x, ints(axes)))
builder("permute", ["float32", "uint8"])(lambda x, perm: ops.transpose(x, ints([axis % len(perm) for axis in perm])))
builder("concat")(
    lambda x0, x1, x2, x3, x4, x5, x6, x7, axis: ops.concat(
        [x for x in (x0, x1, x2, x3, x4, x5, x6, x7) if x is not None], axis
    )
)
builder("split")(lambda x, sizes, axis: ops.variadic_split(x, ints(axis), ints(sizes)))
builder("slice")(lambda x, start, stop, step: ops.slice(x, ints(start), ints(stop), ints(step)))
builder("tile")(lambda x, repeats: ops.tile(x, ints(repeats)))


@builder("reverse", dynamic=True)
def reverse(x: Node, axes: Shape) -> Node:
    """Reverse has no function of its own in Python."""
    return NodeFactory("opset1").create("Reverse", [x, ints([axis % rank_of(x) for axis in axes])], {"mode": "index"})


@builder("pad", only={"mode": ["constant", "reflect", "symmetric", "edge"]})
def pad(x: Node, pads: PadPairs, mode: str, value: float) -> Node:
    before, after = ends(pads)
    return ops.pad(x, ints(before), ints(after), mode, real(value) if mode == "constant" else None)
