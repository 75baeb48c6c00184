"""Products with weights of 4 and 8 bits, as torchao calls them."""

import torch
from torch import Tensor

from acl_validate.backends.torch.table import implements
from acl_validate.core.errors import Unsupported

_FLOATS = ("float32", "float16", "bfloat16")
_ON_CPU = ("cpu", "eager")


@implements(
    "block_matmul",
    name="_weight_int4pack_mm_for_cpu",
    dtypes=_FLOATS,
    only={"format": ["uint4"], "block_size": [32, 64, 128, 256], "rank": [2]},
    needs=_ON_CPU,
)
def int4_product(
    a: Tensor, weights: Tensor, scales: Tensor, zero_points: Tensor | None, block_size: int, float_zero_points: bool
) -> Tensor:
    """torch has (code - 8) * scale + offset. It takes columns in sixteens, so they are padded, as its users do."""
    offsets = (8 - zero_points.float()) * scales.float() if zero_points is not None else torch.zeros_like(scales)
    codes = torch.stack((weights & 15, weights >> 4), -1).flatten(1).int()
    factors = torch.stack((scales, offsets.to(scales.dtype)), -1).transpose(0, 1)
    padding = (0, 0, 0, -len(weights) % 16)
    packed = torch._convert_weight_to_int4pack_for_cpu(torch.nn.functional.pad(codes, padding), 1)
    factors = torch.nn.functional.pad(factors, padding).contiguous()
    return torch._weight_int4pack_mm_for_cpu(a, packed, block_size, factors)[:, : len(weights)]


@implements(
    "block_matmul",
    name="_weight_int8pack_mm",
    dtypes=_FLOATS,
    only={"format": ["int8"], "block_size": [0], "rank": [2]},
    needs=_ON_CPU,
)
def int8_product(a: Tensor, weights: Tensor, scales: Tensor) -> Tensor:
    return torch._weight_int8pack_mm(a, weights.view(torch.int8), scales.flatten())


@implements(
    "block_matmul",
    name="_dyn_quant_matmul_4bit",
    dtypes=["float32"],
    only={"format": ["uint4"], "block_size": [0, 32, 64, 128], "rank": [2]},
    input_precision="uint8/row",
    needs=_ON_CPU,
)
def dynamic_int4_product(a: Tensor, weights: Tensor, scales: Tensor, bias: Tensor | None, block_size: int) -> Tensor:
    """KleidiAI's kernels on Arm, and a plain loop elsewhere."""
    depth, columns = a.shape[1], len(weights)
    if scales.shape[1] > 1 and torch.backends.kleidiai.is_available():
        raise Unsupported("with several blocks in a row, KleidiAI takes only bfloat16 scales")
    sizes = block_size or depth, depth, columns
    return torch._dyn_quant_matmul_4bit(a, torch._dyn_quant_pack_4bit_weight(weights, scales, bias, *sizes), *sizes)
