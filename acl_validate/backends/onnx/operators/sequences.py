"""Range and fill. Their sizes are fed: a model of constants alone would be worked out as it is loaded."""

import numpy as np
import onnx

from acl_validate.backends.onnx.graph import Graph, Value, int64s
from acl_validate.backends.onnx.operators import STANDARD
from acl_validate.core.dtypes import DTYPES, FLOATS, INTEGERS
from acl_validate.core.shapes import Shape
from acl_validate.signatures.rules.data_movement import MOVABLE


@STANDARD.builder("range", dtypes=FLOATS + INTEGERS, node="Range")
def progression(graph: Graph, start: float, stop: float, step: float, dtype: str) -> Value:
    first, limit, delta = (np.array(number).astype(DTYPES[dtype].storage) for number in (start, stop, step))
    return graph.node("Range", first, graph.input(limit, "stop"), delta)


@STANDARD.builder("fill", dtypes=MOVABLE, node="Reshape", since=9)
def fill(graph: Graph, shape: Shape, value: float, dtype: str) -> Value:
    if dtype == "bfloat16":
        graph.require_opset(20, "ConstantOfShape in bfloat16")
    element = np.array([value]).astype(DTYPES[dtype].storage)
    y = graph.node("ConstantOfShape", graph.input(int64s(shape), "shape"), value=onnx.numpy_helper.from_array(element))
    return y.known_as(shape, element.dtype)
