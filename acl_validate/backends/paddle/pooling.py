"""Pooling, through the operators behind paddle.nn.functional. As there, a 1-D window is a 2-D one of height 1."""

from typing import Any

from paddle import _C_ops
from paddle.nn import functional

from acl_validate.backends.paddle.table import BOTH, EAGER, Paths, Tensor, data_format, flat, kernel
from acl_validate.core.errors import Unsupported
from acl_validate.core.shapes import LAYOUTS, Shape
from acl_validate.signatures.rules.windows import PadPairs

_ROUNDING = {"rounding": ["floor", "ceil_keep"]}


def _pool(
    kind: str,
    x: Tensor,
    layout: str,
    size: Shape,
    stride: Shape | None = None,
    pads: PadPairs | None = None,
    *,
    rounding: str = "floor",
    auto_pad: str = "none",
    exclusive: bool = True,
    whole: bool = False,
    adaptive: bool = False,
) -> Tensor:
    stride, pads = stride or (1,) * len(size), pads or ((0, 0),) * len(size)
    lifted, height = x.ndim == 3, 1 if layout == "NHWC" else 2
    if lifted:
        x, size, stride, pads = x.unsqueeze(height), (1, *size), (1, *stride), ((0, 0), *pads)
    algorithm = {"same_upper": "SAME", "valid": "VALID"}.get(auto_pad, "EXPLICIT")
    window = (list(size), list(stride), flat(pads), rounding == "ceil_keep", exclusive)
    arguments = (x, *window, data_format(layout, x.ndim), kind, whole, adaptive, algorithm)
    if kind == "lp":
        y = _C_ops.lp_pool2d(*arguments, 2.0)
    else:
        y = _C_ops.pool2d(*arguments) if x.ndim == 4 else _C_ops.pool3d(*arguments)
    return y.squeeze(height) if lifted else y


def _windows(op: str, native: str, kind: str, paths: Paths = EAGER, **only: Any) -> None:
    @kernel(op, native, layouts=LAYOUTS, paths=paths, only=_ROUNDING | only)
    def pool(x: Tensor, layout: str, kernel: Shape, stride: Shape, pads: PadPairs, rounding: str, auto_pad: str) -> Any:
        return _pool(kind, x, layout, kernel, stride, pads, rounding=rounding, auto_pad=auto_pad)


_windows("max_pool", "pool2d", "max", BOTH)
_windows("l2_pool", "lp_pool2d", "lp", rank=[3, 4])


@kernel("avg_pool", "pool2d", layouts=LAYOUTS, paths=BOTH, only=_ROUNDING | {"divisor": ["valid", "padded"]})
def avg_pool(
    x: Tensor, layout: str, kernel: Shape, stride: Shape, pads: PadPairs, rounding: str, auto_pad: str, divisor: str
) -> Any:
    exclusive = divisor == "valid"
    return _pool("avg", x, layout, kernel, stride, pads, rounding=rounding, auto_pad=auto_pad, exclusive=exclusive)


@kernel("max_pool_with_indices", "max_pool2d_with_index", only=_ROUNDING | {"rank": [4, 5]})
def max_pool_with_indices(x: Tensor, kernel: Shape, stride: Shape, pads: PadPairs, rounding: str) -> Any:
    if any(before != after for before, after in pads):
        raise Unsupported("pooling with indices takes one pad for both ends of an axis")
    pool = _C_ops.max_pool2d_with_index if x.ndim == 4 else _C_ops.max_pool3d_with_index
    y, indices = pool(x, list(kernel), list(stride), [pad for pad, _ in pads], False, False, rounding == "ceil_keep")
    return y, indices.astype("int64")


@kernel("adaptive_max_pool", "max_pool2d_with_index")
def adaptive_max_pool(x: Tensor, output_size: Shape) -> Any:
    size = output_size[0] if x.ndim == 3 else list(output_size)
    return getattr(functional, f"adaptive_max_pool{x.ndim - 2}d")(x, size)


@kernel("adaptive_avg_pool", "pool2d", layouts=LAYOUTS, paths=BOTH)
def adaptive_avg_pool(x: Tensor, layout: str, output_size: Shape) -> Any:
    return _pool("avg", x, layout, output_size, adaptive=True)


def _global(kind: str) -> None:
    @kernel(f"global_{kind}_pool", "pool2d", layouts=LAYOUTS, paths=BOTH)
    def whole(x: Tensor, layout: str) -> Any:
        return _pool(kind, x, layout, (1,) * (x.ndim - 2), whole=True)


_global("max")
_global("avg")
