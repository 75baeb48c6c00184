"""Mixtures of experts, on torch's grouped product."""

from functools import partial

import torch
from torch import Tensor
from torch.nn import functional

from acl_validate.backends.torch.table import implements
from acl_validate.core.errors import Unsupported
from acl_validate.signatures.rules.language_models import MODEL_FLOATS

_kernel = partial(implements, dtypes=MODEL_FLOATS, needs=["cpu", "eager"])

_ALIGNMENT = 16  # bytes
_ACTIVATIONS = {
    "silu": functional.silu,
    "gelu": functional.gelu,
    "gelu_tanh": partial(functional.gelu, approximate="tanh"),
    "relu": torch.relu,
}


@_kernel("moe_routing")
def moe_routing(
    logits: Tensor, bias: Tensor | None, top_k: int, renormalize: bool, scoring: str, routed_scale: float
) -> tuple[Tensor, Tensor]:
    scores = logits.softmax(1, dtype=torch.float32) if scoring == "softmax" else logits.float().sigmoid()
    ids = (scores if bias is None else scores + bias).topk(top_k, sorted=False).indices
    weights = scores.gather(1, ids)
    return (weights / weights.sum(1, keepdim=True) if renormalize else weights) * routed_scale, ids.int()


@_kernel("moe_experts")
def moe_experts(
    x: Tensor, w_gate: Tensor, w_up: Tensor, w_down: Tensor, topk_weights: Tensor, topk_ids: Tensor, activation: str
) -> Tensor:
    if any(length * x.itemsize % _ALIGNMENT for length in w_gate.shape[1:]):
        raise Unsupported(f"the grouped product needs rows of a multiple of {_ALIGNMENT} bytes")
    experts, order = topk_ids.flatten().sort()
    ends, tokens = experts.bincount(minlength=len(w_gate)).cumsum(0).int(), order // topk_ids.shape[1]
    gate, up = (torch._grouped_mm(x[tokens], matrices.mT, ends) for matrices in (w_gate, w_up))
    outputs = torch._grouped_mm(_ACTIVATIONS[activation](gate) * up, w_down.mT, ends)
    return torch.zeros_like(x).index_add(0, tokens, outputs * topk_weights.flatten()[order, None].to(x.dtype))
