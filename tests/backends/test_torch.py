"""`torch_backend`, and the bundled backend that is made with it. Compiled cases use dynamo's cheap `eager` backend."""

import importlib.util
from functools import partial
from pathlib import Path

import pytest
from sample_backends import results

from acl_validate import UsageError, torch_backend
from acl_validate.runner.runner import Runner
from acl_validate.runner.targets import open_target
from acl_validate.signatures.cases import parse_id

pytestmark = pytest.mark.runtime("torch")

CONV = "conv:float32:NHWC:x=1x2x5x4:weights=3x2x3x3:bias=3:pads=1:activation=relu"
EXAMPLE = Path(__file__).parents[2] / "examples" / "triton_softmax.py"


def run(backend, case_id):
    case = parse_id(case_id)
    with open_target(backend, in_process=True) as target:
        kernels = enumerate(target.manifest.kernels)
        position = next(i for i, kernel in kernels if kernel.op == case.op and kernel.refusal(case) is None)
        return Runner(target).run(case, position)


def declarations(backend, op):
    return [kernel for kernel in backend._manifest().kernels if kernel.op == op]


def test_two_backends_share_nothing_and_leave_gradients_on():
    import torch

    def off_by_one(function):
        return lambda *tensors: function(*tensors) + 1

    wrong, right = torch_backend("wrong", compile=off_by_one, version="2"), torch_backend("right")
    assert [run(backend, CONV).status for backend in (wrong, right, wrong)] == ["fail", "pass", "fail"]
    assert (wrong.version, wrong.settings["mode"], right.settings["mode"]) == ("2", "compiled by off_by_one", "eager")
    assert torch.is_grad_enabled()


def test_every_case_is_compiled_however_many_there_are():
    import torch

    shapes = []

    def record(graph, inputs):
        shapes.append([tuple(item.shape) for item in inputs])
        return graph

    backend = torch_backend("mine", compile=partial(torch.compile, backend=record))
    assert {run(backend, f"relu:float32:NCHW:x={size}:data=random+again").status for size in range(2, 13)} == {"pass"}
    assert shapes == [[(size,)] for size in range(2, 13)]


@pytest.mark.parametrize("fullgraph", [False, True])
def test_what_dynamo_leaves_to_eager_torch_is_no_pass(fullgraph):
    import torch

    def breaking(function):
        def broken(*tensors):
            torch._dynamo.graph_break()
            return function(*tensors)

        return torch.compile(broken, backend="eager", fullgraph=fullgraph)

    result = run(torch_backend("mine", compile=breaking), "relu:float32:NCHW:x=5")
    assert (result.status, "dynamo" in result.message) == ("unsupported", True)


def test_a_refusal_survives_the_tracer():
    import torch

    backend = torch_backend("mine", compile=partial(torch.compile, backend="eager", fullgraph=True))
    result = run(backend, "conv:float32:NCHW:x=1x1x5:weights=1x1x3:pads=0,1")
    assert (result.status, result.message) == ("unsupported", "torch pads both ends alike")


def test_a_compiler_that_fails_is_an_error_even_if_torch_would_hide_it():
    import torch
    from torch._dynamo import config

    backend = torch_backend("mine", compile=partial(torch.compile, backend=lambda graph, inputs: 1 / 0))
    with config.patch(suppress_errors=True):
        result = run(backend, "relu:float32:NCHW:x=5")
    assert (result.status, "ZeroDivisionError" in result.message) == ("error", True)


def test_a_compiler_need_not_be_dynamo():
    from torch.fx.experimental.proxy_tensor import make_fx

    def traced(function):
        return lambda *tensors: make_fx(function)(*tensors)(*tensors)

    backend = torch_backend("mine", compile=traced)
    assert [run(backend, case).status for case in (CONV, "pow:float32:NCHW:x=9:y=scalar")] == ["pass", "pass"]


def test_bad_arguments_are_named():
    from acl_validate.backends.torch.adapter import make

    with pytest.raises(UsageError, match="`compile` must be a function"):
        torch_backend("mine", compile=True)
    with pytest.raises(UsageError, match="cannot use the device 'meta'"):
        torch_backend("mine", device="meta")
    with pytest.raises(UsageError, match="takes a device, compile and plain"):
        make(["compiled"])
    assert "must return a function" in run(torch_backend("mine", compile=lambda function: None), CONV).message


def test_torchvision_is_optional(monkeypatch):
    assert declarations(torch_backend("mine"), "roi_align")
    find_spec = importlib.util.find_spec
    monkeypatch.setattr(importlib.util, "find_spec", lambda name: None if name == "torchvision" else find_spec(name))
    assert not declarations(torch_backend("mine"), "roi_align")


def test_cudas_shortcuts_are_declared_as_torch_reports_them(monkeypatch):
    """torch keeps these settings without a GPU too. Only the card's generation is made up."""
    import torch

    from acl_validate.backends.torch.precision import declared_under, shortcuts_in_use, switched_off

    monkeypatch.setattr(torch.cuda, "get_device_capability", lambda device: (9, 0))
    cuda, options = torch.device("cuda"), {"dtypes": ["float32", "float16"]}
    usual = shortcuts_in_use(cuda)
    assert list(declared_under(usual, ["cudnn"], options)) == [
        {"dtypes": ["float16"]},
        {"dtypes": ["float32"], "input_precision": "tf32"},
    ]
    assert list(declared_under(usual, ["cublas"], options)) == [
        {"dtypes": ["float32"]},
        {"dtypes": ["float16"], "accumulate": "float16"},
    ]
    with switched_off(usual):
        assert shortcuts_in_use(cuda) == []
    assert shortcuts_in_use(cuda) == usual


@pytest.mark.runtime("triton")
def test_the_triton_example_passes(cli, tmp_path):
    done = cli("run", "--backend", EXAMPLE, "--max-cost", "600", "--out", "out")
    assert done.returncode == 0, done.stdout + done.stderr
    assert "left out by --max-cost" in done.stdout
    assert sum(row["status"] == "pass" and "+strided" in row["id"] for row in results(tmp_path / "out")) > 10
