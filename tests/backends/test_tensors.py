"""`arrays="torch"`: what a kernel is given, what it may return, and the checks of its memory."""

import subprocess
import sys

import pytest

from acl_validate import Backend, UsageError
from acl_validate.runner.runner import Runner
from acl_validate.runner.targets import open_target
from acl_validate.signatures.cases import parse_id
from acl_validate.signatures.cases.views import VIEWS, views_of

needs_torch = pytest.mark.runtime("torch")


@pytest.fixture(params=["shared", "copied"])
def run(request, monkeypatch):
    """`copied` takes the path of a device with a memory of its own."""
    from acl_validate.backends import tensors

    monkeypatch.setattr(tensors, "_is_host", lambda device: request.param == "shared")

    def run(function, case_id, threads=(), **options):
        case, backend = parse_id(case_id), Backend("mine")
        backend.kernel(case.op, dtypes=[case.dtype], arrays="torch", **options)(function)
        with open_target(backend, in_process=True) as target:
            return Runner(target, threads=threads).run(case, 0)

    return run


@needs_torch
@pytest.mark.parametrize("dtype", ["bfloat16", "float8_e4m3fn", "float8_e5m2", "float64", "bool", "uint16", "int64"])
@pytest.mark.parametrize("rest", ["x=3x5", "x=0x5:data=random+empty"])
def test_every_type_crosses_both_ways(run, dtype, rest):
    def cast(x, to):
        assert str(x.dtype) == f"torch.{dtype}"
        return x.T.contiguous().T

    assert run(cast, f"cast:{dtype}:NCHW:{rest}:to={dtype}", empty=True).status == "pass"


@needs_torch
@pytest.mark.parametrize("view", VIEWS)
def test_a_view_keeps_its_strides_and_its_start(run, view):
    case_id = f"relu:bfloat16:NCHW:x=2x3x1x5:data=random+strided.{view}"
    wanted = views_of(parse_id(case_id))["x"]

    def relu(x):
        assert (x.stride(), x.data_ptr() % 64) == (wanted.strides, 2 * wanted.offset % 64)
        return x.relu()

    assert run(relu, case_id, strided=True).status == "pass"


@needs_torch
def test_out_may_be_an_input(run):
    def relu(x, out):
        assert out.data_ptr() == x.data_ptr()
        out.copy_(x.relu())

    assert run(relu, "relu:bfloat16:NCHW:x=67:data=random+in_place.x", in_place=["x"]).status == "pass"


def one_too_many(x, out):
    out.copy_(x.relu())
    out.as_strided((len(x) + 1,), (1,))[-1] = 0


def one_too_few(x, out):
    out[:-1] = x.relu()[:-1]


@needs_torch
@pytest.mark.parametrize(
    "kernel, message",
    [
        (one_too_many, "wrote outside the output, past its end"),
        (one_too_few, "1 of 67"),
        (lambda x: x.relu_(), "modified its input x"),
        (lambda x: None, "returned None, not a torch tensor of bfloat16 on cpu"),
        (lambda x: x.float().numpy(), "returned a NumPy array"),
        (lambda x: x.to("meta"), "returned a tensor on meta"),
        (lambda x: x.to_sparse(), "returned a sparse"),
        (lambda x: x.float() * 1j, "returned a tensor of complex64"),
        (lambda x: x.relu().float(), "float32"),
    ],
)
def test_mistakes_are_named(run, kernel, message):
    result = run(kernel, "relu:bfloat16:NCHW:x=67")
    assert result.failed and message in result.message


@needs_torch
def test_results_may_be_listed_named_or_need_gradients(run):
    assert run(lambda x, k: x.topk(k), "top_k:float32:NCHW:x=3x9:k=2").status == "pass"
    assert run(lambda x, k: list(x.topk(k)), "top_k:bfloat16:NCHW:x=3x9:k=2").status == "pass"
    assert run(lambda x: x.requires_grad_().relu(), "relu:bfloat16:NCHW:x=scalar").status == "pass"


@needs_torch
def test_torch_follows_the_thread_count_for_the_call_only(run):
    import torch

    usual, seen = torch.get_num_threads(), []

    def relu(x):
        seen.append(torch.get_num_threads())
        return x.relu()

    run(relu, "relu:float32:NCHW:x=5", threads=[1, 3])
    assert (seen, torch.get_num_threads()) == ([1, 3], usual)


@needs_torch
def test_the_target_must_be_a_device():
    with pytest.raises(UsageError, match="`target` is a torch device, but torch cannot use the device 'arm'"):
        Backend("mine", target="arm").kernel("relu", dtypes=["float32"], arrays="torch")(lambda x: x)


def test_an_unknown_kind_of_arrays_is_refused():
    with pytest.raises(UsageError, match="unknown arrays 'pytorch'; did you mean 'torch'"):
        Backend("mine").kernel("relu", dtypes=["float32"], arrays="pytorch")(lambda x: x)


def test_without_torch_the_package_imports_and_says_what_to_install():
    script = "import sys; sys.modules['torch'] = None; from acl_validate import torch_backend; torch_backend('mine')"
    run = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert "UsageError: torch_backend needs torch: pip install" in run.stderr
