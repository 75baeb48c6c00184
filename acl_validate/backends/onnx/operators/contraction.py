"""Contractions."""

from acl_validate.backends.onnx.graph import Graph, Value, like
from acl_validate.backends.onnx.operators import STANDARD


@STANDARD.builder("einsum", node="Einsum")
def einsum(graph: Graph, a: Value, b: Value | None, equation: str) -> Value:
    terms = zip(equation.partition("->")[0].split(","), (a, b))
    if b is not None and len({x.ndim - len(term) for term, x in terms if x and "..." in term}) > 1:
        a, b = _with_like_ellipses(graph, a, b, equation)
    return graph.node("Einsum", a, b, equation=equation)


def _with_like_ellipses(graph: Graph, a: Value, b: Value, equation: str) -> tuple[Value, Value]:
    """ONNX wants each ellipsis to stand for as many axes."""
    first, second = equation.partition("->")[0].split(",")
    spare = max(a.ndim - len(first), b.ndim - len(second))

    def widened(x: Value, term: str) -> Value:
        start = term.index(".")
        return graph.reshape(x, (*x.shape[:start], *(1,) * (spare - x.ndim + len(term)), *x.shape[start:]))

    return widened(a, first), widened(b, second)


@STANDARD.builder("batched_gemm", node="MatMul")
def batched_gemm(graph: Graph, a: Value, b: Value, alpha: float, transpose_a: bool, transpose_b: bool) -> Value:
    """As exporters write the scores of attention."""

    def operand(x: Value, transpose: bool) -> Value:
        return graph.transpose(x, (*range(x.ndim - 2), x.ndim - 1, x.ndim - 2)) if transpose else x

    product = graph.node("MatMul", operand(a, transpose_a), operand(b, transpose_b))
    return product if alpha == 1 else graph.node("Mul", product, like(a, alpha))
