"""What is folded into a matrix product: a bias, a scale, transposes, batch norm, an activation."""

from collections.abc import Iterator

from acl_validate.core.shapes import Shape
from acl_validate.graphs.patterns.convolutions import ACTIVATIONS
from acl_validate.graphs.patterns.pattern import Pattern, Shapes


def _layer(rows: Shape, depth: int, width: int) -> Shapes:
    """w0 and w6 are weights, w1 to w5 have a value for each column, and x1 is a residual."""
    weights = dict.fromkeys(("w0", "w6"), (depth, width))
    columns = dict.fromkeys(("w1", "w2", "w3", "w4", "w5"), (width,))
    return {"x0": (*rows, depth), "x1": (*rows, width), **weights, **columns}


def _square(*ranks: int) -> Shapes:
    return {f"x{position}": (4,) * rank for position, rank in enumerate(ranks)}


_MATRICES = [_layer((5,), 5, 5), _layer((1,), 64, 35), _layer((19,), 33, 16)]
_SIZES = [*_MATRICES, _layer((2, 7), 16, 24), _layer((), 9, 6)]
_BATCHES = [_layer((4, 4), 4, 4), _layer((2, 7), 16, 24)]


def patterns() -> Iterator[Pattern]:
    yield from _folded()
    yield from _transposed()
    for name, activation in ACTIVATIONS.items():
        text = f"y = x0 @ w0 + w1; {activation}"
        yield Pattern(f"matmul with a bias and {name}", text, _SIZES[:4:3], has_near_misses=name in ("relu", "gelu"))


def _folded() -> Iterator[Pattern]:
    yield Pattern("matmul with a bias", "x0 @ w0 + w1", _SIZES)
    yield Pattern("batched matmul with a bias", "x0 @ w0 + w1", _BATCHES[:1])
    yield Pattern("matmul with a residual", "x0 @ w0 + w1 + x1", _SIZES)
    yield Pattern("matmul with a scale for each column", "(x0 @ w0 + w1) * w2", _SIZES)
    yield Pattern("matmul, scaled", "x0 @ w0 * 0.375", _SIZES)
    yield Pattern("matmul, divided", "x0 @ w0 / 3", _SIZES)
    yield Pattern("matmul of scaled operands", "(x0 * 0.375) @ (x1 / 3)", [_square(2, 2), _square(3, 2), _square(2, 1)])
    yield Pattern(
        "matmul with batch norm", "batch_norm(x0 @ w0, w2, w3, w4, w5, epsilon=0.01)", [*_MATRICES, _BATCHES[0]]
    )
    yield Pattern("two matmuls of one input", "swish(x0 @ w0) * (x0 @ w6)", _SIZES[:4])
    yield Pattern("two matmuls added", "x0 @ w0 + x1 @ w6", _MATRICES[:1])
    yield Pattern(
        "matmul between reshapes", "reshape(reshape(x0, shape=(16, 4)) @ w0 + w1, shape=(4, 4, 4))", _BATCHES[:1]
    )
    yield Pattern("gemm with a sum", "gemm(x0, w0, alpha=0.5, beta=2) + x1", _MATRICES)
    yield Pattern("gemm with a scale and a shift", "gemm(x0, w0, w1, alpha=0.5, beta=2) * w2 + w3", _MATRICES)
    yield Pattern("gemm with batch norm", "batch_norm(gemm(x0, w0, w1, alpha=0.5, beta=2), w2, w3, w4, w5)", _MATRICES)
    yield Pattern("gemm with leaky_relu", "leaky_relu(gemm(x0, w0, w1, alpha=0.5, beta=2), slope=0.25)", _MATRICES)


def _transposed() -> Iterator[Pattern]:
    flip, flip_last, batch_last = "perm=(1, 0)", "perm=(0, 2, 1)", "perm=(1, 2, 0)"
    partners = [_square(2, 2), _square(2, 1), _square(2, 3)]
    yield Pattern("matmul of a transposed left operand", f"permute(x0, {flip}) @ x1", partners)
    yield Pattern("matmul of a transposed right operand", f"x1 @ permute(x0, {flip})", partners)
    yield Pattern("matmul, transposed and scaled", f"permute(x0, {flip}) @ x1 * 0.375", partners)
    yield Pattern("matmul with a transposed result", f"permute(x0 @ w0 + w1, {flip})", _MATRICES)
    batched = [_square(3, 3), _square(3, 2), _square(3, 1), _square(3, 4)]
    yield Pattern("batched matmul, transposed", f"x1 @ permute(x0, {flip_last})", batched)
    yield Pattern("batched matmul with the batch moved", f"permute(x0, {batch_last}) @ x1", batched)
    yield Pattern("a matrix times its own transpose", f"x0 @ permute(x0, {flip})", [_square(2), {"x0": (3, 17)}])
    yield Pattern(
        "gemm of transposed operands", f"gemm(permute(x0, {flip}), permute(x1, {flip}), transpose_a=True)", partners[:1]
    )
    yield Pattern("gemm with a transposed result", f"permute(gemm(x0, w0, transpose_b=True), {flip})", _MATRICES[:1])
    yield Pattern("gemm with a bias and a transposed result", f"permute(gemm(x0, w0, w1), {flip})", _MATRICES)
