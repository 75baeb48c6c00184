"""What optimisers cancel or merge: chains of transposes, reshapes and casts; clips in a row; algebraic identities."""

import itertools
from collections.abc import Iterator

from acl_validate.graphs.patterns.pattern import Pattern

_CUBE = [{"x0": (4, 4, 4), "x1": (4, 4, 4), "x2": (4, 4, 4), "w0": (4,), "w1": (4,)}]
_SIZES = [*_CUBE, {"x0": (2, 3, 19), "x1": (2, 3, 19), "x2": (2, 3, 19), "w0": (19,), "w1": (19,)}]
_TURN, _BACK = "perm=(1, 2, 0)", "perm=(2, 0, 1)"

# An optimiser pushes a transpose through these, and must change their axes to suit.
_BETWEEN_TRANSPOSES = (
    "relu(y)",
    "y + w0",
    "y * x1",
    "softmax(y, axis=1)",
    "layer_norm(y, w0, axis=-1)",
    "reduce_sum(y, axes=0, keepdims=True)",
    "unsqueeze(reduce_max(y, axes=1, keepdims=False), axes=0)",
    "concat(y, x1, axis=1)",
    "pad(y, pads=((0, 1), (2, 0), (0, 0)))",
    "slice(y, start=(1, 0, 3), stop=(4, 4, 0), step=(1, 2, -1))",
    "tile(y, repeats=(1, 2, 3))",
    "reshape(y, shape=(2, 8, 4))",
    "cast(argmax(y, axis=1, keepdims=True), to=float32)",
)
_MOVES = {
    "transposes that cancel": f"-permute(permute(x0, {_TURN}), {_BACK})",
    "transposes in a row": f"permute(permute(x0, {_TURN}), perm=(0, 2, 1))",
    "two transposed operands": f"permute(x0, {_TURN}) - permute(x1, {_TURN})",
    "reshapes in a row": "-reshape(reshape(reshape(x0, shape=(16, 4)), shape=(2, 32)), shape=(4, 4, 4))",
    "a transpose between reshapes": (
        "reshape(permute(reshape(x0, shape=(4, 2, 2, 4)), perm=(0, 2, 1, 3)), shape=(4, 4, 4))"
    ),
    "depth to space": (
        "reshape(permute(reshape(x0, shape=(1, 2, 2, 1, 4, 4)), perm=(0, 3, 4, 1, 5, 2)), shape=(1, 1, 8, 8))"
    ),
    "a transpose of an axis of size 1": "permute(reshape(x0, shape=(4, 1, 16)), perm=(2, 1, 0))",
    "unsqueeze and squeeze": "squeeze(unsqueeze(x0, axes=(0, 2)), axes=2) + w0",
    "split and joined again": "a, b = split(x0, sizes=(1, 3), axis=1); concat(a, b, axis=1)",
    "split and joined in another order": "a, b = split(x0, sizes=(2, 2), axis=1); concat(b, a, axis=1)",
    "joined and split again": "a, b = split(concat(x0, x1, axis=1), sizes=(3, 5), axis=1); -a; -b",
    "joins in a row": "concat(concat(x0, x1, axis=1), concat(x2, x0, axis=1), axis=1)",
    "slices in a row": "slice(slice(x0, start=1, stop=4, step=1), start=0, stop=3, step=2)",
    "a slice of everything, with a step": "-slice(x0, start=0, stop=100, step=(1, 1, 2))",
    "slices that make a split": "slice(x0, start=0, stop=(4, 4, 2)) * slice(x0, start=(0, 0, 2), stop=4)",
    "slices that overlap": "slice(x0, start=0, stop=(4, 4, 2)) * slice(x0, start=(0, 0, 1), stop=(4, 4, 3))",
    "reversed twice": "reverse(reverse(x0, axes=1), axes=1) + w0",
    "pads in a row": "pad(pad(x0, pads=1, value=1), pads=1)",
    "sums in a row": "reduce_sum(reduce_sum(x0, axes=1, keepdims=False), axes=1, keepdims=False)",
    "a mean of a scaled tensor": "reduce_mean(x0 * w0, axes=1, keepdims=True)",
    "a maximum of a negated tensor": "reduce_max(x0 * -2, axes=1, keepdims=True)",
}
_IDENTITIES = (
    *("relu(x0 + 0)", "relu(x0 - 0)", "relu(x0 * 1)", "relu(x0 / 1)", "relu(x0 ** 1)", "x0 * 0 + x1", "x0 * -1 + x1"),
    *(
        "1 / x0 * x1",
        "x0 / x1 / x2",
        "x0 + w0 + w1",
        "x0 * w0 * w1",
        "(x0 + w0) * w1",
        "x0 - w0 - w1",
        "x0 * 3 / 4 + 2",
    ),
    *("x0 * x1 + x0 * x2", "x0 - x0 + x1", "x0 + x1 - x1", "-(-x0) - -x1", "(x0 - x1) ** 2", "x0 ** -1", "x0 ** 3"),
    *("sqrt(x0 ** 2)", "(x0 ** 2) ** 0.5", "sqrt(abs(x0)) ** 2", "1 / sqrt(abs(x0))", "abs(x0) ** -0.5", "abs(-x0)"),
    *("log(exp(x0))", "exp(x0) * exp(-x1 / 4)", "reciprocal(reciprocal(x0))", "floor(x0 + 0.5)", "floor(x0 / x1)"),
    *(
        "select(x0, x1, logical_not(less(x0, x1)))",
        "select(x0, 0, greater(x0, 0))",
        "select(x0, x0 * 0.25, greater(x0, 1))",
    ),
    # These differ only in an attribute, so they are no common subexpression.
    *("leaky_relu(x0, slope=0.25) + leaky_relu(x0, slope=0.5)", "softmax(x0, axis=0) - softmax(x0, axis=1)"),
    *("(x0 - x1) * (x1 - x0)", "x0 * 2 + x0 * 3"),
)
# Division rounds here, so much that holds for real numbers does not.
_OF_INTEGERS = (
    "1 / a * b",
    "a / 3 * 3",
    "a * 3 / 2",
    "a / 2 / 3",
    "a / 4",
    "(a + 1) / 2 + b",
)
_CLIPS = (
    "relu(y)",
    "clamp(y, low=-2, high=3)",
    "clamp(y, low=1, high=5)",
    "clamp(y, low=-5, high=-1)",
    "minimum(y, 2)",
    "maximum(y, 4)",
)


def patterns() -> Iterator[Pattern]:
    for name, text in _MOVES.items():
        yield Pattern(name, text, _CUBE)
    for call in _BETWEEN_TRANSPOSES:
        yield Pattern("an operator between transposes", f"y = permute(x0, {_TURN}); permute({call}, {_BACK})", _CUBE)
    for text in _IDENTITIES:
        yield Pattern(f"the identity in {text}", text, _SIZES)
    for text in _OF_INTEGERS:
        whole = f"a = cast(select(x0 - 1, x0 + 1, less(x0, 0)), to=int32); b = cast(x1, to=int32); {text}"
        yield Pattern(f"the integers in {text}", whole, _CUBE, dtypes=["float32"], has_near_misses=False)
    for first, second in itertools.product(_CLIPS, repeat=2):
        yield Pattern("clips in a row", f"y = x0; y = {first}; {second}", _CUBE, has_near_misses=False)
    yield from _casts()


def _casts() -> Iterator[Pattern]:
    """A cast through a type that loses something is no identity."""
    for middle in ("float64", "float32", "float16", "int32", "int8", "bool"):
        for last in ("float32", "int32", "bool"):
            if middle != last:
                text = f"cast(cast(x0 / 4, to={middle}), to={last})"
                yield Pattern(f"casts through {middle} to {last}", text, _CUBE, has_near_misses=False)
    for middle in ("int8", "uint8", "int16", "int64", "float64", "bool"):
        text = f"cast(cast(x0, to={middle}), to=int32)"
        yield Pattern(f"integers cast through {middle}", text, _CUBE, types={"x0": "int32"}, dtypes=["float32"])
    for text in _IDENTITIES[:8]:  # one rewrite removes the cast while another moves the edge that it feeds
        uncast = f"x0 = cast(x0, to=float32); x1 = cast(x1, to=float32); {text}"
        yield Pattern(f"a needless cast before {text}", uncast, _CUBE, dtypes=["float32"], has_near_misses=False)
    yield Pattern(
        "arithmetic between casts", "cast(cast(x0, to=float32) * 3 + 1, to=float16)", _SIZES, dtypes=["float16"]
    )
