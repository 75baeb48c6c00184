"""A node's outputs from its inputs: their types and shapes, and the elements of small constant ones.

ONNX's inference of a whole graph loses track where a shape is computed, so this goes node by node and folds constants.
"""

import copy
import math
import zlib
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import onnx

from acl_validate.core.dtypes import Array
from acl_validate.importers.layers.values import Value
from acl_validate.importers.onnx.protos import (
    dtype_codes,
    name_of,
    schema_of,
    value_of_array,
    value_of_tensor,
    value_of_type,
)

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


def is_random(proto: Any) -> bool:
    return proto.domain in ("", "ai.onnx") and str(proto.op_type).startswith(_RANDOM)


def is_constant(proto: Any, inputs: Sequence[Value | None]) -> bool:
    """Whether the node's result is the same in every run with inputs of these shapes."""
    if proto.domain not in ("", "ai.onnx") or is_random(proto):
        return False
    return proto.op_type in ("Shape", "Size") or all(value is None or value.constant for value in inputs)


def infer(
    proto: Any, inputs: Sequence[Value | None], opsets: Mapping[str, int], folder: Path, *, whole: bool = False
) -> list[Value | None]:
    """One entry for each output, None where it is not known. With `whole`, a Constant of any size is read."""
    unknown: list[Value | None] = [None] * len(proto.output)
    schema = schema_of(proto, opsets)
    if schema is None:
        return unknown
    given = {name: value for name, value in zip(proto.input, inputs) if value is not None}
    if proto.op_type == "Identity":
        return list(given.values())
    if proto.op_type == "Constant" and proto.attribute and proto.attribute[0].name == "value":
        return [value_of_tensor(proto.attribute[0].t, folder, whole=whole)]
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
    if small and proto.op_type in _FOLDED and len(data) == len(given) and (folded := evaluate(proto, data, opsets)):
        return list(map(value_of_array, folded))
    return [value and replace(value, constant=True) for value in outputs]


def evaluate(proto: Any, data: Mapping[str, Array], opsets: Mapping[str, int]) -> list[Array]:
    """The outputs as ONNX's own evaluator gives them, or none. It is no oracle, so no verdict may rest on them."""
    from onnx.reference import ReferenceEvaluator

    if is_random(proto):  # the same values in every walk, or the ids of the cases after it would change
        proto = copy.copy(proto)
        if all(attribute.name != "seed" for attribute in proto.attribute):
            seed = zlib.crc32(name_of(proto).encode()) % 2**24
            proto.attribute.append(onnx.helper.make_attribute("seed", float(seed)))
    wanted = [name for name in proto.output if name]
    ends = ([onnx.helper.make_empty_tensor_value_info(name) for name in names] for names in (data, wanted))
    try:
        with np.errstate(all="ignore"):
            evaluator = ReferenceEvaluator(onnx.helper.make_graph([proto], "fold", *ends), opsets=dict(opsets))
            results = dict(zip(wanted, evaluator.run(None, dict(data))))
    except Exception:  # it lacks some node types and old opsets; the shapes alone are then known
        return []
    if not all(isinstance(result, np.ndarray | np.generic) for result in results.values()):
        return []  # a sequence or a map
    return [np.asarray(results.get(name, ())) for name in proto.output]
