"""prelu and pow. ONNX has no squared difference."""

from acl_validate.backends.onnxruntime.adapter import backend, run
from acl_validate.core.dtypes import Array


@backend.kernel("prelu", dtypes=["float32", "float16"])
def prelu(x: Array, slope: Array) -> Array:
    return run("PRelu", x, slope)


@backend.kernel("pow", dtypes=["float32", "float16", "float64"])
def power(x: Array, y: Array) -> Array:
    return run("Pow", x, y)
