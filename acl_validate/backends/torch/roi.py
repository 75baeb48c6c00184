"""torchvision's pooling over regions of interest."""

from functools import partial

from torch import Tensor

from acl_validate.backends.torch.table import implements
from acl_validate.core.shapes import LAYOUTS, Shape

_kernel = partial(implements, layouts=LAYOUTS, strided=True, needs=["torchvision"])
_SAME = {"rois_dtype": ["same"]}  # the boxes must have the type of x


@_kernel("roi_align", dtypes=["float32"])
@_kernel("roi_align", dtypes=["float64"], only=_SAME)
# The kernel is one template, so in float16 its positions and sums are float16 too
# (torchvision/csrc/ops/cpu/roi_align_kernel.cpp).
@_kernel("roi_align", dtypes=["float16"], only=_SAME, accumulate="float16")
def roi_align(
    x: Tensor, rois: Tensor, output_size: Shape, spatial_scale: float, sampling_ratio: int, aligned: bool
) -> Tensor:
    from torchvision import ops  # it is optional, and slow to import

    return ops.roi_align(x, rois, output_size, spatial_scale, sampling_ratio, aligned)


# It compares with `>`, which passes over NaN, and in float16 it works out its bins in float16
# (torchvision/csrc/ops/cpu/roi_pool_kernel.cpp).
@_kernel("roi_pool", dtypes=["float32"], nan="ignore")
@_kernel("roi_pool", dtypes=["float64"], nan="ignore", only=_SAME)
@_kernel("roi_pool", dtypes=["float16"], nan="ignore", only=_SAME, accumulate="float16")
def roi_pool(x: Tensor, rois: Tensor, output_size: Shape, spatial_scale: float) -> Tensor:
    from torchvision import ops

    return ops.roi_pool(x, rois, output_size, spatial_scale)
