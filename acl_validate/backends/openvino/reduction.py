"""Reductions."""

import openvino.opset15 as ops
from openvino import Node, Output

from acl_validate.backends.openvino.nodes import ints
from acl_validate.backends.openvino.table import UNORDERED_NAN, Builder, builder


def _over_axes(function: Builder) -> Builder:
    return lambda x, axes, keepdims: function(x, ints(axes), keepdims)


def _position_of(mode: str) -> Builder:
    def position(x: Node, axis: int, keepdims: bool, index_dtype: str) -> list[Output] | Node:
        found = ops.topk(x, ints(1), axis, mode, "value", index_dtype.replace("int", "i"), stable=True).output(1)
        return [found] if keepdims else ops.squeeze(found, ints([axis]))

    return position


for _op in ("reduce_sum", "reduce_mean", "reduce_prod"):
    builder(_op)(_over_axes(getattr(ops, _op)))
for _op in ("reduce_max", "reduce_min"):
    builder(_op, **UNORDERED_NAN)(_over_axes(getattr(ops, _op)))
for _op in ("reduce_sum", "reduce_max"):
    builder(_op, ["int32"], dynamic=True)(_over_axes(getattr(ops, _op)))
for _mode in ("max", "min"):
    builder(f"arg{_mode}", **UNORDERED_NAN)(_position_of(_mode))
