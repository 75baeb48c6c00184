"""The small layers of language models, written with torch's kernels as model code writes them."""

from functools import partial

import torch
from torch import Tensor
from torch.nn import functional

from acl_validate.backends.torch.table import implements
from acl_validate.signatures.rules.language_models import MODEL_FLOATS

_kernel = partial(implements, dtypes=MODEL_FLOATS, needs=["eager"])


def _summed(x: Tensor, residual: Tensor, x_bias: Tensor | None) -> Tensor:
    return (x if x_bias is None else x + x_bias) + residual


@_kernel("add_rms_norm")
def add_rms_norm(
    x: Tensor, residual: Tensor, scale: Tensor | None, x_bias: Tensor | None, epsilon: float, return_sum: bool
) -> tuple[Tensor, ...]:
    total = _summed(x, residual, x_bias)
    return (functional.rms_norm(total, x.shape[-1:], scale, epsilon), total)[: 1 + return_sum]


@_kernel("add_layer_norm")
def add_layer_norm(
    x: Tensor,
    residual: Tensor,
    scale: Tensor | None,
    bias: Tensor | None,
    x_bias: Tensor | None,
    epsilon: float,
    return_sum: bool,
) -> tuple[Tensor, ...]:
    total = _summed(x, residual, x_bias)
    return (functional.layer_norm(total, x.shape[-1:], scale, bias, epsilon), total)[: 1 + return_sum]


def _gate_and_up(gate: Tensor, up: Tensor | None, split: str) -> tuple[Tensor, Tensor]:
    if up is not None:
        return gate, up
    first, second = (gate[..., ::2], gate[..., 1::2]) if split == "interleaved" else gate.chunk(2, -1)
    return (second, first) if split == "up_first" else (first, second)


@_kernel("swiglu")
def swiglu(gate: Tensor, up: Tensor | None, split: str, alpha: float, limit: float, up_offset: float) -> Tensor:
    gate, up = _gate_and_up(gate, up, split)
    if limit:
        gate, up = gate.clamp(max=limit), up.clamp(-limit, limit)
    return (functional.silu(gate) if alpha == 1 else gate * torch.sigmoid(alpha * gate)) * (up + up_offset)


@_kernel("geglu")
def geglu(gate: Tensor, up: Tensor | None, split: str, approximate: str) -> Tensor:
    gate, up = _gate_and_up(gate, up, split)
    return functional.gelu(gate, approximate=approximate) * up


@_kernel("reglu")
def reglu(gate: Tensor, up: Tensor | None, split: str) -> Tensor:
    gate, up = _gate_and_up(gate, up, split)
    return torch.relu(gate) * up


@_kernel("rope", only={"scaling": ["none", "linear"]})
def rope(
    x: Tensor, positions: Tensor, base: float, rotary_dim: int, interleaved: bool, scaling: str, factor: float
) -> Tensor:
    features = rotary_dim or x.shape[3]
    frequencies = 1 / base ** (torch.arange(0, features, 2, device=x.device) / features) / factor
    angles = positions[..., None] * frequencies
    tables = angles.cos().to(x.dtype), angles.sin().to(x.dtype)
    return torch.onnx.ops.rotary_embedding(x, *tables, interleaved=interleaved, rotary_embedding_dim=features)


@_kernel("causal_conv1d")
def causal_conv1d(
    x: Tensor, weights: Tensor, bias: Tensor | None, state: Tensor | None, activation: str, return_state: bool
) -> tuple[Tensor, ...]:
    history = functional.pad(x, (weights.shape[1] - 1, 0)) if state is None else torch.cat((state, x), 2)
    y = functional.conv1d(history, weights[:, None], bias, groups=len(weights))
    return (functional.silu(y) if activation == "silu" else y, history[..., x.shape[2] :])[: 1 + return_state]


@_kernel("selective_scan")
def selective_scan(
    x: Tensor,
    delta: Tensor,
    a: Tensor,
    b: Tensor,
    c: Tensor,
    d: Tensor | None,
    z: Tensor | None,
    delta_bias: Tensor | None,
    state: Tensor | None,
    delta_softplus: bool,
    return_state: bool,
) -> tuple[Tensor, ...]:
    from torch._higher_order_ops.associative_scan import generic_associative_scan

    def joined(decay: Tensor, added: Tensor, later_decay: Tensor, later_added: Tensor) -> list[Tensor]:
        return [decay * later_decay, later_decay * added + later_added]

    dt = delta.float() if delta_bias is None else delta + delta_bias[:, None]
    dt = (functional.softplus(dt) if delta_softplus else dt)[:, :, None]
    b, c = (grouped.float().repeat_interleave(len(a) // grouped.shape[1], 1) for grouped in (b, c))
    decays, states = generic_associative_scan(joined, [torch.exp(dt * a[..., None]), dt * b * x[:, :, None]], dim=3)
    states = states if state is None else states + decays * state[..., None]
    y = (states * c).sum(2) + (0 if d is None else d[:, None] * x)
    return ((y if z is None else y * functional.silu(z)).to(x.dtype), states[..., -1])[: 1 + return_state]
