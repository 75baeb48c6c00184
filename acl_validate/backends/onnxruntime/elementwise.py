"""Arithmetic on two operands."""

from acl_validate.backends.onnxruntime.adapter import CODES8, Graph, backend, encoding, run
from acl_validate.backends.onnxruntime.fused import activate
from acl_validate.core.dtypes import INTEGERS, Array

_NODES = {"add": "Add", "sub": "Sub", "mul": "Mul", "div": "Div", "maximum": "Max", "minimum": "Min"}
# The runtime has no kernel for the other activations in these types.
_FLOAT64 = (
    "none",
    "relu",
    "relu6",
    "clamp",
    "sigmoid",
    "tanh",
    "abs",
    "square",
    "sqrt",
    "swish",
    "linear",
    "scaled_tanh",
)
_WITH_RELU = ("int32", "int8")
_WITH_CLIP = ("uint8", "int64", "uint32", "uint64")


def _define(op: str, node: str) -> None:
    def kernel(x: Array, y: Array, activation: str, activation_args: tuple[float, ...], dtype: str) -> Array:
        graph = Graph()
        return graph.run(activate(graph, graph.node(node, x, y), activation, activation_args, dtype))

    backend.kernel(op, dtypes=["float32", "float16"])(kernel)
    backend.kernel(op, dtypes=["float64"], only={"activation": _FLOAT64})(kernel)
    backend.kernel(op, dtypes=_WITH_RELU)(kernel)
    backend.kernel(op, dtypes=_WITH_CLIP, only={"activation": ["none", "relu6", "clamp"]})(kernel)
    if node not in ("Max", "Min"):
        plain = [dtype for dtype in INTEGERS if dtype not in _WITH_RELU + _WITH_CLIP]
        backend.kernel(op, dtypes=plain, only={"activation": ["none"]})(kernel)


def _define_quantized(op: str, node: str) -> None:
    @backend.kernel(op, dtypes=CODES8)
    def kernel(
        x: Array,
        y: Array,
        x_scale: float,
        x_zero_point: int,
        y_scale: float,
        y_zero_point: int,
        out_scale: float,
        out_zero_point: int,
    ) -> Array:
        operands = x, *encoding(x, x_scale, x_zero_point), y, *encoding(y, y_scale, y_zero_point)
        return run(node, *operands, *encoding(x, out_scale, out_zero_point), domain="com.microsoft")


for _op, _node in _NODES.items():
    _define(_op, _node)
_define_quantized("add", "QLinearAdd")
_define_quantized("mul", "QLinearMul")
