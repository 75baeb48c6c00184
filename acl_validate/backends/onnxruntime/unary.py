"""Functions of one tensor."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from acl_validate.backends.onnxruntime.adapter import CODES8, DOUBLE, SINGLE, backend, encoding, run
from acl_validate.core.dtypes import FLOATS, INTEGERS, SIGNED, Array

_CLIPPED = (*DOUBLE, "int32", "int8", "int64", "uint8", "uint32", "uint64")
_CONTRIB: dict[str, Any] = {"domain": "com.microsoft"}

_PLAIN = {
    "relu": ("Relu", (*DOUBLE, "int32", "int8")),
    "abs": ("Abs", DOUBLE + SIGNED),
    "neg": ("Neg", DOUBLE + SIGNED),
    "sign": ("Sign", FLOATS + INTEGERS),
    "hard_swish": ("HardSwish", SINGLE),
    **{op: (op.title(), SINGLE) for op in ("softplus", "erf")},
    **{op: (op.title(), DOUBLE) for op in ("sigmoid", "tanh", "sqrt", "reciprocal", "exp", "log", "sin", "cos")},
    **{op: (op.title(), DOUBLE) for op in ("floor", "ceil", "round")},
}


def _define(op: str, node: str, dtypes: Sequence[str]) -> None:
    @backend.kernel(op, dtypes=dtypes)
    def kernel(x: Array) -> Array:
        return run(node, x)


for _op, (_node, _dtypes) in _PLAIN.items():
    _define(_op, _node, _dtypes)


@backend.kernel("clamp", dtypes=_CLIPPED)
def clamp(x: Array, low: float, high: float) -> Array:
    """An absent limit is the type's largest finite value to ONNX, so floats are given their infinities."""
    limits = (None if math.isinf(v) and x.dtype.kind != "f" else np.asarray(v).astype(x.dtype) for v in (low, high))
    return run("Clip", x, *limits)


@backend.kernel("relu6", dtypes=_CLIPPED)
def relu6(x: Array) -> Array:
    return clamp(x, 0, 6)


@backend.kernel("leaky_relu", dtypes=SINGLE)
def leaky_relu(x: Array, slope: float) -> Array:
    return run("LeakyRelu", x, alpha=slope)


@backend.kernel("elu", dtypes=SINGLE)
def elu(x: Array, alpha: float) -> Array:
    return run("Elu", x, alpha=alpha)


@backend.kernel("hard_sigmoid", dtypes=SINGLE)
def hard_sigmoid(x: Array, alpha: float, beta: float) -> Array:
    return run("HardSigmoid", x, alpha=alpha, beta=beta)


@backend.kernel("gelu", dtypes=SINGLE)
def gelu(x: Array, approximate: str) -> Array:
    return run("Gelu", x, approximate=approximate)


@backend.kernel("swish", dtypes=SINGLE)
def swish(x: Array, beta: float) -> Array:
    return run("QuickGelu", x, alpha=beta, **_CONTRIB)


# The runtime keeps these two from ONNX's first operator sets.
@backend.kernel("linear", dtypes=["float32"])
def linear(x: Array, a: float, b: float) -> Array:
    return run("Affine", x, alpha=a, beta=b, opset=9)


@backend.kernel("scaled_tanh", dtypes=["float32"])
def scaled_tanh(x: Array, a: float, b: float) -> Array:
    return run("ScaledTanh", x, alpha=a, beta=b, opset=9)


@backend.kernel("sigmoid", dtypes=CODES8)
def quantized_sigmoid(x: Array, x_scale: float, x_zero_point: int, out_scale: float, out_zero_point: int) -> Array:
    encodings = *encoding(x, x_scale, x_zero_point), *encoding(x, out_scale, out_zero_point)
    return run("QLinearSigmoid", x, *encodings, **_CONTRIB)


@backend.kernel("leaky_relu", dtypes=CODES8)
def quantized_leaky_relu(
    x: Array, slope: float, x_scale: float, x_zero_point: int, out_scale: float, out_zero_point: int
) -> Array:
    encodings = *encoding(x, x_scale, x_zero_point), *encoding(x, out_scale, out_zero_point)
    return run("QLinearLeakyRelu", x, *encodings, alpha=slope, **_CONTRIB)
