"""The nodes that the runtime's optimisers write into a transformer."""

from acl_validate.backends.onnx.graph import Graph, Value
from acl_validate.backends.onnxruntime.operators import CONTRIB, OWN, SINGLE


@OWN.builder("bias_gelu", dtypes=SINGLE, replaces=True)
def bias_gelu(graph: Graph, x: Value, bias: Value, approximate: str) -> Value:
    return graph.node("BiasGelu" if approximate == "none" else "FastGelu", x, bias, domain=CONTRIB)


@OWN.builder("batched_gemm", dtypes=SINGLE, replaces=True)
def batched_gemm(graph: Graph, a: Value, b: Value, alpha: float, transpose_a: bool, transpose_b: bool) -> Value:
    flags = {"transA": int(transpose_a), "transB": int(transpose_b)}
    return graph.node("FusedMatMul", a, b, domain=CONTRIB, alpha=float(alpha), **flags)
