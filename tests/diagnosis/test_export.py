"""`repro --export`: a script that shows a failure without this package."""

import subprocess
import sys

import pytest
from sample_backends import ADD_WITHOUT_RELU, write_backend

ADD = "add:float32:NCHW:x=2x9:y=9:activation=relu:data=random"
NEG = "neg:float32:NCHW:x=2x3:data=random"
WITHOUT_US = "import runpy, sys; sys.modules['acl_validate'] = None; runpy.run_path(sys.argv[1], run_name='__main__')"

RUNTIME = """\
import os
from functools import partial

import numpy as np
from onnx.reference import ReferenceEvaluator

import acl_validate
from acl_validate import Unsupported, onnx_backend

SETTINGS = {}
SETTINGS["gain"] = float(os.environ.get("GAIN", 2))


class Session:
    def __init__(self, model: bytes, gain=None):
        if not model:
            raise Unsupported("no model")
        self.evaluator, self.gain = ReferenceEvaluator(model), gain or SETTINGS["gain"]

    def __call__(self, feeds):
        return [output * np.float32(self.gain) for output in self.evaluator.run(None, feeds)]


class Runtime:
    def load(self, model):
        return Session(model)


def loader(gain):
    def load(model):
        return Session(model, gain)

    return load


runtime = Runtime()
"""


def run_script(folder, **variables):
    command = [sys.executable, "-c", WITHOUT_US, folder / "reproduce.py"]
    return subprocess.run(command, capture_output=True, text=True, env=variables)


@pytest.mark.parametrize(
    "load",
    ["Session", "runtime.load", "loader(3)", "partial(Session, gain=3)", "lambda model: lambda x: Session(model)(x)"],
)
def test_any_kind_of_load_is_copied(cli, tmp_path, load):
    (tmp_path / "mine.py").write_text(f'{RUNTIME}backend = onnx_backend("mine", {load}, dtypes=["float32"])\n')
    done = cli("repro", NEG, "--backend", "mine.py", "--export", "bug", "--in-process")
    assert (done.returncode, "and shows the failure" in done.stdout) == (1, True), done.stdout + done.stderr
    assert "acl_validate" not in (tmp_path / "bug/reproduce.py").read_text()
    if load == "Session":
        (tmp_path / "mine.py").unlink()
        wrong, mended = run_script(tmp_path / "bug"), run_script(tmp_path / "bug", GAIN="1")
        assert (wrong.returncode, "6 of 6 elements are wrong" in wrong.stdout) == (1, True)
        assert (mended.returncode, mended.stdout.split()[-1]) == (0, "RIGHT")


def test_a_crash_is_exported(cli, tmp_path):
    (tmp_path / "mine.py").write_text(f'{RUNTIME}backend = onnx_backend("mine", lambda model: os.abort())\n')
    assert "and shows the failure" in cli("repro", NEG, "--backend", "mine.py", "--export", "bug").stdout
    assert (tmp_path / "bug/model.onnx").is_file() and run_script(tmp_path / "bug").returncode < 0


def test_a_plain_kernel_is_exported_by_its_own_code(cli, tmp_path):
    done = cli("repro", ADD, "--backend", write_backend(tmp_path, ADD_WITHOUT_RELU), "--export", "bug")
    assert "and shows the failure" in done.stdout
    script = tmp_path / "bug/reproduce.py"
    script.write_text(script.read_text().replace("return x + y", "return np.maximum(x + y, 0)"))
    assert run_script(script.parent).returncode == 0


def test_out_bfloat16_and_channels_last(cli, tmp_path):
    source = """
    @backend.kernel("global_max_pool", dtypes=["bfloat16"], layouts=["NHWC"])
    def pool(x, out):
        out[...] = x.max(axis=(1, 2), keepdims=True)
    """
    case = "global_max_pool:bfloat16:NHWC:x=2x3x4x5:data=random"
    done = cli("repro", case, "--backend", write_backend(tmp_path, source), "--export", "bug")
    assert (done.returncode, "without acl-validate, and passes" in done.stdout) == (0, True), done.stdout


def test_errors_that_are_wrong_only_together(cli, tmp_path):
    source = """
    @backend.kernel("matmul", dtypes=["float32"])
    def matmul(a, b):
        return (a.view(np.uint32) & 0xFFFFF800).view(np.float32) @ b
    """
    case = "matmul:float32:NCHW:a=32x2048:b=2048x32:data=random"
    done = cli("repro", case, "--backend", write_backend(tmp_path, source), "--export", "bug")
    assert "RMS error" in done.stdout and "and shows the failure" in done.stdout, done.stdout


def test_a_script_that_cannot_stand_alone_is_reported(cli, tmp_path):
    source = """
    @backend.kernel("neg", dtypes=["float32"])
    def neg(x):
        from acl_validate import reference
        return x
    """
    done = cli("repro", NEG, "--backend", write_backend(tmp_path, source), "--export", "bug")
    assert "WARNING  reproduce.py does not run without acl-validate" in done.stdout


def test_other_files_are_never_replaced(cli, tmp_path):
    backend = write_backend(tmp_path, ADD_WITHOUT_RELU)
    refused = cli("repro", ADD, "--backend", backend, "--export", ".")
    assert (refused.returncode, "holds other files" in refused.stderr) == (2, True)
    assert [cli("repro", ADD, "--backend", backend, "--export", "bug").returncode for _ in range(2)] == [1, 1]


def test_an_unsupported_case_has_nothing_to_export(cli, tmp_path):
    done = cli("repro", NEG, "--backend", write_backend(tmp_path, ADD_WITHOUT_RELU), "--export", "bug")
    assert (done.returncode, "nothing to export" in done.stderr, (tmp_path / "bug").exists()) == (2, True, False)


@pytest.mark.parametrize(
    ("backend", "case"),
    [
        pytest.param(backend, case, id=backend, marks=pytest.mark.runtime(backend))
        for backend, case in {
            "onnxruntime": "max_pool:float32:NCHW:x=1x2x1x131:kernel=4x2:stride=4x3:pads=3,3x0,1:data=neg_inf",
            "opencv": "add:float32:NCHW:x=1:y=1:activation=softplus:data=offset",
            "tract": "add:float32:NCHW:x=1:y=1:activation=softplus:data=offset",
        }.items()
    ],
)
def test_a_known_failure_of_a_bundled_runtime(cli, tmp_path, backend, case):
    done = cli("repro", case, "--backend", backend, "--export", "bug")
    assert done.stdout.startswith("KNOWN") and "and shows the failure" in done.stdout, done.stdout + done.stderr
