"""Views, calls in place, empty tensors, thread counts and repeated calls."""

import itertools
import sys

import numpy as np
import pytest

from acl_validate import Backend, UsageError
from acl_validate.diagnosis.explain import Explainer
from acl_validate.diagnosis.investigate import investigate
from acl_validate.fixtures.suite import suite
from acl_validate.runner.runner import Runner
from acl_validate.runner.targets import open_target
from acl_validate.signatures.cases import make_case, parse_id


def runner_for(op, function, threads=(), **options):
    backend = Backend("mine")
    backend.kernel(op, **{"dtypes": ["float32"]} | options)(function)
    return Runner(open_target(backend, in_process=True), explainer=Explainer(), threads=threads)


def run(op, function, row, threads=(), **options):
    return runner_for(op, function, threads, **options).run(make_case(op, {"dtype": "float32"} | row), 0)


def suite_of(runner, mode="precommit"):
    return list(suite(runner.target.manifest.kernels[0], mode))


def failures(runner, word):
    results = (runner.run(case, 0) for case in suite_of(runner) if word in case.data)
    return [result for result in results if result.status != "pass"]


@pytest.mark.parametrize(
    ("view", "strides"),
    [
        ("every_other", (24, 8, 8, 2)),
        ("window", (40, 10, 5, 1)),
        ("column_major", (1, 2, 6, 6)),
        ("transposed", (12, 4, 1, 1)),
        ("channels_last", (12, 1, 12, 3)),
        ("broadcast_first", (0, 4, 4, 1)),
        ("broadcast_second", (4, 0, 4, 1)),
        ("broadcast_last", (3, 1, 1, 0)),
        ("size1_zero", (12, 4, 0, 1)),
        ("size1_large", (12, 4, 55, 1)),
        ("50x0x7x3", (50, 0, 7, 3)),
    ],
)
def test_the_named_input_alone_gets_the_view(view, strides):
    seen = []

    def add(x, y):
        seen.append([tuple(stride // 4 for stride in array.strides) for array in (x, y)])
        return x + y

    row = {"x": (2, 3, 1, 4), "y": (2, 3, 1, 4), "data": f"random+strided.{view}.y"}
    assert run("add", add, row, strided=True).status == "pass"
    assert seen == [[(12, 4, 4, 1), strides]]


def test_an_unaligned_start_is_aligned_only_to_the_element():
    addresses = []
    row = {"x": (9,), "data": "random+strided.unaligned"}
    run("neg", lambda x: addresses.append(x.ctypes.data) or -x, row, strided=True)
    assert [address % 64 for address in addresses] == [4]


def test_strides_are_written_channel_first():
    seen = []

    def pool(x):
        seen.append(x.strides)
        return x.max((1, 2), keepdims=True)

    row = {"x": (2, 3, 4, 5), "layout": "NHWC", "data": "random+strided.20x0x5x1.x"}
    assert run("global_max_pool", pool, row, layouts=["NHWC"], strided=True).status == "pass"
    assert seen == [(80, 20, 4, 0)]


@pytest.mark.parametrize(
    ("case", "problem"),
    [
        ("neg:float32:NCHW:x=2x3:data=random+strided.windw", "did you mean 'window'"),
        ("neg:float32:NCHW:x=2x3:data=random+strided.window.y", "unknown input 'y'"),
        ("neg:float32:NCHW:x=2x3:data=random+strided.size1_zero", "changes nothing"),
        ("neg:float32:NCHW:x=2x3:data=random+strided.2x1.x", "would overlap"),
        ("neg:float32:NCHW:x=2x3:data=random+strided.4.x", "one number for each axis"),
        ("neg:float32:NCHW:x=2x3:data=random+strided.99999999999x1.x", "elements of gaps"),
        ("neg:float32:NCHW:x=2x3:data=random+strided.window+strided.transposed", "two views"),
        ("neg:float32:NCHW:x=2x3:data=random+in_place", r"\+in_place.x"),
        ("neg:float32:NCHW:x=2x3:data=random+in_place.x+strided.window", "also the output"),
        ("add:float32:NCHW:x=3:y=2x3:data=random+in_place.x", "shape and type of x"),
        ("neg:float32:NCHW:x=2x3:data=random+repeat.0", r"\+repeat.COUNT"),
        ("neg:float32:NCHW:x=2x0:data=random", r"\+empty"),
        ("neg:float32:NCHW:x=2x3:data=random+empty", "needs an axis of size 0"),
        ("reduce_max:float32:NCHW:x=2x0:axes=1:data=random+empty", "defines no value"),
        ("gather_nd:float32:NCHW:x=3x3:indices=4x2:data=random+strided.broadcast_last.indices", "differ"),
    ],
)
def test_a_call_that_cannot_be_made_is_refused(case, problem):
    with pytest.raises(UsageError, match=problem):
        parse_id(case)


@pytest.mark.parametrize(
    ("function", "in_place", "problem"),
    [
        (lambda x: x, ["x"], "must name `out`"),
        (lambda x, out: x, ["y"], "unknown input 'y'"),
        (lambda x, out: x, True, "must list names"),
    ],
)
def test_a_wrong_in_place_declaration_is_refused(function, in_place, problem):
    with pytest.raises(UsageError, match=problem):
        runner_for("neg", function, in_place=in_place)


def test_declarations_only_add_cases():
    plain = suite_of(runner_for("neg", lambda x, out: None))
    declaring = suite_of(runner_for("neg", lambda x, out: None, in_place=["x"], empty=True, deterministic=True))
    assert set(plain) < set(declaring)
    assert {case.modifiers[0] for case in set(declaring) - set(plain)} == {"in_place.x", "empty", "repeat.20"}
    assert {word for case in plain for word in case.modifiers} == {"again"}


def test_nightly_repeats_one_call_thousands_of_times():
    calls = itertools.count(1)
    runner = runner_for("neg", lambda x: x if next(calls) == 2049 else -x)
    (case,) = [case for case in suite_of(runner, "nightly") if "+repeat" in case.data]
    result = runner.run(case, 0)
    assert result.message.endswith("(on call 2,049 of 2,100)")
    assert result.cause == "only on a later call"


def test_a_failure_on_a_view_names_it_and_shrinks_to_one_input():
    runner = runner_for("add", lambda x, y: x + y.ravel("K").reshape(y.shape), strided=True)
    case = make_case("add", {"x": (9, 7), "y": (9, 7), "data": "random+again+strided.transposed"})
    result = runner.run(case, 0)
    assert result.cause == "only on a view"
    assert "y is the view transposed: shape 9x7, strides (1, 9), offset 0" in result.notes
    (finding,) = investigate(runner, [(result, case, 0)])
    assert finding.result.id == "add:float32:NCHW:x=1x1:y=2x2:data=ramp+strided.transposed.y"


def test_a_fault_that_needs_no_view_is_not_put_down_to_one():
    result = run("neg", lambda x: x, {"x": (9, 7), "data": "random+strided.window"}, strided=True)
    assert result.failed
    assert result.cause != "only on a view"


def test_in_place_shares_only_the_declared_input():
    def sub(x, y, out):
        np.negative(y, out=out)
        out += x

    assert not failures(runner_for("sub", sub, in_place=["y"]), "+in_place")
    assert {result.cause for result in failures(runner_for("sub", sub, in_place=["x"]), "+in_place")} == {
        "only in place"
    }


def test_an_empty_sum_is_zero():
    def matmul(a, b, out):
        if a.shape[-1]:
            np.matmul(a, b, out=out)

    assert not failures(runner_for("matmul", lambda a, b: a @ b, empty=True), "+empty")
    found = failures(runner_for("matmul", matmul, empty=True), "+empty")
    assert found
    assert all("never written" in result.message and result.shapes["a"][-1] == 0 for result in found)


def test_an_empty_product_is_one_and_an_empty_part_adds_nothing():
    assert not failures(runner_for("reduce_prod", lambda x, axes: x.prod(axes), empty=True), "+empty")
    row = {"x0": (2, 0), "x1": (2, 3), "axis": 1, "data": "random+empty"}
    assert run("concat", lambda x0, x1, axis: x1, row, empty=True).status == "pass"
    assert run("concat", lambda x0, x1, axis: x1, row).status == "unsupported"


def test_each_thread_count_is_tried_and_the_failing_one_is_named():
    def neg(x, threads):
        return x if threads == 3 else -x

    assert run("neg", neg, {"x": (9,)}).status == "pass"
    result = run("neg", neg, {"x": (9,)}, threads=(1, 2, 3))
    assert result.message.endswith("(with 3 threads)")
    assert result.cause == "only at some thread counts"


def test_other_bits_fail_only_a_deterministic_kernel():
    def total(x, axes, threads):
        return sum(part.sum(axes) for part in np.array_split(x, threads))

    row = {"x": (99, 40), "axes": (0,)}
    assert run("reduce_sum", total, row, threads=(1, 4)).status == "pass"
    assert run("reduce_sum", total, row, threads=(4,), deterministic=True).status == "pass"
    result = run("reduce_sum", total, row, threads=(1, 4), deterministic=True)
    assert result.cause == "not deterministic"
    assert result.message.endswith("other bits with 4 threads than on the first call with 1 thread")


FIRST_RUNNER = """
import json, struct, sys
def send(header, payload=b""):
    text = json.dumps(header).encode()
    sys.stdout.buffer.write(struct.pack("<4sIQ", b"ACLV", len(text), len(payload)) + text + payload)
    sys.stdout.buffer.flush()
kernels = [{"op": "logical_not", "takes": ["x"], "dtypes": ["bool"], "strided": True}]
send({"type": "manifest", "protocol": 1, "name": "small", "kernels": kernels})
while prefix := sys.stdin.buffer.read(16):
    _, header_size, payload_size = struct.unpack("<4sIQ", prefix)
    sys.stdin.buffer.read(header_size)
    send({"type": "result"}, bytes(not byte for byte in sys.stdin.buffer.read(payload_size)))
"""


def test_a_runner_gets_no_credit_for_a_key_that_it_ignores(tmp_path):
    (tmp_path / "runner.py").write_text(FIRST_RUNNER)
    with open_target(f"exec:{sys.executable} {tmp_path / 'runner.py'}") as target:

        def status(data, threads=()):
            case = make_case("logical_not", {"dtype": "bool", "x": (2, 3), "data": data})
            return Runner(target, threads=threads).run(case, 0).status

        assert [status("random+strided"), status("random", (1,))] == ["pass", "pass"]
        assert {status("random+strided.window"), status("random", (1, 2))} == {"unsupported"}


def test_a_pass_records_what_a_shortcut_let_through():
    def rough(x):
        return -x * np.float32(1 + 2**-17)

    assert run("neg", lambda x: -x, {"x": (9,)}).let_through is None
    assert run("neg", lambda x: -x, {"x": (9,)}, ulps=256).let_through == 0
    assert run("neg", rough, {"x": (9,)}, ulps=256).let_through == pytest.approx(2**-17, rel=0.02)


def test_a_kernel_may_drop_a_nan_that_comes_from_flushing_subnormals():
    backend = Backend("flushing")

    @backend.kernel("div", dtypes=["float32"], only={"activation": ["relu"]})
    def div(x, y):
        x, y = (np.where(abs(values) < 1.2e-38, 0 * values, values) for values in (x, y))
        return np.fmax(x / y, 0)

    case = parse_id("div:float32:NCHW:x=scalar:y=2x2x2x257x2:activation=relu:data=extremes")
    assert Runner(open_target(backend, in_process=True)).run(case, 0).status == "pass"
