"""A node's outputs from its inputs: their types and shapes, and the elements of small constant ones.

ONNX's inference of a whole graph loses track where a shape is computed, so this goes node by node and folds constants.
"""

import math
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import onnx

from acl_validate.importers.onnx.protos import dtype_codes, schema_of, value_of_array, value_of_tensor, value_of_type
from acl_validate.importers.onnx.values import Value

_FOLDED_ELEMENTS = 1024
# What exporters compute shapes, scales and other settings with.
_FOLDED = frozenset(
    {
        *("Abs", "Add", "Ceil", "Clip", "Div", "Floor", "Max", "Min", "Mod", "Mul", "Neg", "Pow", "Reciprocal"),
        *("Round", "Sqrt", "Sub", "ReduceMax", "ReduceMin", "ReduceProd", "ReduceSum", "Cast", "CastLike"),
        *("And", "Equal", "Greater", "GreaterOrEqual", "Less", "LessOrEqual", "Not", "Or", "Where"),
        *("Concat", "Constant", "ConstantOfShape", "Expand", "Flatten", "Gather", "Range", "Reshape", "ScatterND"),
        *("Slice", "Split", "Squeeze", "Tile", "Transpose", "Unsqueeze"),
    }
)
_RANDOM = ("Random", "Bernoulli", "Multinomial")


def is_constant(proto: Any, inputs: Sequence[Value | None]) -> bool:
    """Whether the node's result is the same in every run with inputs of these shapes."""
    if proto.domain not in ("", "ai.onnx") or str(proto.op_type).startswith(_RANDOM):
        return False
    return proto.op_type in ("Shape", "Size") or all(value is None or value.constant for value in inputs)


def infer(proto: Any, inputs: Sequence[Value | None], opsets: Mapping[str, int], folder: Path) -> list[Value | None]:
    """One entry for each output, None where it is not known."""
    unknown: list[Value | None] = [None] * len(proto.output)
    schema = schema_of(proto, opsets)
    if schema is None:
        return unknown
    given = {name: value for name, value in zip(proto.input, inputs) if value is not None}
    if proto.op_type == "Identity":
        return list(given.values())
    if proto.op_type == "Constant" and proto.attribute and proto.attribute[0].name == "value":
        return [value_of_tensor(proto.attribute[0].t, folder)]
    if proto.op_type in ("Shape", "Size") and inputs and inputs[0] is not None:
        ends = {attribute.name: attribute.i for attribute in proto.attribute}
        sizes = np.array(inputs[0].shape, np.int64)[ends.get("start") : ends.get("end")]
        return [value_of_array(sizes if proto.op_type == "Shape" else np.asarray(sizes.prod()))]
    data = {name: v.data for name, v in given.items() if v.data is not None and v.data.size <= _FOLDED_ELEMENTS}
    try:
        types = onnx.shape_inference.infer_node_outputs(
            schema,
            proto,
            {name: onnx.helper.make_tensor_type_proto(dtype_codes()[v.dtype], v.shape) for name, v in given.items()},
            {name: onnx.numpy_helper.from_array(array) for name, array in data.items()},
            opset_imports=[onnx.helper.make_opsetid(*entry) for entry in opsets.items()],
        )
    except Exception:  # a node that breaks ONNX's rules; those that read its outputs are reported
        return unknown
    outputs = [value_of_type(types[name], {}) if name in types else None for name in proto.output]
    if not is_constant(proto, inputs):
        return outputs
    small = all(value is not None and math.prod(value.shape) <= _FOLDED_ELEMENTS for value in outputs)
    if small and proto.op_type in _FOLDED and len(data) == len(given) and (folded := _fold(proto, data, opsets)):
        return folded
    return [value and replace(value, constant=True) for value in outputs]


def _fold(proto: Any, data: Mapping[str, Any], opsets: Mapping[str, int]) -> list[Value | None]:
    from onnx.reference import ReferenceEvaluator

    ends = ([onnx.helper.make_empty_tensor_value_info(name) for name in names] for names in (data, proto.output))
    try:
        with np.errstate(all="ignore"):
            evaluator = ReferenceEvaluator(onnx.helper.make_graph([proto], "fold", *ends), opsets=dict(opsets))
            return [value_of_array(result) for result in evaluator.run(None, dict(data))]
    except Exception:  # it lacks some old opsets; the shapes alone are then known
        return []
