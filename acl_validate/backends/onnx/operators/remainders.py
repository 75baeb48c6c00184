"""The remainder of a division. For floats, ONNX has only the one with the sign of the dividend."""

from acl_validate.backends.onnx.graph import Graph, Value
from acl_validate.backends.onnx.operators import STANDARD
from acl_validate.core.dtypes import FLOATS, INTEGERS


@STANDARD.builder("mod", name="fmod", dtypes=FLOATS, node="Mod", only={"sign": ["dividend"]})
@STANDARD.builder("mod", dtypes=INTEGERS, node="Mod")
def mod(graph: Graph, x: Value, y: Value, sign: str) -> Value:
    return graph.node("Mod", x, y, fmod=int(sign == "dividend"))
