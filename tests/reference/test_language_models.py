"""The references of the small layers of language models, against torch in float64 and figures from transformers."""

import itertools

import numpy as np
import pytest

from acl_validate import reference
from acl_validate.core.errors import InvalidCase

needs_torch = pytest.mark.runtime("torch")


@pytest.fixture
def normal():
    """Values that float32 holds, as the operators have no float64."""
    random = np.random.default_rng(0)
    return lambda *shape: random.normal(0, 2, shape).astype(np.float32)


def wide(*arrays):
    import torch

    return [torch.tensor(array, dtype=torch.float64) for array in arrays]


def close(got, expected):
    np.testing.assert_allclose(got, np.asarray(expected), rtol=1e-10, atol=1e-10, strict=True)


@needs_torch
def test_residual_norms_agree_with_torch(normal):
    from torch.nn import functional

    arrays = normal(2, 3, 7), normal(2, 3, 7), normal(7), normal(7), normal(7)
    x, residual, scale, bias, x_bias = wide(*arrays)
    y, total = reference.add_layer_norm(*arrays, epsilon=0.3)
    close(total, x + residual + x_bias)
    close(y, functional.layer_norm(x + residual + x_bias, [7], scale, bias, 0.3))
    y = reference.add_rms_norm(*arrays[:3], epsilon=0.3, scale_offset=1, return_sum=False)
    close(y, functional.rms_norm(x + residual, [7], 1 + scale, 0.3))


@needs_torch
def test_gated_activations_agree_with_torch(normal):
    import torch
    from torch.nn import functional

    both = normal(3, 10)
    (tensor,) = wide(both)
    first, second = tensor.chunk(2, -1)
    close(reference.swiglu(both), functional.silu(first) * second)
    close(reference.reglu(both, split="up_first"), first * second.relu())
    for approximate in ("none", "tanh"):
        expected = functional.gelu(first, approximate=approximate) * second
        close(reference.geglu(both[:, :5], both[:, 5:], approximate=approximate), expected)
    gate, up = tensor[:, ::2].clamp(max=2), tensor[:, 1::2].clamp(-2, 2)
    as_in_gpt_oss = reference.swiglu(both, split="interleaved", alpha=1.702, limit=2, up_offset=1)
    close(as_in_gpt_oss, (up + 1) * gate * torch.sigmoid(1.702 * gate))


@pytest.mark.parametrize("interleaved", [False, True])
def test_rope_is_a_product_of_complex_numbers(normal, interleaved):
    x, positions = normal(2, 3, 2, 10), np.array([[0, 7], [131_071, 5]])
    real, imaginary = (np.s_[..., 0:6:2], np.s_[..., 1:6:2]) if interleaved else (np.s_[..., :3], np.s_[..., 3:6])
    turns = np.exp(1j * positions[:, None, :, None] / 2 / np.array([1, 10, 100]))
    y = reference.rope(x, positions, base=1000, rotary_dim=6, interleaved=interleaved, scaling="linear", factor=2)
    close(y[real] + 1j * y[imaginary], (x[real] + 1j * x[imaginary].astype(np.float64)) * turns)
    assert (y[..., 6:] == x[..., 6:]).all()


# From modeling_rope_utils in transformers 5.23, for a head of 16 features.
@pytest.mark.parametrize(
    ("options", "frequencies", "amplitude"),
    [
        (
            {"base": 5e5, "scaling": "llama3", "factor": 8},
            [1.0, 0.1939228, 0.03760603, 0.007292665, 0.000524846, 3.428102e-05, 6.64787e-06, 1.289173e-06],
            1.0,
        ),
        (
            {"base": 1e6, "scaling": "yarn", "factor": 4, "original_context": 32768},
            [1.0, 0.1778279, 0.03162278, 0.00421756, 0.0005, 4.445699e-05, 7.905694e-06, 1.405853e-06],
            1.1386294,
        ),
        (
            {"base": 1.5e5, "scaling": "yarn", "factor": 32, "original_context": 4096, "truncate": False},
            [1.0, 0.225418, 0.05081327, 0.006794959, 0.0004564839, 1.818834e-05, 4.099978e-06, 9.24209e-07],
            1.3465736,
        ),
    ],
)
def test_scaled_rope_agrees_with_transformers(options, frequencies, amplitude):
    ones_then_zeros = np.repeat(np.float32([1, 0]), 8).reshape(1, 1, 1, 16)
    cos, sin = reference.rope(ones_then_zeros, np.ones((1, 1), np.int64), **options).reshape(2, 8)
    np.testing.assert_allclose(np.arctan2(sin, cos), frequencies, rtol=1e-6)
    np.testing.assert_allclose(np.hypot(sin, cos), amplitude, rtol=1e-6)


@pytest.mark.parametrize(
    ("op", "options", "kept"),
    [
        ("top_k_filter", {"k": 2}, [1, 3]),
        ("top_k_filter", {"k": 9}, [0, 1, 2, 3]),
        ("top_p_filter", {"p": 0.0}, [1]),
        ("top_p_filter", {"p": 0.79}, [1, 3]),
        ("top_p_filter", {"p": 0.81}, [0, 1, 3]),
        ("top_p_filter", {"p": 0.81, "temperature": 0.5}, [1, 3]),
        ("top_p_filter", {"p": 1.0}, [0, 1, 2, 3]),
        ("min_p_filter", {"p": 0.29}, [0, 1, 3]),
        ("min_p_filter", {"p": 0.29, "temperature": 0.5}, [1, 3]),
        ("min_p_filter", {"p": 1.0}, [1]),
    ],
)
def test_filters_on_a_worked_example(op, options, kept):
    logits = np.log(np.float32([[0.15, 0.5, 0.05, 0.3]]))
    expected = np.where(np.isin(np.arange(4), kept), logits, -np.inf)
    np.testing.assert_array_equal(getattr(reference, op)(logits, **options), expected)


@needs_torch
def test_cross_entropy_agrees_with_torch(normal):
    import torch

    logits, targets = normal(5, 7), np.array([6, 2, 0, 2, 3])
    for reduction, smoothing, softcap in itertools.product(("none", "mean", "sum"), (0.0, 0.1), (0.0, 3.0)):
        options = {"reduction": reduction, "ignore_index": 2, "label_smoothing": smoothing}
        (tensor,) = wide(logits)
        tensor = softcap * torch.tanh(tensor / softcap) if softcap else tensor
        expected = torch.nn.functional.cross_entropy(tensor, torch.tensor(targets), **options)
        close(reference.cross_entropy(logits, targets, softcap=softcap, **options), expected)
    with pytest.raises(InvalidCase, match="targets must be from 0 to 6"):
        reference.cross_entropy(logits, targets + 1)


@needs_torch
def test_causal_conv1d_agrees_with_torch_and_carries_on_from_its_state(normal):
    from torch.nn import functional

    x, weights, bias = normal(2, 3, 9), normal(3, 4), normal(3)
    tensor, taps, added = wide(x, weights, bias)
    expected = functional.silu(functional.conv1d(tensor, taps[:, None], added, padding=3, groups=3)[..., :9])
    first, state = reference.causal_conv1d(x[..., :2], weights, bias, activation="silu", return_state=True)
    rest = reference.causal_conv1d(x[..., 2:], weights, bias, state.astype(np.float32), activation="silu")
    close(np.concatenate((first, rest), 2), expected)


@pytest.mark.parametrize("length", [1, 2, 7, 12])
def test_the_scan_agrees_with_a_loop_over_steps(normal, length, monkeypatch):
    monkeypatch.setattr("acl_validate.reference.state_space._SPAN", 5 * 2 * 4 * 3)
    x, delta, z = normal(3, 2, 4, length)
    a, (b, c), (d, delta_bias), first = -abs(normal(4, 3)), normal(2, 2, 2, 3, length), normal(2, 4), normal(2, 4, 3)
    y, last = reference.selective_scan(x, delta, a, b, c, d, z, delta_bias, first, True, True)
    x, delta, z = np.float64([x, delta, z])
    for batch, channel in np.ndindex(2, 4):
        state = first[batch, channel]
        for step in range(length):
            at, of_group = (batch, channel, step), np.s_[batch, channel // 2, :, step]
            dt = np.log1p(np.exp(delta[at] + delta_bias[channel]))
            state = np.exp(dt * a[channel]) * state + dt * x[at] * b[of_group]
            close(y[at], (state @ c[of_group] + d[channel] * x[at]) * z[at] / (1 + np.exp(-z[at])))
        close(last[batch, channel], state)


def test_routing_by_groups_on_a_worked_example():
    scores = np.array([[0.9, 0.1, 0.6, 0.5, 0.2, 0.3]])
    logits, options = np.log(scores / (1 - scores)).astype(np.float32), {"scoring": "sigmoid", "top_k": 2, "groups": 3}

    def routed(**more):
        weights, ids = reference.moe_routing(logits, **options, **more)
        return dict(zip(ids[0], weights[0]))

    assert routed() == pytest.approx({0: 0.9, 1: 0.1})
    assert routed(top_groups=2, renormalize=False) == pytest.approx({0: 0.9, 2: 0.6})
    assert routed(group_score="top2_sum", routed_scale=1.1) == pytest.approx({2: 0.6, 3: 0.5})
    assert routed(bias=np.float32([0, 0, 0, 0, 1, 0])) == pytest.approx({4: 0.4, 5: 0.6})


@needs_torch
@pytest.mark.parametrize("renormalize", [False, True])
def test_experts_agree_with_every_expert_run_on_every_token(normal, renormalize):
    import torch

    arrays = (
        normal(9, 6),
        normal(9, 5),
        normal(5, 4, 6),
        normal(5, 4, 6),
        normal(5, 6, 4),
        *normal(2, 5, 4),
        normal(5, 6),
    )
    x, logits, w_gate, w_up, w_down, gate_bias, up_bias, down_bias = wide(*arrays)
    hidden = torch.nn.functional.silu(x @ w_gate.mT + gate_bias[:, None]) * (x @ w_up.mT + up_bias[:, None])
    is_chosen = logits >= logits.topk(2).values[:, -1:]
    weights = logits.masked_fill(~is_chosen, -torch.inf).softmax(1) if renormalize else logits.softmax(1) * is_chosen
    expected = torch.einsum("te,etd->td", weights, hidden @ w_down.mT + down_bias[:, None])
    close(reference.moe(*arrays, top_k=2, renormalize=renormalize), expected)
