"""Shrinking keeps to the failure that it started from, on any operator."""

import numpy as np
import pytest
from run_folders import command
from sample_backends import write_backend, write_cases

from acl_validate import Backend, Fixture
from acl_validate.core.errors import require
from acl_validate.datasets import make
from acl_validate.diagnosis.explain import Explainer
from acl_validate.diagnosis.investigate import heatmap_of, investigate
from acl_validate.runner.runner import Runner
from acl_validate.runner.targets import open_target
from acl_validate.runner.trial import Trial
from acl_validate.signatures import Signature, parse_id

# Each of its functions can be made to refuse all but a narrow range of cases.
OPERATOR = """
from acl_validate import Fixture
from acl_validate.datasets import make
from acl_validate.signatures import Flag, Signature
from acl_validate.core.errors import InvalidCase

def picky(name, shape, flag=True):
    if name == "{picky}" and (shape[1] < 3 or not flag):
        raise {error}("not for me")

def output(x, flag):
    return picky("output", x, flag) or x

def reference(x, flag):
    return picky("reference", x.shape, flag) or 2 * x

def work(x):
    return picky("work", x) or 1

def generate(source):
    return picky("generate", source.shape) or source.values()

signature = Signature("picky", ["x"], dict(flag=Flag(True)), dtypes=["float32"], output=output, work=work)
Fixture(signature, reference=reference, dataset=make("x", [(4, 9)]), generate=dict(x=generate))
"""


@pytest.mark.parametrize(
    ("picky", "error", "body"),
    [
        ("output", "AssertionError", "3 * x"),
        ("reference", "InvalidCase", "3 * x"),
        ("reference", "ValueError", "1 / 0"),
        ("work", "InvalidCase", "3 * x"),
        ("generate", "InvalidCase", "3 * x"),
    ],
)
def test_an_operator_may_raise_on_a_smaller_case(cli, tmp_path, picky, error, body):
    (tmp_path / "ops.py").write_text(OPERATOR.format(picky=picky, error=error))
    write_backend(tmp_path, f'backend.kernel("picky", dtypes=["float32"])(lambda x: {body})')
    cases = write_cases(tmp_path, "picky,float32,4x9", header="op,dtype,x")
    run = cli("run", "--backend", "mine.py", "--ops", "ops.py", "--cases", cases, "--in-process")
    assert run.returncode == 1, run.stdout + run.stderr
    assert "acl-validate repro picky:float32:NCHW:x=1x3:" in run.stdout


def runner_of(function, op="add"):
    backend = Backend("mine")
    backend.kernel(op, dtypes=["float32"])(function)
    return Runner(open_target(backend, in_process=True), explainer=Explainer())


def test_two_bugs_on_different_data_are_both_shown(tmp_path, capsys):
    source = """
    @backend.kernel("add", dtypes=["float32"])
    def add(x, y):
        return np.nan_to_num(x + y) + np.float32(x.size == 67)
    """
    rows = ["add,float32,67,67,random", *(f"add,float32,{size},{size},inf" for size in range(30, 50))]
    cases = write_cases(tmp_path, *rows, header="op,dtype,x,y,data")
    backend = write_backend(tmp_path, source)
    _, out, _ = command(capsys, "run", "--backend", backend, "--cases", cases, "--out", tmp_path / "out")
    first, second = (line for line in out.splitlines() if line.startswith("FAIL "))
    assert "x=67" in first
    assert "data=inf" in second


def test_a_gross_error_does_not_shrink_into_a_slight_one():
    runner = runner_of(lambda x, y: (x + y) * np.float32(3 if x.size > 20 else 1.000001))
    case = parse_id("add:float32:NCHW:x=40:y=40")
    (finding,) = investigate(runner, [(runner.run(case, 0), case, 0)])
    assert finding.result.shapes["x"] == (21,)


def test_the_caption_of_a_heat_map_says_what_is_drawn():
    runner = runner_of(lambda x, y: x + y + np.float32(np.arange(96) >= 94))
    found = heatmap_of(runner.examine(Trial(parse_id("add:float32:NCHW:x=2x5x1x96:y=2x5x1x96")), 0))
    assert found["cells"] == [[0] * 47 + [100]] * 5
    assert found["rows"] == "axis 1: 5 elements"
    assert found["columns"] == (
        "axis 3: 96 elements as 48 bands, in the output (2x5x1x96) of the unshrunk case "
        "float32 NCHW x=2x5x1x96 y=2x5x1x96 data=random, averaged over axis 0"
    )


@pytest.mark.usefixtures("own_operators")
def test_an_operator_may_offer_simpler_cases_and_describe_them():
    def output(x):
        require(x[0] % 37 == 0, "no generic step finds another multiple of 37")
        return x

    Fixture(
        Signature("in_blocks", ["x"], dtypes=["float32"], output=output),
        reference=lambda x: 2 * x,
        dataset=make("x", [(185,)]),
        simpler=lambda case: [{"x": (case.shapes["x"][0] - 37,)}],
        describe=lambda case: [f"blocks: {case.shapes['x'][0] // 37}"],
    )
    runner, case = runner_of(lambda x: 3 * x, "in_blocks"), parse_id("in_blocks:float32:NCHW:x=185")
    (finding,) = investigate(runner, [(runner.run(case, 0), case, 0)])
    assert finding.result.shapes["x"] == (37,)
    assert finding.result.notes[0] == "blocks: 1"
