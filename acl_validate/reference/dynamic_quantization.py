"""Quantising a tensor to its own range."""

import numpy as np

from acl_validate.core.dtypes import Array


def dynamic_quantize(x: Array) -> tuple[Array, Array, Array]:
    """(codes, scale, zero_point), with low = min(x, 0) and high = max(x, 0) over the whole tensor:

        scale = (high - low) / 255      zero_point = round(-low / scale)
        codes = clamp(round(x / scale) + zero_point, 0, 255)

    ONNX defines each step in float32, with ties to even. The codes and the zero point are uint8. If x is all zeros so
    are they, and the scale is 1.
    """
    values = x.astype(np.float32)
    low, high = values.min(initial=0), values.max(initial=0)
    scale = (high - low) / np.float32(255) or np.float32(1)
    zero_point = np.rint(-low / scale)
    codes = np.rint(values / scale) + zero_point
    return _bytes(codes), np.asarray(scale, np.float64), _bytes(zero_point)


def _bytes(whole: Array) -> Array:
    return np.asarray(np.clip(np.nan_to_num(whole), 0, 255), np.uint8)
