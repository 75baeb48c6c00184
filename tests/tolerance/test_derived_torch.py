"""The derived bound, on torch references as people write them. torch's own kernels stand for the right ones."""

import copy
import math

import numpy as np
import pytest
from derived_bounds import Judge, normal

from acl_validate import UsageError
from acl_validate.selfcheck.fused import FUSED

pytestmark = pytest.mark.runtime("torch")


@pytest.fixture(autouse=True)
def _import_torch():
    global torch, nn, F
    import torch
    import torch.nn.functional as F
    from torch import nn


def in_place(x, w):
    y = torch.empty_like(x)
    torch.mul(x, w, out=y)
    y[0].add_(w[0], alpha=0.3).sigmoid_()
    y[1, :, ::2] /= 3
    torch.addcmul(y, x, w, value=0.1, out=y)
    return F.silu(y.masked_fill_(w > 1, 0.2).lerp_(x, 0.25), inplace=True)


def llama_norm(x, w):
    dtype, wide = x.dtype, x.to(torch.float32)
    return w[0, 0] * (wide * torch.rsqrt(wide.pow(2).mean(-1, keepdim=True) + torch.finfo(dtype).eps)).to(dtype)


def masked_attention(x, w):
    mask = torch.full((6, 6), torch.finfo(x.dtype).min, dtype=x.dtype, device=x.device).triu(1)
    return F.softmax(x @ w.mT / math.sqrt(x.size(-1)) + mask, -1, dtype=torch.float32).type_as(x) @ w


def rotary(x, w):
    angles = torch.outer(torch.arange(6).float(), 1 / 1e4 ** (torch.arange(0, 16, 2).float() / 16))
    pairs = torch.view_as_complex(x.float().reshape(2, 6, -1, 2))
    return torch.view_as_real(pairs * torch.polar(torch.ones_like(angles), angles)).flatten(2).type_as(x)


def scan(x, w):
    state, out = x.new_zeros(2, 16), torch.zeros_like(x)
    for step in range(x.shape[1]):
        state = torch.exp(-F.softplus(w[:, step])) * state + x[:, step]
        out[:, step] = state
    return out


def routed(x, w):
    weights, experts = x[0, :, :4].softmax(-1).topk(2)
    out = torch.zeros_like(x[1])
    for expert in range(4):
        tokens, slots = torch.where(experts == expert)
        out.index_add_(0, tokens, x[1, tokens] * w[0, expert] * weights[tokens, slots, None])
    return out, experts


REFERENCES = {
    "swiglu": lambda x, w: F.silu(F.linear(x, w[0], w[1, :, 0])) * F.gelu(torch.einsum("bik,jk->bij", x, w[1])),
    "norms": lambda x, w: F.layer_norm(x, (16,), w[0, 0], w[0, 1]) + F.rms_norm(x, (16,)) + F.group_norm(x, 3),
    "batch norm": lambda x, w: (
        F.batch_norm(x, None, None, training=True) + F.normalize(w, dim=-1) + x.std(1, keepdim=True)
    ),
    "attention": lambda x, w: F.scaled_dot_product_attention(x[None], w[None], x[None], is_causal=True),
    "one key": lambda x, w: F.scaled_dot_product_attention(x[None], w[None, :, :1], w[None, :, 1:2]) + 1e-30 * x,
    "convolution": lambda x, w: F.avg_pool1d(F.conv1d(x, w[..., :3], w[:, 0, 0], padding=1).relu(), 2),
    "images": lambda x, w: F.interpolate(F.max_pool2d(x[None] * w, 2), scale_factor=2, mode="bilinear"),
    "losses": lambda x, w: F.cross_entropy(x[0], torch.arange(6)) + F.mse_loss(x, w) + x.logsumexp(-1),
    "one hot": lambda x, w: (F.one_hot(torch.arange(6), 16) * x.log_softmax(-1)).sum(-1),
    "running": lambda x, w: x.cumsum(-1) * torch.where(w > 0, w, 0.1 * w).sort(-1).values,
    "scalars": lambda x, w: 2 ** x.clamp(-1, 1) / (1 - 0.3) - w.abs().max().item() + x.double().tanh().to(x),
    **{function.__name__: function for function in (in_place, llama_norm, masked_attention, rotary, scan, routed)},
}


def with_gradients(reference):
    def both_ways(x, w):
        leaves = [x.detach().requires_grad_(), w.detach().requires_grad_()]
        found = reference(*leaves)
        output = found[0] if isinstance(found, tuple) else found
        upstream = (torch.arange(output.numel()) % 7 - 3).reshape(output.shape).to(output.dtype)
        return torch.autograd.grad(output, leaves, upstream, materialize_grads=True)

    return both_ways


def run(function, inputs):
    from acl_validate.backends.tensors import to_array

    found = function(*(torch.tensor(a.astype(np.float32)).to(getattr(torch, a.dtype.name)) for a in inputs.values()))
    return [to_array(output) for output in (found if isinstance(found, tuple) else (found,))]


def assert_sound_and_sharp(reference, inputs, dtype, kernel=None):
    judge, (first, *others) = Judge(reference, inputs, dtype, "torch"), run(kernel or reference, inputs)
    assert not judge.faults(first, *others)
    off = first.astype(np.float32) * {"float32": 1.0002, "float16": 1.04, "bfloat16": 1.3}[dtype]
    assert judge.faults(off.astype(first.dtype), *others)


@pytest.mark.parametrize("dtype", ["float32", "float16", "bfloat16"])
@pytest.mark.parametrize("name", REFERENCES)
def test_eager_passes_and_fails_when_it_is_a_little_off(name, dtype):
    assert_sound_and_sharp(REFERENCES[name], normal(dtype, x=(2, 6, 16), w=(2, 6, 16)), dtype)


@pytest.mark.parametrize("dtype", ["float32", "bfloat16"])
@pytest.mark.parametrize("name", [name for name in REFERENCES if name != "in_place"])
def test_torchs_backward_pass_is_right(name, dtype):
    reference, inputs = with_gradients(REFERENCES[name]), normal(dtype, x=(2, 6, 16), w=(2, 6, 16))
    judge, (of_x, of_w) = Judge(reference, inputs, dtype, "torch"), run(reference, inputs)
    assert not judge.faults(of_x, of_w)
    assert dtype != "float32" or judge.faults(of_x * np.float32(1.001), of_w * np.float32(1.001))


MODULES = {
    "transformer": lambda: nn.TransformerEncoderLayer(16, 2, 32, batch_first=True).eval(),
    "training": lambda: nn.Sequential(nn.Conv1d(6, 4, 3), nn.BatchNorm1d(4), nn.PReLU(), nn.Linear(14, 9)),
    "lstm": lambda: nn.LSTM(16, 8, batch_first=True),
    "gru": lambda: nn.GRU(16, 8, batch_first=True),
}


@pytest.mark.parametrize("dtype", ["float32", "bfloat16"])
@pytest.mark.parametrize("name", MODULES)
def test_a_module_is_followed_and_left_as_it_was(name, dtype):
    torch.manual_seed(0)
    module = MODULES[name]().to(getattr(torch, dtype))
    twin = copy.deepcopy(module)
    before = copy.deepcopy(dict(module.named_parameters()))
    assert_sound_and_sharp(lambda x: module(x)[0], normal(dtype, x=(2, 6, 16)), dtype, lambda x: twin(x)[0])
    assert all(now.dtype == before[key].dtype and now.equal(before[key]) for key, now in module.named_parameters())
    assert torch.get_default_dtype() is torch.float32


def test_float_does_not_drop_the_reference_to_float32():
    inputs = normal("float32", x=(50,))
    judge = Judge(lambda x: (x.float() / 3).half().float() / 7, inputs, "float32", "torch")
    assert np.array_equal(judge.values[0], inputs["x"].astype(np.float64) / 3 / 7)


def test_squares_must_not_overflow_where_the_reference_casts_up():
    inputs = {"x": 300 * normal("float16", x=(4, 64))["x"]}

    def narrow(x):
        return x * x.square().mean(-1, keepdim=True).rsqrt()

    overflowed = run(narrow, inputs)
    assert not Judge(narrow, inputs, "float16", "torch").faults(*overflowed)
    assert Judge(lambda x: narrow(x.float()), inputs, "float16", "torch").faults(*overflowed)
    assert Judge(lambda x: F.rms_norm(x, (64,)), inputs, "float16", "torch").faults(*overflowed)


@pytest.mark.parametrize("name", FUSED)
def test_the_fused_functions_are_the_same_in_torch(name):
    from acl_validate.checking.data import ordinary_inputs
    from acl_validate.selfcheck.fused.torch_references import torch_reference
    from acl_validate.selfcheck.fused_check import operator_of

    problem, function = operator_of(name).problem, FUSED[name]
    arrays = ordinary_inputs(problem, {size: 5 + at for at, size in enumerate(problem.sizes)}, "float32").values()
    scalars = [values[1] for values in function.options.get("scalars", {}).values()]
    judge = Judge(
        lambda **given: torch_reference(name)(*given.values(), *scalars), dict(zip("abcd", arrays)), "float32", "torch"
    )
    assert not judge.faults(*function.variant("reordered", "float32")(*arrays, **dict(zip(["step"], scalars))))


@pytest.mark.parametrize(
    ("reference", "words"),
    [
        (lambda x: torch.linalg.svdvals(x), "no rule for torch's _linalg_svd"),
        (lambda x: F.dropout(x, 0.1), "random numbers"),
        (lambda x: x + torch.randn_like(x), "random numbers"),
        (lambda x: torch.from_numpy(np.exp(x.numpy())), r"calls numpy\(\)"),
        (lambda x: x.view(torch.int32), "bits"),
    ],
)
def test_what_cannot_be_followed_is_a_clear_error(reference, words):
    with pytest.raises(UsageError, match=words):
        Judge(reference, normal("float32", x=(3, 20)), "float32", "torch")
