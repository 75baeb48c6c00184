"""Matrix products in floats, quantised types and integers, and the folding of batch norm into a layer's weights."""

import math
from typing import Any

from acl_validate.core.dtypes import DTYPES, FLOAT8S, FLOATS, QUANTIZED
from acl_validate.core.errors import require
from acl_validate.core.shapes import Shape, shape_text
from acl_validate.signatures.attributes import Choice, Flag, Int, Ints, Real
from acl_validate.signatures.registry import define
from acl_validate.signatures.rules.activations import FUSED, check_activation
from acl_validate.signatures.rules.broadcasting import broadcast_shapes
from acl_validate.signatures.rules.requirements import from_front, require_finite, require_held, require_vectors
from acl_validate.signatures.rules.weights import BIAS, PRODUCTS_PER_ELEMENT, WEIGHTS_DTYPE, check_weights_dtype
from acl_validate.signatures.signature import Input, Output, Signature


def _product(a: Shape, b: Shape) -> Shape:
    """NumPy's rule: leading axes broadcast, and a vector is a row of `a` or a column of `b`, dropped afterwards."""
    require(a and b, "a and b need at least one axis")
    depth = b[-2] if len(b) > 1 else b[0]
    require(a[-1] == depth, f"cannot multiply {shape_text(a)} by {shape_text(b)}: {a[-1]} is not {depth}")
    return (*broadcast_shapes(a[:-2], b[:-2]), *a[-2:-1], *b[-1:][: len(b) - 1])


def _product_work(a: Shape, b: Shape) -> int:
    return math.prod(_product(a, b)) * a[-1] // PRODUCTS_PER_ELEMENT


def _batches_differ(a: Shape, b: Shape) -> bool:
    return a[:-2] != b[:-2]


def _matmul(a: Shape, b: Shape, b_dtype: str, out_dtype: str, dtype: str) -> Output:
    check_weights_dtype("b_dtype", b_dtype, dtype)
    require(len(b) > 1 or b_dtype != "qsymm8_per_channel", "a per-channel b needs columns")
    if out_dtype == "same":
        return Output(_product(a, b))
    wider = DTYPES[dtype].kind == "float" and DTYPES[out_dtype].storage.itemsize > DTYPES[dtype].storage.itemsize
    require(wider, f"out_dtype={out_dtype} needs a narrower float as dtype")
    return Output(_product(a, b), out_dtype)


def _has_wider_outputs(dtype: str) -> bool:
    return DTYPES[dtype].kind == "float" and DTYPES[dtype].storage.itemsize < 4


_OUT_DTYPE = Choice("same", values=("same", "float32", "float16", "bfloat16"), applies=_has_wider_outputs)

# A per-channel b has a scale for each column. `out_dtype` is a wider float for the result, as float8 kernels give.
define(
    Signature(
        "matmul",
        ["a", Input("b", channel_axis=-1, constant=True)],
        {"b_dtype": WEIGHTS_DTYPE, "out_dtype": _OUT_DTYPE},
        dtypes=FLOATS + FLOAT8S + QUANTIZED,
        output=_matmul,
        work=_product_work,
        broadcasts=_batches_differ,
    )
)


def _gemm(a: Shape, b: Shape, c: Shape | None, transpose_a: bool, transpose_b: bool, **rest: Any) -> Shape:
    require(len(a) == len(b) == 2, f"a and b must be matrices, not {shape_text(a)} and {shape_text(b)}")
    require_finite(alpha=rest["alpha"], beta=rest["beta"])
    check_activation(rest["activation"], rest["activation_args"], rest["dtype"])
    shape = _product(a[::-1] if transpose_a else a, b[::-1] if transpose_b else b)
    if c is not None:
        require(broadcast_shapes(c, shape) == shape, f"c must broadcast to {shape_text(shape)}, not {shape_text(c)}")
    return shape


# activation(alpha a b + beta c). A transposed operand is stored as (K, M) or (N, K); c broadcasts to (M, N).
define(
    Signature(
        "gemm",
        ["a", Input("b", constant=True), Input("c", optional=True, constant=True)],
        {"alpha": Real(1.0), "beta": Real(1.0), "transpose_a": Flag(False), "transpose_b": Flag(False), **FUSED},
        output=_gemm,
        work=lambda a, b, transpose_b: math.prod(a) * b[0 if transpose_b else 1] // PRODUCTS_PER_ELEMENT,
        broadcasts=lambda **arguments: arguments["c"] not in (None, _gemm(**arguments)),
    )
)


def _fully_connected(x: Shape, weights: Shape, bias: Shape | None, axis: int, dtype: str, **rest: Any) -> Shape:
    from_front([axis], len(x))
    depth = math.prod(x[axis:])
    require(len(weights) == 2 and weights[1] == depth, f"weights must be M x {depth}, not {shape_text(weights)}")
    require_vectors(weights[0], bias=bias)
    check_activation(rest["activation"], rest["activation_args"], dtype)
    check_weights_dtype("weights_dtype", rest["weights_dtype"], dtype)
    return (*x[:axis], weights[0])


# weights: (M, K). The axes of x from `axis` on are flattened into K: -1 as in torch, 1 after a convolution.
define(
    Signature(
        "fully_connected",
        ["x", "weights", BIAS],
        {"axis": Int(-1), **FUSED, "weights_dtype": WEIGHTS_DTYPE},
        dtypes=FLOATS + QUANTIZED,
        output=_fully_connected,
        work=lambda x, weights: math.prod(x) * weights[0] // PRODUCTS_PER_ELEMENT,
    )
)


def _integer_gemm(a: Shape, b: Shape, a_zero_point: int, b_zero_point: int, b_dtype: str, dtype: str) -> Output:
    require(b_dtype != dtype, f"write b_dtype=same for {dtype}")
    require_held("a_zero_point", a_zero_point, dtype)
    require_held("b_zero_point", b_zero_point, dtype if b_dtype == "same" else b_dtype)
    return Output(_product(a, b), "int32")


# (a - a_zero_point) (b - b_zero_point) as int32, with matmul's shapes: ONNX's MatMulInteger and ACL's GEMMLowp core.
define(
    Signature(
        "integer_gemm",
        ["a", Input("b", constant=True)],
        {"a_zero_point": Int(0), "b_zero_point": Int(0), "b_dtype": Choice("same", values=("same", "int8", "uint8"))},
        dtypes=("uint8", "int8"),
        output=_integer_gemm,
        work=_product_work,
        broadcasts=_batches_differ,
    )
)


def _output_stage(
    x: Shape, bias: Shape | None, stage: str, multiplier: int, shift: int, offset: int, limits: Shape, to: str
) -> Output:
    require(x, "x needs at least one axis")
    require_vectors(x[-1], bias=bias)
    require(multiplier < 2**31 and abs(offset) < 2**31, "multiplier and offset must be values of int32")
    least = -30 if stage == "fixed_point" else 0
    require(least <= shift <= 31, f"shift must be from {least} to 31 for stage={stage}")
    inside = len(limits) == 2 and DTYPES[to].min <= limits[0] <= limits[1] <= DTYPES[to].max
    require(not limits or inside, f"limits must be (low, high), values of {to} with low <= high")
    return Output(x, to)


# Brings int32 sums, plus a bias along the last axis, down to the type `to`, clamped to `limits` (low, high) if given.
# - "fixed_point" (ACL's QUANTIZE_DOWN_FIXEDPOINT): round(round(x multiplier / 2^31) / 2^shift) + offset. A negative
#   shift multiplies x first.
# - "integer" (ACL's QUANTIZE_DOWN): ((x + offset) multiplier) >> shift.
define(
    Signature(
        "gemm_output_stage",
        ["x", Input("bias", optional=True)],
        {
            "multiplier": Int(minimum=0),
            "shift": Int(),
            "to": Choice(values=("uint8", "int8", "int16")),
            "offset": Int(0),
            "stage": Choice("fixed_point", values=("fixed_point", "integer")),
            "limits": Ints(()),
        },
        dtypes=("int32",),
        output=_output_stage,
    )
)


def _folded(weights: Shape, **rest: Any) -> list[Output]:
    require(len(weights) >= 2, f"weights must be (M, ...) with at least two axes, not {shape_text(weights)}")
    require_finite(epsilon=rest["epsilon"])
    require_vectors(weights[0], **{name: rest[name] for name in ("mean", "variance", "bias", "gamma", "beta")})
    return [Output(weights), Output(weights[:1], moves=False)]


# The weights and bias of one layer that does the work of a layer (weights, bias) and the batch norm after it.
define(
    Signature(
        "fold_batch_norm",
        [
            Input("weights", moves=True),
            "mean",
            "variance",
            *(Input(name, optional=True) for name in ("bias", "gamma", "beta")),
        ],
        {"epsilon": Real(1e-5, minimum=0)},
        output=_folded,
    )
)
