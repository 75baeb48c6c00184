"""Pixel and channel shuffles, unfold and fold."""

from functools import partial

from torch import Tensor
from torch.nn import functional

from acl_validate.backends.torch.arguments import one_sided
from acl_validate.backends.torch.table import NUMBERS, implements
from acl_validate.core.dtypes import FLOATS
from acl_validate.core.shapes import LAYOUTS, Shape
from acl_validate.signatures.rules.windows import PadPairs

_kernel = partial(implements, dtypes=(*NUMBERS, "bool"), layouts=LAYOUTS, strided=True)


@_kernel("depth_to_space", only={"order": ["crd"]})
def depth_to_space(x: Tensor, block: int) -> Tensor:
    return functional.pixel_shuffle(x, block)


@_kernel("space_to_depth", only={"order": ["crd"]})
def space_to_depth(x: Tensor, block: int) -> Tensor:
    return functional.pixel_unshuffle(x, block)


@_kernel("channel_shuffle")
def channel_shuffle(x: Tensor, groups: int) -> Tensor:
    return functional.channel_shuffle(x, groups)


@_kernel("im2col", dtypes=(*FLOATS, "bool"), only={"rank": [4]})
def im2col(x: Tensor, kernel: Shape, stride: Shape, pads: PadPairs, dilation: Shape) -> Tensor:
    return functional.unfold(x, kernel, dilation, one_sided(pads), stride)


@_kernel("col2im", dtypes=["float32", "float64"])
# On the CPU fold adds each tap into the result, so the sum has the result's type (col2im in ATen/native/im2col.h).
# CUDA keeps it in float32 (col2im_batched_kernel in ATen/native/cuda/im2col.cuh).
@_kernel("col2im", dtypes=["float16"], accumulate="float16", cuda={"accumulate": None})
@_kernel("col2im", dtypes=["bfloat16"], accumulate="bfloat16", cuda={"accumulate": None})
def col2im(x: Tensor, output_size: Shape, kernel: Shape, stride: Shape, pads: PadPairs, dilation: Shape) -> Tensor:
    return functional.fold(x, output_size, kernel, dilation, one_sided(pads), stride)
