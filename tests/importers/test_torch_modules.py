"""Layers of torch modules: each rule against torch's own result, and `run_module`."""

import shlex

import numpy as np
import pytest

from acl_validate import Backend, UsageError, run_module
from acl_validate.importers.layers.coverage import RANDOM, Gap

pytestmark = pytest.mark.runtime("torch")


def module_of(function, **parts):
    import torch

    class Made(torch.nn.Module):
        def forward(self, *inputs):
            return function(self, *inputs)

    module = Made()
    for name, part in parts.items():
        module.add_module(name, part)
    return module.eval()


def images():
    import torch
    from torch import nn

    norm = nn.BatchNorm2d(4)
    norm.running_mean.normal_(), norm.running_var.uniform_(0.5, 2)
    layers = nn.Sequential(
        *(nn.Conv2d(3, 4, 3, padding=(1, 2), dilation=(1, 2)), norm, nn.ReLU6(inplace=True), nn.Dropout()),
        *(nn.MaxPool2d(3, 2, 1, ceil_mode=True), nn.GroupNorm(2, 4), nn.PReLU(4), nn.AvgPool2d(2, 1, 1)),
        *(
            nn.ConvTranspose2d(4, 8, 3, 2, 1, 1),
            nn.PixelShuffle(2),
            nn.InstanceNorm2d(2),
            nn.ReflectionPad2d((1, 2, 0, 1)),
        ),
        *(nn.Upsample(scale_factor=1.5, mode="bilinear"), nn.Upsample((9, 7)), nn.Hardswish(), nn.SELU()),
        *(nn.AdaptiveAvgPool2d((3, 2)), nn.Flatten(), nn.Linear(12, 5), nn.LogSoftmax(1)),
    )
    return layers.eval(), (torch.randn(2, 3, 9, 11),)


def tokens():
    import torch
    from torch import nn

    def forward(self, ids):
        x = self.norm(self.embedding(ids))
        x = self.layer(x, src_key_padding_mask=ids == 0)
        scores = torch.einsum("bld,bmd,bm->blm", x, x, ids.float()).tril(1)
        return nn.functional.normalize(nn.functional.gelu(scores, approximate="tanh").cumsum(1), dim=-1).topk(2)[0]

    parts = {
        "embedding": nn.Embedding(9, 8),
        "norm": nn.RMSNorm(8),
        "layer": nn.TransformerEncoderLayer(8, 2, 16, batch_first=True),
    }
    return module_of(forward, **parts), (torch.tensor([[3, 1, 4, 0], [5, 8, 0, 0]]),)


def indexing():
    import torch

    def forward(self, x, at):
        y = x.clone()
        y[:, 1::2] = x[:, at[:2]] * 2
        y[0] = x[at % 3, at - 2].sum()
        chosen = y[y > 0]
        others = torch.where(x.isnan() | (at[:3, None] < 1.5), 7, x).gather(1, at[None, :3].expand(3, -1))
        first, second = torch.cat((others, x.flip(0)), 1).split([2, 5], 1)
        return chosen.clamp(max=1), first.max(1), second.sub(1, alpha=3).pow(2).mean(), at.div(2, rounding_mode="floor")

    return module_of(forward), (torch.randn(3, 4), torch.tensor([3, 0, 2, 1]))


@pytest.mark.parametrize("make", [images, tokens, indexing])
def test_every_node_has_layers_that_give_torch_s_result(make):
    import torch

    from acl_validate.importers.torch.module import steps_of_module

    torch.manual_seed(0)
    module, inputs = make()
    steps = list(steps_of_module(module, inputs))
    assert [(s.name, s.reason) for s in steps if s.reason and not Gap(s.node_type, s.reason).harmless] == []
    ours = [value.data for step in steps for value in step.outputs if value]
    with torch.no_grad():
        results = torch.utils._pytree.tree_leaves(module(*inputs))
    for result in results:
        assert any(found.shape == result.shape and np.allclose(found, result, 1e-4, 1e-5) for found in ours)


def test_torch_stands_in_for_what_has_no_layer_and_its_random_state_is_left_alone():
    import torch

    from acl_validate.importers.torch.module import steps_of_module

    module = module_of(lambda self, x: (torch.lgamma(x) + torch.rand_like(x)).relu())
    state = torch.get_rng_state()
    steps = list(steps_of_module(module, torch.ones(3)))
    assert [step.reason for step in steps] == ["no operator does this", RANDOM, None, None]
    assert torch.equal(state, torch.get_rng_state())


WRONG_RELU = """
import numpy as np
from acl_validate import Backend

backend = Backend("mine")


@backend.kernel("relu", dtypes=["float32"])
def relu(x):
    return np.clip(x, 0, 1000)
"""


def test_a_layer_that_is_wrong_on_real_values_fails_and_can_be_run_again(cli, tmp_path):
    import torch

    (tmp_path / "mine.py").write_text(WRONG_RELU)
    module = module_of(lambda self, x: self.act(x * 4000), act=torch.nn.ReLU())
    with pytest.raises(AssertionError, match=r"^Made: 1 of 2 nodes judged \(50%\)") as raised:
        run_module(module, torch.ones(5), backend=str(tmp_path / "mine.py"), out=tmp_path / "out")
    assert "act/relu" in str(raised.value)
    command = next(line for line in str(raised.value).splitlines() if "acl-validate repro" in line)
    again = cli(*shlex.split(command)[1:])
    assert again.returncode == 1
    assert "got 1000, expected 4000" in again.stdout


def test_a_backend_object_passes_and_strict_wants_every_node(tmp_path):

    backend = Backend("mine")
    backend.kernel("relu", dtypes=["float32"])(lambda x: np.maximum(x, 0))
    module, options = (
        module_of(lambda self, x: x.relu().exp()),
        {"backend": backend, "out": tmp_path, "in_process": True},
    )
    assert run_module(module, np.float32([-1, 2]), **options).counts == {"pass": 1, "unsupported": 1}
    with pytest.raises(AssertionError, match="no verdict"):
        run_module(module, np.float32([-1, 2]), strict=True, **options)


def test_what_cannot_be_exported_is_a_usage_error(tmp_path):
    import torch

    with pytest.raises(UsageError, match=r"torch\.export cannot trace Linear on these inputs"):
        run_module(torch.nn.Linear(3, 2), torch.ones(4), backend="torch", out=tmp_path)
    with pytest.raises(UsageError, match=r"expected a torch\.nn\.Module, not a function"):
        run_module(lambda x: x, torch.ones(4), backend="torch", out=tmp_path)
