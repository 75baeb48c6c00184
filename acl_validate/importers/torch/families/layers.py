"""Layers with weights, normalisation, pooling, resizing and attention."""

import math
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from acl_validate.importers.layers.contraction import contracted
from acl_validate.importers.layers.layer import Layer, need
from acl_validate.importers.layers.values import Value
from acl_validate.importers.torch.nodes import Node, maps, per_axis


@maps("linear")
def _linear(node: Node, x: Value, weight: Value, bias: Value | None) -> Layer:
    return Layer("fully_connected", {"x": x, "weights": weight, "bias": bias})


@maps("matmul", "mm", "bmm")
def _matmul(node: Node, x: Value, **rest: Value) -> Layer:
    return Layer("matmul", {"a": x, "b": rest.get("other") or rest["mat2"]})


@maps("addmm")
def _addmm(node: Node, x: Value, mat1: Value, mat2: Value, alpha: float, beta: float) -> Layer:
    return Layer("gemm", {"a": mat1, "b": mat2, "c": x}, {"alpha": alpha, "beta": beta})


@maps("einsum")
def _einsum(node: Node, equation: str, tensors: Sequence[Value]) -> Value:
    return contracted(node.call, equation, tensors)


@maps("convolution")
def _convolution(node: Node, x: Value, weight: Value, bias: Value | None, transposed: bool, **rest: Any) -> Layer:
    axes = x.rank - 2
    attrs: dict[str, Any] = {name: per_axis(rest[name], axes) for name in ("stride", "dilation")}
    attrs |= {"pads": _both_ends(rest["padding"], axes), "groups": rest["groups"]}
    attrs["output_padding"] = per_axis(rest["output_padding"], axes) if transposed else None
    return Layer("conv_transpose" if transposed else "conv", {"x": x, "weights": weight, "bias": bias}, attrs)


def _both_ends(padding: Sequence[int], axes: int) -> list[tuple[int, int]]:
    return [(amount, amount) for amount in per_axis(padding, axes)]


@maps("embedding")
def _embedding(node: Node, weight: Value, indices: Value) -> Layer:
    return Layer("gather", {"x": weight, "indices": indices})


@maps("_native_batch_norm_legit_no_training")
def _batch_norm(node: Node, x: Value, weight: Value | None, bias: Value | None, eps: float, **rest: Value) -> Layer:
    inputs = {"x": x, "mean": rest["running_mean"], "variance": rest["running_var"], "scale": weight, "bias": bias}
    return Layer("batch_norm", inputs, {"epsilon": eps})


@maps("layer_norm", "rms_norm")
def _layer_norm(
    node: Node, x: Value, normalized_shape: Sequence[int], eps: float | None, **rest: Value | None
) -> Layer:
    # Without an epsilon, torch takes that of the type in which it works.
    epsilon = 2.0 ** (-52 if x.dtype == "float64" else -23) if eps is None else eps
    inputs = {"x": x, "scale": rest["weight"], "bias": rest.get("bias")}
    return Layer(node.type, inputs, {"axis": -len(normalized_shape), "epsilon": epsilon})


@maps("group_norm")
def _group_norm(node: Node, x: Value, num_groups: int, weight: Value | None, bias: Value | None, eps: float) -> Layer:
    return Layer("group_norm", {"x": x, "scale": weight, "bias": bias}, {"groups": num_groups, "epsilon": eps})


@maps("instance_norm")
def _instance_norm(node: Node, x: Value, weight: Value | None, bias: Value | None, eps: float, **rest: Any) -> Layer:
    if not rest["use_input_stats"]:
        return _batch_norm(node, x, weight, bias, eps, **rest)
    return Layer("instance_norm", {"x": x, "scale": weight, "bias": bias}, {"epsilon": eps})


def _batched(op: str, x: Value, axes: int, attrs: dict[str, Any]) -> Layer:
    """torch lets an image come without a batch axis."""
    if x.rank == axes + 2:
        return Layer(op, {"x": x}, attrs)
    return Layer(op, {"x": x.reshaped(1, *x.shape)}, attrs, then=lambda y: y.at(0))


@maps(*(f"{kind}_pool{axes}d" for kind in ("max", "avg") for axes in (1, 2, 3)), "max_pool2d_with_indices")
def _pool(node: Node, x: Value, kernel_size: Sequence[int], stride: Sequence[int], **rest: Any) -> Layer:
    op, axes = node.type[:8], int(node.type[8])
    attrs: dict[str, Any] = {"kernel": per_axis(kernel_size, axes), "stride": per_axis(stride or kernel_size, axes)}
    attrs |= {"pads": _both_ends(rest["padding"], axes), "rounding": "ceil" if rest["ceil_mode"] else "floor"}
    if op == "avg_pool":
        need(rest.get("divisor_override") is None, "avg_pool has no divisor of one's own")
        attrs["divisor"] = "padded" if rest["count_include_pad"] else "valid"
    else:
        attrs["dilation"] = per_axis(rest["dilation"], axes)
    return _batched("max_pool_with_indices" if node.type.endswith("indices") else op, x, axes, attrs)


@maps(*(f"adaptive_{kind}_pool{axes}d" for kind in ("max", "avg") for axes in (1, 2, 3)))
def _adaptive_pool(node: Node, x: Value, output_size: Sequence[int]) -> Layer:
    kind, axes = node.type.split("_")[1], int(node.type[-2])
    if math.prod(output_size) == 1:
        return _batched(f"global_{kind}_pool", x, axes, {})
    return _batched(f"adaptive_{kind}_pool", x, axes, {"output_size": per_axis(output_size, axes)})


@maps(
    *(f"upsample_{mode}" for mode in ("nearest1d", "nearest2d", "nearest3d", "linear1d", "bilinear2d", "trilinear3d"))
)
def _resize(node: Node, x: Value, output_size: Sequence[int] | None, **rest: Any) -> Layer:
    scales = rest.get("scale_factors")
    sizes = output_size or [math.floor(size * scale) for size, scale in zip(x.shape[2:], scales or ())]
    attrs: dict[str, Any] = {"coordinates": "asymmetric", "nearest": "floor"}
    if "linear" in node.type:
        attrs = {"mode": "linear", "coordinates": "align_corners" if rest["align_corners"] else "half_pixel"}
    are_whole = all(size * scale == out for size, scale, out in zip(x.shape[2:], scales or (), sizes))
    attrs["scales"] = None if are_whole or rest.get("align_corners") else scales
    return Layer("resize", {"x": x}, attrs | {"output_size": sizes})


@maps("scaled_dot_product_attention")
def _attention(node: Node, query: Value, key: Value, value: Value, attn_mask: Value | None, **rest: Any) -> Layer:
    need(query.rank <= 4, "attention has four axes")
    given = {"q": query, "k": key, "v": value}
    inputs = {name: x.reshaped(*(1,) * (4 - x.rank), *x.shape) for name, x in given.items()}
    attrs = {"scale": rest["scale"], "causal": "top_left" if rest["is_causal"] else "none"}
    layer = Layer("attention", {**inputs, "mask": attn_mask}, attrs)
    return replace(layer, then=lambda y: y.reshaped(*y.shape[4 - query.rank :]))


@maps("pixel_shuffle", "pixel_unshuffle")
def _pixel_shuffle(node: Node, x: Value, **rest: int) -> Layer:
    op = "depth_to_space" if node.type == "pixel_shuffle" else "space_to_depth"
    return _batched(op, x, 2, {"block": rest.get("upscale_factor") or rest["downscale_factor"], "order": "crd"})
