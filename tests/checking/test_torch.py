"""check() with torch: modules, gradients, and the command for KernelBench's files."""

import json
import os
import subprocess
import sys
import textwrap
from functools import partial

import pytest
from run_folders import command

from acl_validate import check

pytestmark = pytest.mark.runtime("torch")

quick = partial(check, arrays="torch", in_process=True, sizes={"M": [1, 19]}, patterns=["random", "small"], maxfail=1)


def test_a_module_takes_each_dtype_and_is_left_as_it_was():
    import torch

    model = torch.nn.Sequential(torch.nn.Linear(24, 5), torch.nn.GELU())
    model.extension = json  # a module cannot be copied
    assert quick(model, model, shapes={"x": "M 24"}, dtypes=[torch.float32, torch.bfloat16])
    assert model[0].weight.dtype == torch.float32
    with pytest.raises(AssertionError, match="elements wrong"):
        quick(torch.nn.Sequential(model[0], torch.nn.GELU("tanh")), model, shapes={"x": "M 24"})


def test_a_reference_may_end_in_float32():
    def reference(x):
        return x.float().logsumexp(-1)

    arguments = {"shapes": {"x": "M 33"}, "dtypes": "bfloat16"}
    assert quick(reference, reference, **arguments)
    assert quick(lambda x: reference(x).to(x.dtype), reference, **arguments)
    with pytest.raises(AssertionError, match="got bfloat16, expected float32"):
        quick(lambda x: reference(x).to(x.dtype), reference, output_dtypes="float32", **arguments)


def rms_norm(x, weight):
    return x * (x.pow(2).mean(-1, keepdim=True) + 1e-6).rsqrt() * weight


def fused_rms_norm(x, weight, epsilon_in_backward=1e-6):
    import torch

    class Fused(torch.autograd.Function):
        @staticmethod
        def forward(context, x, weight):
            context.save_for_backward(x, weight)
            return rms_norm(x.float(), weight).to(x.dtype)

        @staticmethod
        def backward(context, upstream):
            x, weight = (tensor.float() for tensor in context.saved_tensors)
            scale = (x.pow(2).mean(-1, keepdim=True) + epsilon_in_backward).rsqrt()
            normal, weighted = x * scale, upstream * weight
            return (weighted - normal * (weighted * normal).mean(-1, keepdim=True)) * scale, (upstream * normal).sum(0)

    return Fused.apply(x, weight)


def test_gradients():
    arguments = {"shapes": {"x": "M 40", "weight": "40"}, "dtypes": ["float32", "bfloat16"]}
    assert quick(fused_rms_norm, rms_norm, gradients=True, **arguments)
    faulty = partial(fused_rms_norm, epsilon_in_backward=1e-12)
    assert quick(faulty, rms_norm, **arguments)
    with pytest.raises(AssertionError, match=r"output 1: (?s:.*)output 1 of x, output 2 of weight"):
        quick(faulty, rms_norm, gradients=True, **arguments)
    with pytest.raises(AssertionError, match="no output has a backward pass"):
        quick(lambda x, weight: rms_norm(x, weight).detach(), rms_norm, gradients=["x"], **arguments)


REFERENCE = """
import torch

class Model(torch.nn.Module):
    def __init__(self, features):
        super().__init__()
        self.linear, self.norm = torch.nn.Linear(features, 6), torch.nn.LayerNorm(6)
        self.dropout = torch.nn.Dropout()

    def forward(self, x, factor):
        return self.dropout(self.norm(self.linear(x.relu()))) * factor

batch_size, features = 12, 2**34

def get_inputs():
    print("this must not reach the JSON")
    return [torch.rand(batch_size, features).cuda(), 0.5]

def get_init_inputs():
    return [features]
"""
KERNEL = """
import torch
import torch.nn.functional as F

class ModelNew(torch.nn.Module):
    def __init__(self, features):
        super().__init__()
        self.beta, self.gamma = torch.nn.Parameter(torch.zeros(6)), torch.nn.Parameter(torch.ones(6))
        self.w, self.b = torch.nn.Parameter(torch.empty(6, features)), torch.nn.Parameter(torch.empty(6))
        self.seen = {}

    def forward(self, x, factor):
        y = F.layer_norm(F.linear(x.relu(), self.w, self.b), [6], self.gamma, self.beta) * factor
        return y
"""


def checked(capsys, folder, kernel, *flags, reference=REFERENCE):
    (folder / "reference.py").write_text(textwrap.dedent(reference))
    (file := folder / f"kernel_{folder.name}.py").write_text(textwrap.dedent(kernel))
    code, out, _ = command(capsys, "check", folder / "reference.py", file, "--json", "--max-elements=3000", *flags)
    return code, json.loads(out)


def test_the_command_scales_down_and_shares_parameters(capsys, tmp_path):
    code, found = checked(capsys, tmp_path, KERNEL)
    assert (code, found["passed"], found["varied"]) == (0, True, ["batch_size"])
    assert found["sizes"]["features"] == {"file": 2**34, "scaled": 64}
    assert found["counts"]["pass"] > 20


@pytest.mark.parametrize(
    ("right", "wrong"),
    [
        ("return y", "return y * 0"),
        ("return y", "return self.seen.setdefault(x.shape, y)"),
        ("x.relu()", "x.relu_()"),
        ("x.relu()", "x"),
        ("self.beta) *", "None) *"),
        ("return y", "y[len(y) // 4 * 4 :] = 0; return y"),
    ],
    ids=["zeros", "cached", "changes_its_input", "right_on_positive_data", "no_bias", "tail"],
)
def test_the_command_fails_a_wrong_kernel(capsys, tmp_path, right, wrong):
    code, found = checked(capsys, tmp_path, KERNEL.replace(right, wrong), "--in-process", "--maxfail=1")
    assert (code, found["passed"], found["failures"][0]["status"]) == (1, False, "fail")


def test_an_input_with_a_structure_comes_from_the_file(capsys, tmp_path):
    model = "import torch\nclass {}(torch.nn.Module):\n    def forward(self, a): return {}\n"
    reference = model.format("Model", "(a @ a).triu()") + "def get_inputs(): return [torch.rand(9, 9).triu()]"
    code, found = checked(capsys, tmp_path, model.format("ModelNew", "a @ a"), "--in-process", reference=reference)
    assert (code, found["varied"]) == (0, [])


@pytest.mark.parametrize(
    ("reference", "kernel", "words"),
    [
        (REFERENCE, "class Model: pass", "does not define ModelNew"),
        (REFERENCE, "def (", "not valid Python"),
        (KERNEL, REFERENCE, "does not define Model;"),
    ],
    ids=["no_class", "syntax", "swapped"],
)
def test_the_command_names_what_is_wrong_with_a_file(capsys, tmp_path, reference, kernel, words):
    code, found = checked(capsys, tmp_path, kernel, "--in-process", reference=reference)
    assert (code, found["passed"]) == (2, False)
    assert words in found["error"]


def test_a_compiled_function_reaches_its_process():
    import torch

    compiled = torch.compile(rms_norm, backend="eager", fullgraph=True)
    assert quick(compiled, rms_norm, shapes={"x": "M 40", "weight": "40"}, in_process=False)


TRITON = """
import triton
import triton.language as tl
import torch
from acl_validate import check

@triton.jit
def rows(x, y, width, BLOCK: tl.constexpr):
    places = tl.program_id(0) * width + tl.arange(0, BLOCK)
    inside = tl.arange(0, BLOCK) < width
    powers = tl.load(x + places, inside, other=-float("inf"))
    powers = tl.exp(powers - tl.max(powers, 0))
    tl.store(y + places, powers / tl.sum(powers, 0), inside)

def softmax(x):
    y = torch.empty_like(x)
    rows[(len(x),)](x, y, x.shape[1], triton.next_power_of_2(x.shape[1]))
    return y

report = check(softmax, lambda x: x.softmax(-1), shapes={"x": "M N"}, arrays="torch", patterns=["random"])
print(*(max(result.shapes["x"][axis] for result in report.results) for axis in (0, 1)))
"""


@pytest.mark.runtime("triton")
def test_an_interpreted_triton_kernel_gets_few_programs(tmp_path):
    (tmp_path / "script.py").write_text(TRITON)
    variables = os.environ | {"TRITON_INTERPRET": "1"}
    done = subprocess.run([sys.executable, "script.py"], cwd=tmp_path, env=variables, capture_output=True, text=True)
    assert done.stdout.split() == ["131", "2051"], done.stderr
