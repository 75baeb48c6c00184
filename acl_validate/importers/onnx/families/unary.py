"""Functions of one tensor, element by element."""

from acl_validate.importers.layers.layer import Layer, need
from acl_validate.importers.onnx.nodes import Node, maps

_SAME_NAME = "Abs Atan Ceil Cos Erf Exp Floor Log Neg Reciprocal Relu Round Sigmoid Sign Sin Softplus Sqrt Tanh"
# The operator, and for each of its attributes the node's.
_UNARY: dict[str, tuple[str, dict[str, str]]] = {
    **{name: (name.lower(), {}) for name in _SAME_NAME.split()},
    "IsNaN": ("is_nan", {}),
    "Not": ("logical_not", {}),
    "BitwiseNot": ("bitwise_not", {}),
    "HardSwish": ("hard_swish", {}),
    "HardSigmoid": ("hard_sigmoid", {"alpha": "alpha", "beta": "beta"}),
    "LeakyRelu": ("leaky_relu", {"slope": "alpha"}),
    "Elu": ("elu", {"alpha": "alpha"}),
    "Swish": ("swish", {"beta": "alpha"}),
    "Gelu": ("gelu", {"approximate": "approximate"}),
    "com.microsoft.Gelu": ("gelu", {}),
}


@maps(*_UNARY)
def _unary(node: Node) -> Layer:
    op, names = _UNARY[node.op_type]
    return Layer(op, {"x": node[0]}, {ours: node.get(theirs) for ours, theirs in names.items()})


@maps("IsInf")
def _is_inf(node: Node) -> Layer:
    signs = [sign for sign in ("positive", "negative") if node.get(f"detect_{sign}")]
    need(signs, "it detects neither infinity")
    return Layer("is_inf", {"x": node[0]}, {"sign": "any" if len(signs) == 2 else signs[0]})


@maps("Clip")
def _clip(node: Node) -> Layer:
    low, high = node.number("min", 1), node.number("max", 2)
    if (low, high) == (0, 6):
        return Layer("relu6", {"x": node[0]})
    return Layer("clamp", {"x": node[0]}, {"low": low, "high": high})
