"""The Fourier transform."""

import torch

from acl_validate.backends.torch.adapter import array, declare, tensor
from acl_validate.core.dtypes import Array
from acl_validate.core.shapes import Shape


@declare("fft", dtypes=["float32", "float64"], strided=True)
def fft(x: Array, axes: Shape, inverse: bool, onesided: bool) -> Array:
    parts = tensor(x).unbind(-1)
    function = torch.fft.rfftn if onesided else torch.fft.ifftn if inverse else torch.fft.fftn
    y = function(parts[0] if len(parts) == 1 else torch.complex(*parts), dim=[axis % x.ndim for axis in axes])
    return array(torch.view_as_real(y.resolve_conj()))
