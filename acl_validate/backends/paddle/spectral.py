"""The Fourier transform."""

from typing import Any

import paddle

from acl_validate.backends.paddle.table import Tensor, kernel
from acl_validate.core.shapes import Shape


@kernel("fft", "fft_r2c")
def fft(x: Tensor, axes: Shape, inverse: bool, onesided: bool) -> Any:
    signal = paddle.as_complex(x) if x.shape[-1] == 2 else x.squeeze(-1)
    transform = paddle.fft.rfftn if onesided else paddle.fft.ifftn if inverse else paddle.fft.fftn
    return paddle.as_real(transform(signal, axes=[axis % x.ndim for axis in axes]))
