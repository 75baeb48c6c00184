"""Functions of one tensor."""

from typing import Any

from acl_validate.backends.litert.nodes import Tensor, Type, node, options
from acl_validate.backends.litert.table import APPROXIMATE, QUANTIZED, QUANTIZED_8, kernel
from acl_validate.core.policies import Relative

_FLOATS = ("float32", "float16", "bfloat16")
_SIGNED_CODES = ("qasymm8_signed", "qsymm16")


def _register(op: str, operator: str, dtypes: tuple[str, ...], **declared: Any) -> None:
    @kernel(op, dtypes, **declared)
    def function(x: Tensor, result: Type) -> Any:
        return node(operator, [x], result)


_register("relu", "RELU", ("float32", *QUANTIZED))
_register("relu6", "RELU6", ("float32", *QUANTIZED))
_register("clamp", "RELU_N1_TO_1", ("float32", *QUANTIZED_8), name="relu_n1_to_1", only={"low": [-1], "high": [1]})
_register("clamp", "RELU_0_TO_1", ("float32", *QUANTIZED_8), name="relu_0_to_1", only={"low": [0], "high": [1]})
_register("elu", "ELU", ("float32", "qasymm8_signed"))
_register("hard_swish", "HARD_SWISH", ("float32",))
# It works in 16-bit fixed point, and truncates one product on purpose (kernels/internal/reference/hard_swish.h).
# LiteRT's TestQuantizedHardSwish, in kernels/activations_test.cc, allows it one step beyond the rounding.
_register("hard_swish", "HARD_SWISH", QUANTIZED_8, ulps=1)
_register("abs", "ABS", ("float32", "int16", "int32", *_SIGNED_CODES))
_register("neg", "NEG", (*_FLOATS, "int8", "int16", "int32", "int64"))
_register("square", "SQUARE", ("float32",))
_register("sign", "SIGN", ("float32", "float64", "int32"))
_register("floor", "FLOOR", _FLOATS)
_register("ceil", "CEIL", ("float32",))
_register("round", "ROUND", _FLOATS)
for _op in ("sqrt", "rsqrt", "exp"):
    _register(_op, _op.upper(), ("float32", *_SIGNED_CODES))
# XNNPACK's logarithm has an absolute error near 1. These are the limits of its own test, in test/unary-ops.h.
_register("log", "LOG", ("float32",), xnnpack={"tolerance": Relative(6 * 2**-23, absolute=2 * 2**-23)})
_register("log", "LOG", _SIGNED_CODES)
for _op in ("sin", "cos"):
    _register(_op, _op.upper(), ("float32", "float16"))

# The quantisation specification fixes these two operators' output scales and zero points.
for _op, _operator, _encodings in (
    ("sigmoid", "LOGISTIC", ((2**-8, 0), (2**-8, -128), (2**-15, 0))),
    ("tanh", "TANH", ((2**-7, 128), (2**-7, 0), (2**-15, 0))),
):
    _register(_op, _operator, _FLOATS)
    for _dtype, (_scale, _zero_point) in zip(QUANTIZED, _encodings):
        _only = {"out_scale": [_scale], "out_zero_point": [_zero_point]}
        _register(_op, _operator, (_dtype,), only=_only, ulps=APPROXIMATE[_dtype])


@kernel("leaky_relu", ("float32", "qsymm16"))
@kernel("leaky_relu", QUANTIZED_8, xnnpack={"ulps": 1})  # XNNPACK's test/unary-ops.h allows one step
def leaky_relu(x: Tensor, result: Type, slope: float) -> Any:
    return node("LEAKY_RELU", [x], result, options("LeakyRelu", alpha=slope))


@kernel("gelu", ("float32", "float16", *QUANTIZED))
def gelu(x: Tensor, result: Type, approximate: str) -> Any:
    return node("GELU", [x], result, options("Gelu", approximate=approximate == "tanh"))
