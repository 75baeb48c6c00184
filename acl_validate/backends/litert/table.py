"""The table of LiteRT's operators, and the types and attributes that several of them share.

A function in the table takes a `Tensor` for each input, which carries its scale and zero point, and returns the
results of the nodes that it makes. It may also name `result`: the `Type` of an output that is stored like the first
input. The option `xnnpack` holds what its kernel declares besides while that delegate is on.
"""

from typing import Any

from acl_validate.backends.litert.nodes import Tensor, Type, plain
from acl_validate.backends.table import Table
from acl_validate.core.errors import Unsupported

TABLE = Table(__package__, xnnpack={})
kernel = TABLE.add

# Two sets of types that several of the operators that only move data take.
BASIC = ("float32", "int8", "int16", "int32", "int64", "uint8")
MOST = (*BASIC, "float16", "bfloat16", "bool")
QUANTIZED_8 = ("qasymm8", "qasymm8_signed")
QUANTIZED = (*QUANTIZED_8, "qsymm16")
# The 16-bit sigmoid, tanh and softmax are approximations. LiteRT's kernels/activations_test.cc explains why, and sets
# kQuantizedToleranceInt16 to 2^-11, which is 16 output steps of 2^-15.
APPROXIMATE = {dtype: 16 * (dtype == "qsymm16") for dtype in QUANTIZED}
# LiteRT gives NaN no place in the order of a maximum or minimum, and the result depends on where the NaN lies.
UNORDERED_NAN: dict[str, Any] = {"nan": "unchecked"}
BOOL = plain(bool)

# The schema's ActivationFunctionType and Padding. With auto_pad="none" the pads stay at their default of 0.
ACTIVATIONS = {"none": 0, "relu": 1, "clamp": 2, "relu6": 3}
FUSED: dict[str, list[Any]] = {"activation": list(ACTIVATIONS), "activation_args": [(), (-1.0, 1.0)]}
PADDINGS = {"same_upper": 0, "valid": 1, "none": 1}


def same_encoding(result: Type, *inputs: Tensor) -> Type:
    """For operators that move or select codes, LiteRT's quantisation specification wants one scale and zero point."""
    if any(tensor.type != result for tensor in inputs):
        raise Unsupported("this operator needs the same scale and zero point on its inputs and its output")
    return result
