"""The types and cases in which the CPU provider has the standard operators. One that is not named has them all."""

from collections.abc import Callable
from functools import partial

from acl_validate.backends.onnx.graph import Value
from acl_validate.backends.onnx.table import refuse_if
from acl_validate.backends.onnxruntime.operators import DOUBLE, OWN, SINGLE, TYPES
from acl_validate.core.dtypes import FLOATS, INTEGERS, SIGNED
from acl_validate.core.policies import Absolute
from acl_validate.core.shapes import LAYOUTS, Shape
from acl_validate.signatures.rules.windows import PadPairs

_WIDE = (*DOUBLE, "int32", "int64")
_CLIPPED = (*_WIDE, "int8", "uint8", "uint32", "uint64")
_BYTES = ("int8", "uint8")

_DTYPES = {
    ("mean_stddev_norm", "rnn_cell", "lstm_cell"): ("float32",),
    ("softplus", "erf", "prelu", "col2im", "max_unpool", "conv", "fully_connected"): SINGLE,
    ("global_max_pool", "global_avg_pool"): SINGLE,
    ("layer_norm",): DOUBLE,
    ("relu",): (*DOUBLE, "int32", "int8"),
    ("sign",): FLOATS + INTEGERS,
    ("clamp", "relu6", "square"): _CLIPPED,
    ("depth_to_space", "space_to_depth"): DOUBLE + _BYTES,
    ("select",): (*_WIDE, *_BYTES, "uint32"),
    ("reduce_sum", "reduce_mean", "reduce_prod", "reduce_sum_square"): _WIDE,
    ("reduce_max", "reduce_min", "argmax", "argmin"): _WIDE + _BYTES,
    ("top_k",): (*DOUBLE, *SIGNED, "uint8"),
    ("pad",): tuple(dtype for dtype in TYPES if "int16" not in dtype),
    ("range",): ("float32", "float64", "int16", "int32", "int64"),
    ("fft",): ("float32", "float64"),
}
for _ops, _dtypes in _DTYPES.items():
    for _op in _ops:
        OWN.limit(_op, dtypes=_dtypes)

OWN.limit("gemm", dtypes=SINGLE)
OWN.limit("gemm", dtypes=["float64"], only={"activation": ["none"]})


def _limit_arithmetic(op: str) -> None:
    """Each type has kernels for only some of the activations."""
    in_float64 = ["none", "relu", "relu6", "clamp", "sigmoid", "tanh", "abs", "square", "sqrt", "swish", "linear"]
    OWN.limit(op, dtypes=SINGLE)
    OWN.limit(op, dtypes=["float64"], only={"activation": [*in_float64, "scaled_tanh"]})
    OWN.limit(op, dtypes=["int32", "int8"])
    OWN.limit(op, dtypes=["uint8", "int64", "uint32", "uint64"], only={"activation": ["none", "relu6", "clamp"]})
    if op not in ("maximum", "minimum"):
        OWN.limit(op, dtypes=["int16", "uint16"], only={"activation": ["none"]})


for _op in ("add", "sub", "mul", "div", "maximum", "minimum"):
    _limit_arithmetic(_op)


def check_pads(kernel: Shape, pads: PadPairs, auto_pad: str) -> None:
    too_long = any(max(pair) >= size for pair, size in zip(pads, kernel))
    refuse_if(auto_pad == "none" and too_long, "the runtime needs each pad to be smaller than the kernel")


OWN.limit("max_pool", dtypes=DOUBLE + _BYTES, check=check_pads)
OWN.limit("max_pool_with_indices", dtypes=DOUBLE + _BYTES, check=check_pads)
OWN.limit("avg_pool", dtypes=SINGLE, check=check_pads)
OWN.limit("l2_pool", dtypes=SINGLE, check=check_pads)


def _check_output_padding(output_padding: Shape, stride: Shape) -> None:
    too_long = any(extra >= step for extra, step in zip(output_padding, stride))
    refuse_if(too_long, "the runtime needs output_padding to be less than the stride")


OWN.limit("conv_transpose", dtypes=SINGLE, check=_check_output_padding)


def _check_response(size: int, alpha: float, beta: float) -> None:
    refuse_if(size % 2 == 0 or not alpha or not beta, "the runtime needs an odd size, and alpha and beta above 0")


OWN.limit("local_response_norm", dtypes=SINGLE, only={"rank": [4]}, check=_check_response)


def _float16_reduces_by(*reductions: str) -> Callable[..., None]:
    def check(x: Value, reduction: str) -> None:
        lacking = x.dtype == "float16" and reduction not in reductions
        refuse_if(lacking, f"the runtime has no float16 kernel for reduction={reduction}")

    return check


OWN.limit("scatter", dtypes=TYPES, check=_float16_reduces_by("none"))
OWN.limit("scatter_elements", dtypes=TYPES, check=_float16_reduces_by("none", "max", "min"))


def _check_rank(x: Value, mode: str, layout: str) -> None:
    ranks = (3, 4, 5) if layout == "NCHW" else (4,)
    reason = "the runtime interpolates images in either layout, and rows and volumes channel-first"
    refuse_if(mode == "linear" and x.ndim not in ranks, reason)


_resize = partial(OWN.limit, "resize", check=_check_rank)
_resize(dtypes=[*SINGLE, "int32"], layouts=LAYOUTS)
_resize(renamed="8 bits", dtypes=_BYTES)
_resize(renamed="8 bits, NHWC nearest", dtypes=_BYTES, layouts=["NHWC"], only={"mode": ["nearest"]})
# This path cuts its weights to 10 bits (dx1_scale_10 in the runtime's core/providers/cpu/tensor/upsample.h). That moves
# the blend by less than 255 / 1024 on each of two axes, and so the whole number that it becomes by at most 1.
_resize(
    renamed="8 bits, NHWC linear", dtypes=_BYTES, layouts=["NHWC"], only={"mode": ["linear"]}, tolerance=Absolute(1)
)


def _check_mask(q: Value, k: Value, mask: Value | None) -> None:
    whole = mask is None or mask.shape[-2:] == (q.shape[2], k.shape[2])
    refuse_if(not whole, "the runtime needs a mask with a row for each query and a column for each key")


# The backend's own operator set is 21, because at 22 the runtime has no RoiAlign.
OWN.limit("rms_norm", dtypes=DOUBLE, opset=23)
OWN.limit("attention", dtypes=SINGLE, opset=23, check=_check_mask)
OWN.limit("rotary_embedding", dtypes=SINGLE, opset=23)
