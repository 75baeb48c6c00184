"""The remainder of a division."""

import torch
from torch import Tensor

from acl_validate.backends.torch.table import NUMBERS, implements


@implements("mod", dtypes=NUMBERS, strided=True)
def mod(x: Tensor, y: Tensor, sign: str) -> Tensor:
    return torch.remainder(x, y) if sign == "divisor" else torch.fmod(x, y)
