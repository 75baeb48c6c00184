"""quantize, dequantize and cast."""

from typing import Any

import torch
from torch import Tensor

from acl_validate.backends.torch.arguments import quantized
from acl_validate.backends.torch.table import implements
from acl_validate.signatures.conversion import CASTABLE

_CODE_TYPES = {"int8": torch.qint8, "uint8": torch.quint8, "int32": torch.qint32}


def _channels(scale: Any, zero_point: Any, axis: int, like: Tensor) -> tuple[Any, Any, int]:
    scales = torch.tensor(scale, dtype=torch.float64, device=like.device)
    return scales, torch.tensor(zero_point, device=like.device), axis % like.ndim


@implements("quantize", dtypes=["float32"], only={"to": list(_CODE_TYPES)}, strided=True, needs=["eager"])
def quantize(x: Tensor, scale: Any, zero_point: Any, to: str, axis: int | None) -> Tensor:
    if axis is None:
        return torch.quantize_per_tensor(x, scale, zero_point, _CODE_TYPES[to])
    return torch.quantize_per_channel(x, *_channels(scale, zero_point, axis, x), _CODE_TYPES[to])


@implements("dequantize", dtypes=list(_CODE_TYPES), needs=["eager"])
def dequantize(x: Tensor, scale: Any, zero_point: Any, axis: int | None) -> Tensor:
    if axis is None:
        return quantized(x, scale, zero_point).dequantize()
    return torch._make_per_channel_quantized_tensor(x, *_channels(scale, zero_point, axis, x)).dequantize()


def cast(x: Tensor, to: str) -> Tensor:
    return x.to(getattr(torch, to))


# Newer versions saturate in the one float type that has no infinity. No version does in any other type.
_FINITE = "float8_e4m3fn"
_SATURATES = bool(cast(torch.tensor(1000.0, device="cpu"), _FINITE).float().isfinite())
_PLAIN = [to for to in CASTABLE if to != _FINITE or not _SATURATES]
implements("cast", dtypes=CASTABLE, only={"to": _PLAIN}, strided=True)(cast)
if _SATURATES:
    implements("cast", name="saturating", dtypes=CASTABLE, only={"to": [_FINITE], "saturate": [True]})(cast)
