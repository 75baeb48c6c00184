"""Pooling. LiteRT's own operators are 2-D and channels last, with "same" or "valid" padding only."""

import math
from typing import Any

from acl_validate.backends.litert.nodes import BODY, Tensor, Type, constant, node, options
from acl_validate.backends.litert.table import PADDINGS, QUANTIZED, kernel, same_encoding
from acl_validate.core.dtypes import DTYPES
from acl_validate.core.shapes import Shape
from acl_validate.signatures.rules.windows import PadPairs


def _pool(operator: str, x: Tensor, result: Type, size: Shape, stride: Shape, auto_pad: str) -> Any:
    window = {"filterHeight": size[0], "filterWidth": size[1], "strideH": stride[0], "strideW": stride[1]}
    return node(operator, [x], same_encoding(result, x), options("Pool2D", padding=PADDINGS[auto_pad], **window))


def _register(op: str, operator: str, dtypes: tuple[str, ...], *, whole: str | None = None) -> None:
    # These kernels average or select the codes themselves, so nothing is rescaled.
    declared: dict[str, Any] = {"layouts": ["NHWC"], "requantize": "float"}

    @kernel(op, dtypes, only={"rank": [4], "auto_pad": list(PADDINGS)}, **declared)
    def windows(x: Tensor, result: Type, kernel: Shape, stride: Shape, auto_pad: str) -> Any:
        return _pool(operator, x, result, kernel, stride, auto_pad)

    def plane(x: Tensor, result: Type) -> Any:
        return _pool(operator, x, result, x.shape[1:3], (1, 1), "valid")

    if whole:
        kernel(whole, dtypes, only={"rank": [4]}, **declared)(plane)


_register("max_pool", "MAX_POOL_2D", ("float32", *QUANTIZED), whole="global_max_pool")
_register("avg_pool", "AVERAGE_POOL_2D", ("float32", *QUANTIZED), whole="global_avg_pool")
_register("rms_pool", "L2_POOL_2D", ("float32",))


@kernel("max_pool", ("float32", "float64", "int8", "int16", "int32", "int64", "uint8"), name="reduce_window")
def reduce_window(
    x: Tensor, result: Type, dtype: str, kernel: Shape, stride: Shape, pads: PadPairs, dilation: Shape
) -> Any:
    """StableHLO's operator, which has a window along every axis."""
    settings = options(
        "StablehloReduceWindow",
        windowDimensions=[1, 1, *kernel],
        windowStrides=[1, 1, *stride],
        baseDilations=[1] * len(x.shape),
        windowDilations=[1, 1, *dilation],
        padding=[amount for pair in ((0, 0), (0, 0), *pads) for amount in pair],
        bodySubgraphIndex=BODY,
    )
    lowest = constant(-math.inf if DTYPES[dtype].kind == "float" else DTYPES[dtype].min, result.storage)
    return node("STABLEHLO_REDUCE_WINDOW", [x, lowest], result, settings, body=["STABLEHLO_MAXIMUM"])
