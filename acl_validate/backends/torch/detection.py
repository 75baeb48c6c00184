"""Max unpooling, and torchvision's box decoding and suppression."""

from torch import Tensor
from torch.nn import functional

from acl_validate.backends.torch.arguments import one_sided
from acl_validate.backends.torch.table import implements
from acl_validate.core.dtypes import FLOATS
from acl_validate.core.shapes import LAYOUTS, Shape
from acl_validate.signatures.rules.windows import PadPairs


@implements("max_unpool", dtypes=FLOATS, layouts=LAYOUTS, strided=True)
def max_unpool(x: Tensor, indices: Tensor, kernel: Shape, stride: Shape, pads: PadPairs, output_size: Shape) -> Tensor:
    unpool, padding = getattr(functional, f"max_unpool{x.ndim - 2}d"), one_sided(pads)
    return unpool(x, indices, kernel, stride, padding, output_size)


@implements("bounding_box_transform", dtypes=FLOATS, strided=True, needs=["torchvision"])
def bounding_box_transform(boxes: Tensor, deltas: Tensor, weights: tuple[float, ...], max_log_scale: float) -> Tensor:
    from torchvision.models.detection._utils import BoxCoder  # torchvision is slow to import

    return BoxCoder(weights, max_log_scale).decode_single(deltas, boxes)


# With no threshold on the scores, every finite one takes part under either rule. The count of kept boxes
# depends on the data, which a tracer cannot follow.
@implements("non_max_suppression", dtypes=["float32", "float64"], strided=True, needs=["torchvision", "eager"])
def non_max_suppression(
    boxes: Tensor, scores: Tensor, max_output: int, iou_threshold: float, keep_equal: bool
) -> Tensor:
    from torchvision.ops import nms

    kept = nms(boxes, scores, iou_threshold)[:max_output]
    return functional.pad(kept, (0, max_output - len(kept)), value=-1)
