"""Resize."""

from functools import partial
from typing import Any

from torch import Tensor
from torch.nn import functional

from acl_validate.backends.torch.arguments import unrescaled
from acl_validate.backends.torch.table import CODES, implements
from acl_validate.core.dtypes import FLOATS
from acl_validate.core.errors import Unsupported
from acl_validate.core.shapes import LAYOUTS, Shape

_kernel = partial(implements, "resize", layouts=LAYOUTS, strided=True)
_LINEAR = {3: "linear", 4: "bilinear", 5: "trilinear"}
_NEAREST = {"nearest": ("asymmetric", "floor"), "nearest-exact": ("half_pixel", "round_prefer_ceil")}
_AREA = {"mode": ["area"], "area": ["bins"], "rank": list(_LINEAR)}
_CORNERS = {"mode": ["linear"], "coordinates": ["half_pixel", "align_corners"]}


def _resize(x: Tensor, output_size: Shape, scales: tuple[float, ...], **options: Any) -> Tensor:
    size: dict[str, Any] = {"scale_factor": scales} if scales else {"size": output_size}
    return functional.interpolate(x, **size, **options)


def _define_nearest(name: str, coordinates: str, nearest: str) -> None:
    only: dict[str, Any] = {"coordinates": [coordinates], "nearest": [nearest], "rank": list(_LINEAR)}

    @_kernel(name=name, dtypes=(*FLOATS, "uint8"), only=only)
    def resize_nearest(x: Tensor, output_size: Shape, scales: tuple[float, ...]) -> Tensor:
        return _resize(x, output_size, scales, mode=name)


for _name, _convention in _NEAREST.items():
    _define_nearest(_name, *_convention)


@_kernel(name="linear", dtypes=FLOATS, only=_CORNERS | {"rank": list(_LINEAR)})
def linear(x: Tensor, output_size: Shape, coordinates: str, scales: tuple[float, ...]) -> Tensor:
    corners = coordinates == "align_corners"
    if corners and scales:
        raise Unsupported("with align_corners torch goes by the sizes alone")
    return _resize(x, output_size, scales, mode=_LINEAR[x.ndim], align_corners=corners)


@_kernel(name="area", dtypes=["float32", "float64"], only=_AREA)
# This is adaptive_avg_pool, some of whose kernels keep their sums in 16 bits: see pooling.py.
@_kernel(name="area", dtypes=["float16"], only=_AREA, accumulate="float16")
@_kernel(name="area", dtypes=["bfloat16"], only=_AREA, accumulate="bfloat16")
def area(x: Tensor, output_size: Shape) -> Tensor:
    return _resize(x, output_size, (), mode="area")


@_kernel(name="quantized bilinear", dtypes=CODES, only=_CORNERS | {"rank": [4]})
def quantized_linear(
    x: Tensor,
    output_size: Shape,
    coordinates: str,
    x_scale: float,
    x_zero_point: int,
    out_scale: float,
    out_zero_point: int,
) -> Tensor:
    given = unrescaled(x, (x_scale, x_zero_point), (out_scale, out_zero_point))
    return _resize(given, output_size, (), mode="bilinear", align_corners=coordinates == "align_corners")
