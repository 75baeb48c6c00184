"""Operators that move values."""

from typing import Any

import openvino.opset15 as ops
from openvino.utils.node_factory import NodeFactory

from acl_validate.backends.openvino.adapter import ends, graph, ints, rank_of, real, shape_of

_ORDERS = {"dcr": "blocks_first", "crd": "depth_first"}

graph("reshape")(lambda x, shape: ops.reshape(x, ints(shape), False))
graph("squeeze")(lambda x, axes: ops.squeeze(x, ints(axes)) if axes else ops.squeeze(x))
graph("unsqueeze")(lambda x, axes: ops.unsqueeze(x, ints(axes)))
graph("permute", dynamic=True)(lambda x, perm: ops.transpose(x, ints([axis % len(perm) for axis in perm])))
graph("concat", dynamic=True)(
    lambda x0, x1, x2, x3, axis: ops.concat([x for x in (x0, x1, x2, x3) if x is not None], axis)
)
graph("split")(lambda x, sizes, axis: ops.variadic_split(x, ints(axis), ints(sizes)))
graph("slice")(lambda x, start, stop, step: ops.slice(x, ints(start), ints(stop), ints(step)))
graph("tile")(lambda x, repeats: ops.tile(x, ints(repeats)))
graph("reorg", only={"order": ["darknet"]})(lambda x, stride: ops.reorg_yolo(x, [stride]))
graph("fill")(lambda shape, value: ops.broadcast(real(value), ints(shape)))
graph("range")(lambda start, stop, step: ops.range(real(start), real(stop), real(step), "f32"))
graph("gather", dynamic=True)(lambda x, indices, axis, negative_indices: ops.gather(x, indices, ints(axis)))
graph("gather_nd")(lambda x, indices: ops.gather_nd(x, indices))
graph("depth_to_space", dynamic=True)(lambda x, block, order: ops.depth_to_space(x, _ORDERS[order], block))
graph("space_to_depth", dynamic=True)(lambda x, block, order: ops.space_to_depth(x, _ORDERS[order], block))
graph("channel_shuffle", dynamic=True)(lambda x, groups: ops.shuffle_channels(x, 1, groups))


def _blocks(block: Any, pads: Any) -> list[Any]:
    return [ints([1, 1, *block]), *(ints([0, 0, *side]) for side in ends(pads))]


graph("space_to_batch")(lambda x, block, pads: ops.space_to_batch(x, *_blocks(block, pads)))
graph("batch_to_space")(lambda x, block, crops: ops.batch_to_space(x, *_blocks(block, crops)))


@graph("reverse", dynamic=True)
def reverse(x: Any, axes: Any) -> Any:
    """Reverse has no function of its own in Python."""
    return NodeFactory("opset1").create("Reverse", [x, ints([axis % rank_of(x) for axis in axes])], {"mode": "index"})


@graph("pad", only={"mode": ["constant", "reflect", "symmetric", "edge"]})
def pad(x: Any, pads: Any, mode: str, value: float) -> Any:
    return ops.pad(x, *map(ints, ends(pads)), mode, real(value) if mode == "constant" else None)


@graph("gather_elements")
def gather_elements(x: Any, indices: Any, axis: int) -> Any:
    """The operator needs x and the indices alike on the other axes."""
    sizes = list(shape_of(indices))
    sizes[axis] = shape_of(x)[axis]
    return ops.gather_elements(ops.slice(x, ints([0] * len(sizes)), ints(sizes), ints([1] * len(sizes))), indices, axis)


@graph("scatter", dynamic=True)
def scatter(x: Any, indices: Any, updates: Any, reduction: str, negative_indices: bool) -> Any:
    return ops.scatter_nd_update(x, indices, updates, {"add": "sum", "mul": "prod"}.get(reduction, reduction))


@graph("scatter_elements", only={"reduction": ["none", "add", "mul", "max", "min"]}, dynamic=True)
def scatter_elements(x: Any, indices: Any, updates: Any, axis: int, reduction: str, negative_indices: bool) -> Any:
    name = {"add": "sum", "mul": "prod"}.get(reduction, reduction)
    return ops.scatter_elements_update(x, indices, updates, ints(axis), name)
