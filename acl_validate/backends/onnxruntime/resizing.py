"""Resize."""

import numpy as np

from acl_validate.backends.onnxruntime.adapter import backend, run
from acl_validate.core.dtypes import Array
from acl_validate.core.errors import Unsupported
from acl_validate.core.shapes import LAYOUTS, Shape


@backend.kernel(
    "resize",
    dtypes=["float32", "float16", "int32", "int8", "uint8"],
    layouts=LAYOUTS,
    only={"mode": ["nearest", "linear"]},
)
def resize(
    x: Array, output_size: Shape, mode: str, coordinates: str, nearest: str, scales: tuple[float, ...], layout: str
) -> Array:
    if mode == "linear" and x.ndim not in ((4, 5) if layout == "NCHW" else (4,)):
        raise Unsupported("the runtime interpolates images in either layout, and volumes channel-first")
    first = 2 if layout == "NCHW" else 1
    target = (np.array(scales, np.float32), None) if scales else (None, np.array(output_size, np.int64))
    axes = list(range(first, first + len(output_size)))
    return run(
        "Resize", x, None, *target, axes=axes, mode=mode, coordinate_transformation_mode=coordinates, nearest_mode=nearest
    )
