"""Running sums."""

import torch
from torch import Tensor

from acl_validate.backends.torch.table import implements
from acl_validate.core.dtypes import FLOATS


@implements("cumsum", dtypes=(*FLOATS, "int32", "int64"), strided=True)
def cumsum(x: Tensor, axis: int) -> Tensor:
    return torch.cumsum(x, axis, dtype=x.dtype)
