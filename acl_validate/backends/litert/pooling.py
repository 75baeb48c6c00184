"""Pooling: 2-D, channels last, and with "same" or "valid" padding only."""

from typing import Any

from acl_validate.backends.litert.adapter import PADDINGS, QUANTIZED, kernel, same_encoding
from acl_validate.backends.litert.model import Tensor, Type, options, run
from acl_validate.core.shapes import Shape


def _pool(operator: str, x: Tensor, result: Type, size: Shape, stride: Shape, auto_pad: str) -> Any:
    window = {"filterHeight": size[0], "filterWidth": size[1], "strideH": stride[0], "strideW": stride[1]}
    return run(operator, [x], same_encoding(result, x), options("Pool2D", padding=PADDINGS[auto_pad], **window))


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
