"""Quantising a tensor with a scale and zero point that are fitted to its own range."""

from acl_validate.signatures.registry import define
from acl_validate.signatures.signature import Output, Signature

# Gives (codes, scale, zero point): ONNX's DynamicQuantizeLinear.
define(
    Signature(
        "dynamic_quantize",
        ["x"],
        dtypes=("float32",),
        output=lambda x: [Output(x, "uint8"), Output((), "float32"), Output((), "uint8")],
    )
)
