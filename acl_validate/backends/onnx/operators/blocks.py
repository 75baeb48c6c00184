"""Moving blocks between depth and space, shuffling channels, and col2im."""

from acl_validate.backends.onnx.arguments import flat_pads
from acl_validate.backends.onnx.graph import Graph, Value, int64s
from acl_validate.backends.onnx.operators import STANDARD
from acl_validate.core.dtypes import FLOATS
from acl_validate.core.shapes import Shape
from acl_validate.signatures.rules.windows import PadPairs


@STANDARD.builder("depth_to_space", node="DepthToSpace")
def depth_to_space(graph: Graph, x: Value, block: int, order: str) -> Value:
    return graph.node("DepthToSpace", x, blocksize=block, mode=order.upper())


@STANDARD.builder("space_to_depth", node="SpaceToDepth")
def space_to_depth(graph: Graph, x: Value, block: int) -> Value:
    return graph.node("SpaceToDepth", x, blocksize=block)


@STANDARD.builder("channel_shuffle", node="Transpose")
def channel_shuffle(graph: Graph, x: Value, groups: int) -> Value:
    """The three nodes that exporters write for it."""
    batch, channels, *spatial = x.shape
    grouped = graph.reshape(x, (batch, groups, channels // groups, *spatial))
    return graph.reshape(graph.transpose(grouped, (0, 2, 1, *range(3, x.ndim + 1))), x.shape)


@STANDARD.builder("col2im", dtypes=FLOATS, node="Col2Im")
def col2im(
    graph: Graph, x: Value, output_size: Shape, kernel: Shape, stride: Shape, pads: PadPairs, dilation: Shape
) -> Value:
    sizes = int64s(output_size), int64s(kernel)
    return graph.node("Col2Im", x, *sizes, strides=stride, dilations=dilation, pads=flat_pads(pads))
