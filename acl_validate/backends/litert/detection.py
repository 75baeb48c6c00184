"""Non-maximum suppression."""

from typing import Any

import numpy as np

from acl_validate.backends.litert.nodes import Decoded, Tensor, constant, node, plain
from acl_validate.backends.litert.table import kernel
from acl_validate.core.dtypes import Array


@kernel("non_max_suppression", ["float32"], only={"box_format": ["corners", "any_corners"]})
def non_max_suppression(
    boxes: Tensor, scores: Tensor, max_output: int, iou_threshold: float, score_threshold: float
) -> Any:
    settings = [constant(max_output), constant(iou_threshold, np.float32), constant(score_threshold, np.float32)]
    found = node("NON_MAX_SUPPRESSION_V4", [boxes, scores, *settings], [plain(np.int32)] * 2)
    return Decoded(found, _with_gaps)


def _with_gaps(indices: Array, count: Array) -> tuple[Array]:
    """The operator gives a count where the signature has -1 for each place left over."""
    return (np.where(np.arange(len(indices)) < count, indices, -1).astype(np.int64),)
