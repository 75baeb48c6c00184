"""The Fourier transform."""

import torch
from torch import Tensor

from acl_validate.backends.torch.table import implements
from acl_validate.core.shapes import Shape


@implements("fft", dtypes=["float32", "float64"], strided=True)
def fft(x: Tensor, axes: Shape, inverse: bool, onesided: bool) -> Tensor:
    parts = x.unbind(-1)
    function = torch.fft.rfftn if onesided else torch.fft.ifftn if inverse else torch.fft.fftn
    y = function(parts[0] if len(parts) == 1 else torch.complex(*parts), dim=[axis % x.ndim for axis in axes])
    return torch.view_as_real(y.resolve_conj())
