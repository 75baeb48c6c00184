"""quantize, dequantize and cast."""

from typing import Any

import numpy as np
import torch

from acl_validate.backends.torch.adapter import array, declare, quantized, tensor
from acl_validate.core.dtypes import Array
from acl_validate.signatures.conversion import CASTABLE

_CODE_TYPES = {"int8": torch.qint8, "uint8": torch.quint8, "int32": torch.qint32}


def _channels(scale: Any, zero_point: Any, axis: int, like: Any) -> tuple[Any, Any, int]:
    scales = torch.tensor(scale, dtype=torch.float64, device=like.device)
    return scales, torch.tensor(zero_point, device=like.device), axis % like.ndim


@declare("quantize", dtypes=["float32"], only={"to": list(_CODE_TYPES)}, strided=True)
def quantize(x: Array, scale: Any, zero_point: Any, to: str, axis: int | None) -> Array:
    given = tensor(x)
    if axis is None:
        return array(torch.quantize_per_tensor(given, scale, zero_point, _CODE_TYPES[to]))
    return array(torch.quantize_per_channel(given, *_channels(scale, zero_point, axis, given), _CODE_TYPES[to]))


@declare("dequantize", dtypes=list(_CODE_TYPES))
def dequantize(x: Array, scale: Any, zero_point: Any, axis: int | None) -> Array:
    if axis is None:
        return array(quantized(x, scale, zero_point).dequantize())
    codes = tensor(x)
    return array(
        torch._make_per_channel_quantized_tensor(codes, *_channels(scale, zero_point, axis, codes)).dequantize()
    )


def cast(x: Array, to: str) -> Array:
    return array(tensor(x).to(getattr(torch, to)))


# Newer versions saturate in the one float type that has no infinity. No version does in any other type.
_FINITE = "float8_e4m3fn"
_SATURATES = bool(np.isfinite(cast(np.array([1000], np.float32), _FINITE)).all())
_PLAIN = [to for to in CASTABLE if to != _FINITE or not _SATURATES]
declare("cast", dtypes=CASTABLE, only={"to": _PLAIN}, strided=True)(cast)
if _SATURATES:
    declare("cast", name="saturating", dtypes=CASTABLE, only={"to": [_FINITE], "saturate": [True]})(cast)
