"""Making and applying masks."""

import torch
from torch import Tensor

from acl_validate.backends.torch.table import NUMBERS, implements
from acl_validate.core.dtypes import FLOATS


@implements("trilu", dtypes=(*NUMBERS, "bool"), strided=True)
def trilu(x: Tensor, upper: bool, diagonal: int) -> Tensor:
    return torch.triu(x, diagonal) if upper else torch.tril(x, diagonal)


@implements("hardmax", dtypes=FLOATS, strided=True)
def hardmax(x: Tensor, axis: int) -> Tensor:
    return torch.zeros_like(x).scatter(axis, x.argmax(axis, keepdim=True), 1)


@implements("is_nan", dtypes=FLOATS, strided=True)
def is_nan(x: Tensor) -> Tensor:
    return torch.isnan(x)


@implements("is_inf", dtypes=FLOATS, strided=True)
def is_inf(x: Tensor, sign: str) -> Tensor:
    return {"any": torch.isinf, "positive": torch.isposinf, "negative": torch.isneginf}[sign](x)
