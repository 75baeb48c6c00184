"""`repro --export` on the runtimes that do not read ONNX. The command runs the script without this package."""

import pytest

TORCH_KERNEL = """
import torch

from acl_validate import Backend

backend = Backend("mine")


@backend.kernel("relu", dtypes=["bfloat16"], arrays="torch", strided=True)
def relu(x, out):
    torch.clamp(x.as_strided(x.shape, out.stride()), min=0, out=out)  # wrong for a view
"""
COMPILER = """
from acl_validate import torch_backend


def off_by_one(function):
    return lambda *tensors: function(*tensors) + 1


backend = torch_backend("mine", compile=off_by_one)
"""


def on(runtime, *values):
    return pytest.param(*values, marks=pytest.mark.runtime(runtime))


@pytest.mark.parametrize(
    ("backend", "case_id"),
    [
        on("litert", "litert", "sin:float32:NCHW:x=15:data=binades"),
        on("openvino", "openvino", "div:int32:NCHW:x=37:y=37"),
        on("paddle", "paddle", "cast:float32:NCHW:x=511:to=float8_e4m3fn:saturate=true:data=limits"),
        on("jax", "jax", "im2col:float32:NCHW:x=1x1x9:kernel=2:data=nan_first"),
        on("torch", "kernel.py", "relu:bfloat16:NCHW:x=3x4:data=random+strided.every_other"),
        on("torch", "compiler.py", "conv:float32:NHWC:x=1x2x5x4:weights=3x2x3x3:bias=3"),
    ],
)
def test_the_script_shows_the_failure(cli, tmp_path, backend, case_id):
    (tmp_path / "kernel.py").write_text(TORCH_KERNEL)
    (tmp_path / "compiler.py").write_text(COMPILER)
    done = cli("repro", case_id, "--backend", backend, "--no-known", "--export", "bug")
    assert "shows the failure" in done.stdout, done.stdout + done.stderr
