"""What speech models add: the short-time Fourier transform, the arc tangent for its phases, and the GRU."""

import torch
from torch import Tensor

from acl_validate.backends.torch.table import implements
from acl_validate.core.dtypes import FLOATS


@implements("stft", dtypes=["float32", "float64"], strided=True)
def stft(x: Tensor, window: Tensor | None, frame_length: int, frame_step: int, onesided: bool) -> Tensor:
    parts = x.unbind(-1)
    signal = parts[0] if len(parts) == 1 else torch.complex(*parts)
    window = x.new_ones(frame_length) if window is None else window  # torch warns of a missing one
    y = torch.stft(
        signal, frame_length, frame_step, window=window, center=False, onesided=onesided, return_complex=True
    )
    return torch.view_as_real(y.mT.resolve_conj())


@implements("atan", dtypes=FLOATS, strided=True)
def atan(x: Tensor) -> Tensor:
    return torch.atan(x)


@implements("gru_cell", dtypes=FLOATS, strided=True, uses=["cublas"])
def gru_cell(
    x: Tensor, h: Tensor, weights: Tensor, recurrent_weights: Tensor, bias: Tensor | None, recurrent_bias: Tensor | None
) -> Tensor:
    return torch.gru_cell(x, h, weights, recurrent_weights, bias, recurrent_bias)
