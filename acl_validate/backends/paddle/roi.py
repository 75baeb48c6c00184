"""Pooling over regions of interest."""

from collections.abc import Callable
from typing import Any

import paddle
from paddle.vision import ops

from acl_validate.backends.paddle.table import Tensor, kernel
from acl_validate.core.shapes import Shape

# The kernels read boxes of the image's type.
_BOXES = {"float32": ["float32", "same"], "float64": ["same"]}


def _by_image(pool: Callable[..., Tensor], x: Tensor, rois: Tensor, *settings: Any) -> Tensor:
    """Paddle takes the boxes grouped by image, with a count for each image."""
    images = rois[:, 0].astype("int64")
    order = paddle.argsort(images, stable=True)
    counts = paddle.bincount(images, minlength=x.shape[0]).astype("int32")
    return pool(x, rois[order][:, 1:].contiguous(), counts, *settings)[paddle.argsort(order)]


for _dtype, _boxes in _BOXES.items():

    @kernel("roi_align", dtypes=[_dtype], single=["spatial_scale"], only={"rois_dtype": _boxes})
    def roi_align(
        x: Tensor,
        rois: Tensor,
        output_size: Shape,
        spatial_scale: float,
        sampling_ratio: int,
        aligned: bool,
        rois_dtype: str,
    ) -> Any:
        return _by_image(ops.roi_align, x, rois, output_size, spatial_scale, sampling_ratio, aligned)

    @kernel("roi_pool", dtypes=[_dtype], single=["spatial_scale"], only={"rois_dtype": _boxes})
    def roi_pool(x: Tensor, rois: Tensor, output_size: Shape, spatial_scale: float, rois_dtype: str) -> Any:
        return _by_image(ops.roi_pool, x, rois, output_size, spatial_scale)
