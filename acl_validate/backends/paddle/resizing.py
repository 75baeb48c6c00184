"""Resizing."""

from typing import Any

from paddle.nn import functional

from acl_validate.backends.paddle.table import Tensor, data_format, kernel
from acl_validate.core.dtypes import FLOATS
from acl_validate.core.shapes import LAYOUTS, Shape


def _interpolate(
    x: Tensor, layout: str, output_size: Shape, mode: str, coordinates: str = "pytorch_half_pixel"
) -> Tensor:
    return functional.interpolate(
        x,
        size=list(output_size),
        mode=mode,
        align_corners=coordinates == "align_corners",
        align_mode=int(coordinates == "asymmetric"),
        data_format=data_format(layout, x.ndim).replace("L", "W"),
    )


@kernel(
    "resize",
    "nearest_interp_v2",
    name="nearest",
    layouts=LAYOUTS,
    only={"rank": [4, 5], "coordinates": ["asymmetric"], "nearest": ["floor"]},
)
def nearest(x: Tensor, layout: str, output_size: Shape) -> Any:
    return _interpolate(x, layout, output_size, "nearest")


def _linear(mode: str, rank: int, centred: str) -> None:
    only = {"rank": [rank], "mode": ["linear"], "coordinates": [centred, "asymmetric", "align_corners"]}

    @kernel("resize", f"{mode}_interp_v2", name=mode, layouts=LAYOUTS, only=only)
    def linear(x: Tensor, layout: str, output_size: Shape, coordinates: str) -> Any:
        return _interpolate(x, layout, output_size, mode, coordinates)


# An output of size 1 samples the first pixel in the bilinear kernel, and the centre in the others.
_linear("bilinear", 4, "pytorch_half_pixel")
_linear("linear", 3, "half_pixel")
_linear("trilinear", 5, "half_pixel")


@kernel("resize", "pool2d", name="area", dtypes=FLOATS, only={"mode": ["area"], "area": ["bins"]})
def area(x: Tensor, output_size: Shape) -> Any:
    return _interpolate(x, "NCHW", output_size, "area")
