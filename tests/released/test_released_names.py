"""An operator of a user's keeps its name when a later release has a built-in one of that name."""

import pytest

OPERATOR = """
from acl_validate import Backend, Fixture
from acl_validate.datasets import make
from acl_validate.signatures import Signature

Fixture(Signature("NAME", ["mine"], dtypes=["float32"]), reference=lambda mine: -mine, dataset=make("mine", [(5,)]))
"""
BACKEND = """
from acl_validate import Backend

backend = Backend("mine")
backend.kernel("NAME", dtypes=["float32"])(lambda mine: -mine)
"""


@pytest.mark.parametrize("name", ["swiglu", "graph"])
def test_the_users_operator_is_the_one_that_runs(cli, tmp_path, name):
    (tmp_path / "operator_of_mine.py").write_text(OPERATOR.replace("NAME", name))
    (tmp_path / "mine.py").write_text(BACKEND.replace("NAME", name))
    done = cli("run", "--backend", "mine.py", "--ops", "operator_of_mine.py")
    assert (done.returncode, "PASSED" in done.stdout) == (0, True), done.stderr


@pytest.mark.runtime("onnxruntime")
def test_a_bundled_backend_still_loads(cli, tmp_path):
    (tmp_path / "operator_of_mine.py").write_text("".join(OPERATOR.replace("NAME", n) for n in ("cumsum", "graph")))
    done = cli("run", "--backend", "onnxruntime", "--ops", "operator_of_mine.py", "--op", "neg", "--dtype", "int8")
    assert done.returncode == 0, done.stderr
