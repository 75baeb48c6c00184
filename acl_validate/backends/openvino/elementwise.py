"""Arithmetic, comparisons and logic on operands that broadcast."""

from functools import partial

import openvino.opset15 as ops
from openvino import Node
from openvino.utils.node_factory import NodeFactory

from acl_validate.backends.openvino.nodes import ints, rank_of
from acl_validate.backends.openvino.table import UNORDERED_NAN, builder
from acl_validate.backends.table import binary, unary

_dynamic = partial(builder, dynamic=True)
_NUMBERS = ("float32", "int32")

for _op, _function in {"add": ops.add, "sub": ops.subtract, "mul": ops.multiply}.items():
    builder(_op)(binary(_function))
    _dynamic(_op, ["int32"])(binary(_function))
builder("div")(binary(ops.divide))
for _op in ("maximum", "minimum"):
    _dynamic(_op, _NUMBERS, **UNORDERED_NAN)(binary(getattr(ops, _op)))
for _op in ("equal", "not_equal", "less", "less_equal", "greater", "greater_equal"):
    _dynamic(_op, _NUMBERS)(binary(getattr(ops, _op)))
_dynamic("squared_difference", _NUMBERS)(binary(ops.squared_difference))
_dynamic("pow")(binary(ops.power))
_dynamic("select", _NUMBERS)(lambda x, y, condition: ops.select(condition, x, y))

for _kind, _dtypes in (("logical", ["bool"]), ("bitwise", ["int32", "uint8"])):
    _dynamic(f"{_kind}_not", _dtypes)(unary(getattr(ops, f"{_kind}_not")))
    for _op in ("and", "or", "xor"):
        _dynamic(f"{_kind}_{_op}", _dtypes)(binary(getattr(ops, f"{_kind}_{_op}")))


@_dynamic("div", ["int32"])
def integer_div(x: Node, y: Node, division: str) -> Node:
    """Python's function for Divide has no way to ask for truncation."""
    return NodeFactory("opset1").create("Divide", [x, y], {"m_pythondiv": division == "floor"})


@_dynamic("prelu")
def prelu(x: Node, slope: Node) -> Node:
    """A slope of one axis would be taken for the channels', so it is given the rank of x."""
    missing = rank_of(x) - rank_of(slope)
    return ops.prelu(x, ops.unsqueeze(slope, ints(range(missing))) if missing else slope)
