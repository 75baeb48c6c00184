"""Resizing of images."""

from typing import Any

from acl_validate.backends.litert.nodes import Tensor, Type, constant, node, options
from acl_validate.backends.litert.table import QUANTIZED, kernel, same_encoding
from acl_validate.core.shapes import Shape

_NEAREST = {"half_pixel": "round_prefer_ceil", "asymmetric": "floor", "align_corners": "round_prefer_ceil"}
_NEAREST_DTYPES = ("float32", "float16", "bfloat16", "int8", "int16", "int32", "uint8", "uint16", "uint32")


def _register(name: str, operator: str, table: str, dtypes: tuple[str, ...], **only: Any) -> None:
    @kernel("resize", dtypes, name=name, layouts=["NHWC"], only={"rank": [4], **only}, requantize="float")
    def resize(x: Tensor, result: Type, output_size: Shape, coordinates: str) -> Any:
        flags = {"alignCorners": coordinates == "align_corners", "halfPixelCenters": coordinates == "half_pixel"}
        return node(operator, [x, constant(output_size)], same_encoding(result, x), options(table, **flags))


_register(
    "bilinear",
    "RESIZE_BILINEAR",
    "ResizeBilinear",
    ("float32", *QUANTIZED),
    mode=["linear"],
    coordinates=list(_NEAREST),
)
for _coordinates, _nearest in _NEAREST.items():
    _register(
        f"nearest_{_coordinates}",
        "RESIZE_NEAREST_NEIGHBOR",
        "ResizeNearestNeighbor",
        _NEAREST_DTYPES + QUANTIZED,
        coordinates=[_coordinates],
        nearest=[_nearest],
    )
