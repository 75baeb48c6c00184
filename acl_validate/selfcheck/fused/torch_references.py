"""The same functions as people write them in torch. Only this module of the package needs torch."""

from collections.abc import Callable
from typing import Any

import torch
import torch.nn.functional as F


def swiglu(x: Any, gate: Any, up: Any) -> Any:
    return F.silu(x @ gate) * (x @ up)


def geglu(x: Any, bias: Any) -> Any:
    gate, value = (x + bias).chunk(2, -1)
    return F.gelu(gate, approximate="tanh") * value


def linear_residual(x: Any, weights: Any, bias: Any, residual: Any) -> Any:
    return F.leaky_relu(F.linear(x, weights, bias), 0.1) + residual


def int4_matmul(x: Any, codes: Any, scales: Any) -> Any:
    return x @ ((codes - 8).to(x.dtype) * scales.repeat_interleave(32, 0))


def add_rms_norm(x: Any, residual: Any, scale: Any) -> Any:
    summed = x + residual
    wide = summed.float()
    return (wide * torch.rsqrt(wide.pow(2).mean(-1, keepdim=True) + 1e-5)).to(x.dtype) * scale, summed


def add_layer_norm(x: Any, residual: Any, scale: Any, bias: Any) -> Any:
    return F.layer_norm(x + residual, scale.shape, scale, bias)


def quantize_rows(x: Any) -> Any:
    step = x.float().abs().amax(-1, keepdim=True).clamp(min=0.01) / 127
    return (x.float() / step).round().clamp(-127, 127).to(torch.int8), step.to(x.dtype)


def attention(q: Any, k: Any, v: Any) -> Any:
    queries, keys = q.shape[1], k.shape[1]
    visible = torch.arange(keys) <= (torch.arange(queries) + keys - queries).clamp(min=0)[:, None]
    return F.scaled_dot_product_attention(q[None], k[None], v[None], visible)[0]


def capped_softmax(x: Any, lengths: Any) -> Any:
    outside = torch.arange(x.shape[1]) >= lengths[:, None]
    return (30 * torch.tanh(x / 30)).masked_fill(outside, -torch.inf).softmax(-1)


def mix_experts(logits: Any, outputs: Any) -> Any:
    chosen, best = logits.topk(2)
    return torch.einsum("tk,tkd->td", chosen.softmax(-1), outputs.take_along_dim(best[..., None], 1))


def cross_entropy(logits: Any, labels: Any) -> Any:
    return F.cross_entropy(logits.float(), labels, reduction="none", label_smoothing=0.1).to(logits.dtype)


def kl_divergence(student: Any, teacher: Any) -> Any:
    given, wanted = (F.log_softmax(x, -1, dtype=torch.float32) for x in (student, teacher))
    return F.kl_div(given, wanted, reduction="none", log_target=True).sum(-1).type_as(student)


def rotary(x: Any, positions: Any) -> Any:
    first, second = x.chunk(2, -1)
    half = first.shape[1]
    angles = torch.outer(positions.float(), 1 / 10_000 ** (torch.arange(half) / half))
    cos, sin = angles.cos().to(x.dtype), angles.sin().to(x.dtype)
    return torch.cat([first * cos - second * sin, second * cos + first * sin], -1)


def causal_conv(x: Any, weights: Any, bias: Any) -> Any:
    return F.silu(F.conv1d(F.pad(x.T, (3, 0)), weights.T[:, None], bias, groups=len(bias))).T


def gated_scan(gates: Any, x: Any) -> Any:
    kept = gates.sigmoid()
    state, states = torch.zeros_like(x[0]), []
    for step in range(len(x)):
        state = kept[step] * state + (1 - kept[step]) * x[step]
        states.append(state)
    return torch.stack(states)


def adamw(weights: Any, gradient: Any, mean: Any, square: Any, step: int) -> Any:
    mean = mean.lerp(gradient, 1 - 0.9)
    square = square.mul(0.999).addcmul_(gradient, gradient, value=1 - 0.999)
    divisor = (square / (1 - 0.999**step)).sqrt_().add_(1e-4)
    return weights.mul(1 - 0.05 * 0.5).addcdiv_(mean, divisor, value=-0.05 / (1 - 0.9**step)), mean, square


def torch_reference(name: str) -> Callable[..., Any]:
    """Of `FUSED[name]`, whose `shapes` and `options` it shares."""
    reference: Callable[..., Any] = globals()[name]
    return reference
