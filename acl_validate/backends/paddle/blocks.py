"""Moving blocks of an image between its axes."""

from typing import Any

from paddle.nn import functional

from acl_validate.backends.paddle.table import Tensor, kernel
from acl_validate.core.shapes import LAYOUTS, Shape
from acl_validate.signatures.rules.windows import PadPairs


@kernel("depth_to_space", "pixel_shuffle", layouts=LAYOUTS, only={"order": ["crd"]})
def depth_to_space(x: Tensor, layout: str, block: int) -> Any:
    return functional.pixel_shuffle(x, block, layout)


@kernel("space_to_depth", "pixel_unshuffle", layouts=LAYOUTS, only={"order": ["crd"]})
def space_to_depth(x: Tensor, layout: str, block: int) -> Any:
    return functional.pixel_unshuffle(x, block, layout)


@kernel("channel_shuffle", layouts=LAYOUTS, only={"rank": [4]})
def channel_shuffle(x: Tensor, layout: str, groups: int) -> Any:
    return functional.channel_shuffle(x, groups, layout)


def _window(size: Shape, stride: Shape, pads: PadPairs, dilation: Shape) -> tuple[list[int], ...]:
    (top, bottom), (left, right) = pads
    return list(size), list(stride), [top, left, bottom, right], list(dilation)


@kernel("im2col", "unfold", only={"rank": [4]})
def im2col(x: Tensor, kernel: Shape, stride: Shape, pads: PadPairs, dilation: Shape) -> Any:
    return functional.unfold(x, *_window(kernel, stride, pads, dilation))


@kernel("col2im", "fold")
def col2im(x: Tensor, output_size: Shape, kernel: Shape, stride: Shape, pads: PadPairs, dilation: Shape) -> Any:
    return functional.fold(x, list(output_size), *_window(kernel, stride, pads, dilation))
