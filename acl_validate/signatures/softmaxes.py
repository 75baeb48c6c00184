"""Softmax and its logarithm."""

import math

from acl_validate.core.dtypes import FLOATS, QUANTIZED
from acl_validate.core.errors import require
from acl_validate.core.shapes import Shape
from acl_validate.signatures.attributes import Int, Real
from acl_validate.signatures.reduction import reduced_axes
from acl_validate.signatures.registry import define
from acl_validate.signatures.signature import Signature


def _like_x(x: Shape, axis: int, beta: float) -> Shape:
    reduced_axes(x, (axis,))
    require(0 < beta < math.inf, "beta must be positive and finite")
    return x


# `axis` is one axis, as in ONNX from opset 13. `beta` multiplies x first, as in ACL and LiteRT.
for _name in ("softmax", "log_softmax"):
    define(Signature(_name, ["x"], {"axis": Int(-1), "beta": Real(1.0)}, dtypes=FLOATS + QUANTIZED, output=_like_x))
