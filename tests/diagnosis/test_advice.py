"""A declaration is advised only where it is the explanation, and with its cost."""

import re

import numpy as np
from run_folders import command
from sample_backends import write_backend, write_cases

from acl_validate import Backend
from acl_validate.diagnosis.explain import Explainer
from acl_validate.runner.runner import Runner
from acl_validate.runner.targets import open_target
from acl_validate.signatures import parse_id

# Its error grows with the size of the case.
DRIFTING = """
@backend.kernel("add", dtypes=["float32"], ulps={ulps})
def add(x, y):
    return (x + y) * np.float32(1 + x.size * 2.0**-22)
"""


def notes_of(function, case_id, dtypes=None, **options):
    case, backend = parse_id(case_id), Backend("mine")
    backend.kernel(case.op, dtypes=dtypes or [case.dtype], **options)(function)
    result = Runner(open_target(backend, in_process=True), explainer=Explainer()).run(case, 0)
    return result.status, " ".join(result.notes or ())


def test_following_the_advice_makes_the_whole_group_pass(tmp_path, capsys):
    cases = write_cases(tmp_path, *(f"add,float32,{size},{size}" for size in (5, 20, 50)))

    def run(ulps):
        backend = write_backend(tmp_path, DRIFTING.format(ulps=ulps), f"with_{ulps}.py")
        return command(capsys, "run", "--backend", backend, "--cases", cases, "--out", tmp_path / str(ulps))

    (ulps,) = re.findall(r"would pass with ulps=(\d+) declared, which admits errors of up to 0.00\d+%", run(0)[1])
    assert run(ulps)[0] == 0


def test_repro_gives_the_advice_for_its_one_case(tmp_path, capsys):
    backend = write_backend(tmp_path, DRIFTING.format(ulps=0))
    _, out, _ = command(capsys, "repro", "add:float32:NCHW:x=5:y=5", "--backend", backend)
    assert out.count("this case, taken alone, would pass with ulps=") == 1


def test_the_cost_of_ulps_is_that_in_the_coarsest_type():
    _, notes = notes_of(lambda x, y: (x + y) * np.float32(1.000005), "add:float32:NCHW:x=9:y=9", ["float32", "float16"])
    assert re.search(r"ulps=(64|128) declared, which admits errors of up to (6.2|12)% in float16", notes)


def test_a_wide_bound_that_covers_a_gross_error_is_not_advised():
    case = "matmul:float16:NCHW:a=1x4096:b=4096x1:data=positive"

    def off_by_much(a, b):
        return (0.56 * (a.astype(np.float32) @ b.astype(np.float32))).astype(np.float16)

    assert notes_of(off_by_much, case, accumulate="float16")[0] in ("pass", "unchecked")
    status, notes = notes_of(off_by_much, case)
    assert status == "fail"
    assert "would pass" not in notes


def test_flush_is_advised_for_a_kernel_that_flushes_however_large_the_error():
    def flushed(values):
        return np.where(np.abs(values) < 2.0**-14, values * 0, values)

    _, notes = notes_of(lambda x, y: flushed(flushed(x) * flushed(y)), "mul:float16:NCHW:x=500:y=500:data=extremes")
    assert "flush=True declared, which admits errors of" in notes


def test_flush_is_not_advised_for_a_small_error_that_would_grow_with_the_sum():
    def attention(q, k, v):
        return v[..., :1, :] * np.float16(0.97)

    case = "attention:float16:NCHW:q=1x1x1x4:k=1x1x1031x4:v=1x1x1031x4:data=constant"
    assert notes_of(attention, case, flush=True)[0] == "pass"
    status, notes = notes_of(attention, case)
    assert status == "fail"
    assert "flush" not in notes


def test_flush_is_not_advised_for_an_error_in_a_long_sum():
    def attention(q, k, v):
        return v[..., :1, :] * np.float16(0.93)  # as if a sum of these equal values had stalled

    case = "attention:float16:NCHW:q=1x1x1x4:k=1x1x4096x4:v=1x1x4096x4:data=constant"
    assert notes_of(attention, case, flush=True)[0] == "pass"
    _, notes = notes_of(attention, case)
    assert "flush" not in notes
    # With 16-bit sums the bound is too wide to judge anything, so that is no advice either.
    assert notes_of(attention, case, accumulate="float16")[0] == "unchecked"
    assert "accumulate" not in notes
