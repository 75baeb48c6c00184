"""Convolution and its transpose."""

from typing import Any

from acl_validate.importers.layers.layer import Layer, need
from acl_validate.importers.layers.values import Value
from acl_validate.importers.onnx.families.windows import window
from acl_validate.importers.onnx.nodes import Node, maps
from acl_validate.importers.onnx.quantization import by_zero_point, zero_point_of
from acl_validate.signatures.attributes import PerAxis
from acl_validate.signatures.convolution import spread_sizes


def convolution(op: str, node: Node, attrs: dict[str, Any]) -> Layer:
    x, weights = node[0], node[1]
    need(tuple(node.get("kernel_shape", weights.shape[2:])) == weights.shape[2:], "kernel_shape is not the weights'")
    inputs = {"x": x, "weights": weights, "bias": None if op == "integer_conv" else node.optional(2)}
    return Layer(op, inputs, attrs | {"groups": node.get("group")})


@maps("Conv")
def _conv(node: Node) -> Layer:
    return convolution("conv", node, window(node))


@maps("ConvInteger")
def _conv_integer(node: Node) -> list[Value]:
    layer = convolution("integer_conv", node, window(node) | {"x_zero_point": zero_point_of(node.optional(2))})

    def sums(filters: Value, zero_point: int) -> Value:
        need(filters.shape == node[1].shape or node.get("group") == 1, "it has groups, and several zero points")
        return node.call.one(layer.op, {**layer.attrs, "weights_zero_point": zero_point}, x=node[0], weights=filters)

    return [by_zero_point(sums, node[1], node.optional(3), axis=0, result_axis=1)]


@maps("ConvTranspose")
def _conv_transpose(node: Node) -> Layer:
    attrs = window(node) | {"output_padding": node.get("output_padding", 0)}
    if wanted := node.get("output_shape"):
        sizes = node[0].shape[2:]
        given = (attrs["stride"], attrs["dilation"] or 1, attrs["output_padding"])
        stride, dilation, extra = (PerAxis().parse(value, len(sizes)) for value in given)
        spread = spread_sizes(sizes, node[1].shape[2:], stride, dilation, extra)
        totals = [full - size for full, size in zip(spread, wanted[-len(sizes) :])]
        halves = [(max(total, 0) // 2, (max(total, 0) + 1) // 2) for total in totals]
        attrs["pads"] = halves if attrs.pop("auto_pad") == "SAME_UPPER" else [pair[::-1] for pair in halves]
        attrs["output_padding"] = [more + max(-total, 0) for more, total in zip(extra, totals)]
    return convolution("conv_transpose", node, attrs)
