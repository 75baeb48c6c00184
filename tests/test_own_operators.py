"""Mistakes that a user makes in an operator of their own, and in a kernel."""

import re
import shlex
import subprocess
import sys

import pytest
from sample_backends import results

FILE = """\
import numpy as np
from acl_validate import Backend, Fixture
from acl_validate.datasets import make
from acl_validate.signatures import Real, Signature

Fixture(
    Signature("hardtanh", ["x"], {"limit": Real(1.0, minimum=0)}, dtypes=["float32"]),
    reference=lambda x, limit: np.clip(x, -limit, limit),
    dataset=make("x", [(7,)]) * make("limit", [1.0, 2.5]),
    rows=5,
)
backend = Backend("mine")

@backend.kernel("hardtanh", dtypes=["float32"])
def hardtanh(x, limit):
    return np.maximum(np.minimum(x, limit), -limit)
"""


@pytest.fixture
def run(cli, tmp_path):
    def with_mistake(old, new):
        (tmp_path / "h.py").write_text(FILE.replace(old, new))
        return cli("run", "--ops", "h.py", "--backend", "h.py", "--out", "out")

    return with_mistake


@pytest.mark.parametrize(
    ("old", "new", "said"),
    [('make("limit"', 'make("limt"', "did you mean 'limit'"), ("2.5]", "-2.5]", "must be at least 0")],
)
def test_a_row_that_is_never_valid_is_refused(run, old, new, said):
    done = run(old, new)
    assert done.returncode == 2
    assert said in done.stderr and "(h.py, line 6)" in done.stderr


def test_a_broken_reference_is_not_blamed_on_the_kernel(run, tmp_path):
    assert run("np.clip", "np.klip").returncode == 3
    (message,) = {row["message"] for row in results(tmp_path / "out") if row["status"] == "internal"}
    assert message.endswith("(h.py, line 8); check the definition of hardtanh in h.py")


def test_an_error_inside_numpy_is_placed_in_the_kernel(run, tmp_path):
    assert run("np.maximum", "np.maxium").returncode == 1
    assert all(row["message"].endswith("(h.py, line 16)") for row in results(tmp_path / "out"))


def test_a_forgotten_ops_flag_is_named(cli, tmp_path):
    (tmp_path / "h.py").write_text(FILE)
    done = cli("run", "--backend", "h.py")
    assert (done.returncode, "needs --ops FILE" in done.stderr) == (2, True)
    assert "did you mean 'h.py'" in cli("run", "--backend", "h").stderr


def test_the_repro_command_from_pytest_finds_the_operator(cli, tmp_path):
    (tmp_path / "h.py").write_text(FILE.replace("np.minimum(x, limit)", "x"))
    test = "import h\ndef test(validate):\n    validate('hardtanh:float32:NCHW:x=64:data=random', h.backend)"
    (tmp_path / "test_h.py").write_text(test)
    done = subprocess.run([sys.executable, "-m", "pytest", "test_h.py"], cwd=tmp_path, capture_output=True, text=True)
    again = cli(*shlex.split(re.search(r"acl-validate (repro .*)", done.stdout)[1]))
    assert (again.returncode, again.stdout.split()[:2]) == (1, ["FAIL", "hardtanh"])
