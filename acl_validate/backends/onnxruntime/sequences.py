"""Range and fill."""

import numpy as np
import onnx

from acl_validate.backends.onnxruntime.adapter import backend, int64s, run
from acl_validate.backends.onnxruntime.shaping import TYPES
from acl_validate.core.dtypes import Array
from acl_validate.core.shapes import Shape


@backend.kernel("range", dtypes=["float32", "float64", "int16", "int32", "int64"])
def progression(start: float, stop: float, step: float, dtype: str) -> Array:
    return run("Range", *(np.array(number).astype(dtype) for number in (start, stop, step)))


@backend.kernel("fill", dtypes=TYPES)
def fill(shape: Shape, value: float, dtype: str) -> Array:
    return run("ConstantOfShape", int64s(shape), value=onnx.numpy_helper.from_array(np.array([value]).astype(dtype)))
