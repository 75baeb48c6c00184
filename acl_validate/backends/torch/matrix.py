"""Matrix products and the folding of batch norm."""

from collections.abc import Callable
from functools import partial
from typing import Any

import torch
from torch import Tensor
from torch.nn import functional
from torch.nn.utils import fusion

from acl_validate.backends.torch.arguments import quantized
from acl_validate.backends.torch.convolution import quantized_layer, quantized_parameters
from acl_validate.backends.torch.fused import activate
from acl_validate.backends.torch.table import implements
from acl_validate.core.dtypes import FLOAT8S, FLOATS
from acl_validate.core.errors import Unsupported
from acl_validate.core.shapes import LAYOUTS

_kernel = partial(implements, dtypes=FLOATS, strided=True)


@_kernel("matmul", uses=["cublas"])
def matmul(a: Tensor, b: Tensor) -> Tensor:
    return a @ b


def _in_whole_tiles(matrix: Tensor) -> Tensor:
    rows, columns = matrix.shape
    return functional.pad(matrix.view(torch.int8), (0, -columns % 32, 0, -rows % 32)).view(matrix.dtype)


def _product(function: Callable[[Tensor, Tensor], Tensor], a: Tensor, b: Tensor) -> Tensor:
    """CUDA takes only whole tiles of 8-bit values, so there the matrices are padded with zeros, as its users do."""
    if b.ndim != 2:
        raise Unsupported("this product takes two matrices")
    if not a.is_cuda:
        return function(a, b)
    return function(_in_whole_tiles(a), _in_whole_tiles(b))[: len(a), : b.shape[1]]


# cuBLAS multiplies no two float8_e5m2 matrices. Hopper's tensor cores keep about 14 bits of a float8 sum (measured in
# the DeepSeek-V3 report, arXiv 2412.19437, section 3.3.2), and float16 is the nearest type that keeps no more.
_FLOAT8_ON_CUDA = {"dtypes": FLOAT8S[:1], "accumulate": "float16"}


@implements("matmul", name="_scaled_mm", only={"rank": [2]}, dtypes=FLOAT8S, cuda=_FLOAT8_ON_CUDA)
def scaled_matmul(a: Tensor, b: Tensor, out_dtype: str, dtype: str) -> Tensor:
    one = torch.ones((), dtype=torch.float32, device=a.device)
    result = getattr(torch, dtype if out_dtype == "same" else out_dtype)
    return _product(lambda p, q: torch._scaled_mm(p, q.T.contiguous().T, one, one, out_dtype=result), a, b)


@_kernel("gemm", uses=["cublas"])
def gemm(
    a: Tensor,
    b: Tensor,
    c: Tensor | None,
    alpha: float,
    beta: float,
    transpose_a: bool,
    transpose_b: bool,
    activation: str,
    activation_args: tuple[float, ...],
) -> Tensor:
    left, right = a.T if transpose_a else a, b.T if transpose_b else b
    y = torch.addmm(left.new_zeros(()) if c is None else c, left, right, alpha=alpha, beta=beta)
    return activate(y, activation, activation_args)


@_kernel("fully_connected", uses=["cublas"])
def fully_connected(
    x: Tensor, weights: Tensor, bias: Tensor | None, axis: int, activation: str, activation_args: tuple[float, ...]
) -> Tensor:
    y = functional.linear(x.flatten(axis), weights, bias)
    return activate(y, activation, activation_args)


@quantized_layer("fully_connected", (2, 3, 4))
def quantized_fully_connected(
    x: Tensor,
    weights: Tensor,
    bias: Tensor | None,
    activation: str,
    weights_dtype: str,
    x_scale: float,
    x_zero_point: int,
    weights_scale: Any,
    weights_zero_point: int,
    out_scale: float,
    out_zero_point: int,
) -> Tensor:
    codes, operators = quantized(x, x_scale, x_zero_point), torch.ops.quantized
    packed = operators.linear_prepack(*quantized_parameters(weights, bias, x_scale, weights_scale, weights_zero_point))
    function = operators.linear_relu if activation == "relu" else operators.linear
    return function(codes, packed, out_scale, out_zero_point)


@implements("integer_gemm", name="_int_mm", dtypes=["int8"], only={"rank": [2]})
def integer_gemm(a: Tensor, b: Tensor) -> Tensor:
    return _product(torch._int_mm, a, b)


@_kernel("fold_batch_norm", layouts=LAYOUTS)
def fold_batch_norm(
    weights: Tensor,
    mean: Tensor,
    variance: Tensor,
    bias: Tensor | None,
    gamma: Tensor | None,
    beta: Tensor | None,
    epsilon: float,
) -> tuple[Tensor, Tensor]:
    folded_weights, folded_bias = fusion.fuse_conv_bn_weights(weights, bias, mean, variance, epsilon, gamma, beta)
    return folded_weights, folded_bias
