"""Results whose length depends on the data, filled up to the length that we want."""

import torch
from torch import Tensor

from acl_validate.backends.torch.table import NUMBERS, implements


def _filled(found: Tensor, length: int, fill: int, axis: int = 0) -> Tensor:
    shape = list(found.shape)
    shape[axis] = length - shape[axis]
    return torch.cat((found, found.new_full(shape, fill)), axis)


@implements("nonzero", dtypes=(*NUMBERS, "bool"), strided=True, needs=["eager"])
def nonzero(x: Tensor) -> Tensor:
    return _filled(torch.nonzero(x), x.numel(), -1)


@implements("compress", dtypes=(*NUMBERS, "bool"), strided=True, needs=["eager"])
def compress(x: Tensor, condition: Tensor, axis: int) -> tuple[Tensor, Tensor]:
    kept = x[(slice(None),) * (axis % x.ndim) + (condition,)]
    return _filled(kept, x.shape[axis], 0, axis), torch.tensor(kept.shape[axis], device=x.device)


@implements("unique", dtypes=NUMBERS, strided=True, needs=["eager"])
def unique(x: Tensor) -> tuple[Tensor, Tensor, Tensor]:
    values, inverse, counts = torch.unique(x, return_inverse=True, return_counts=True)
    return _filled(values, x.numel(), 0), inverse, _filled(counts, x.numel(), 0)
