"""check() on NumPy kernels: right ones pass, subtly wrong ones fail, and a check that judged nothing does not pass."""

import re
import shlex
from functools import partial

import numpy as np
import pytest

from acl_validate import Unsupported, UsageError, check

here = partial(check, in_process=True)
quick = partial(here, sizes={"M": range(1, 6), "N": range(1, 40)}, patterns=["random"])
NORM = {"x": "M N", "weight": "N"}
ROWS = {"x": "M N"}


def layer_norm(x, weight, fault=None):
    wide = x.astype(np.float32)
    mean = wide[:, : 4096 if fault == "tail" else None].mean(-1, keepdims=True)
    variance = ((wide - mean) ** 2).mean(-1, keepdims=True)
    if fault == "one_pass" and x.shape[1] > 30:
        variance = (wide * wide).mean(-1, keepdims=True) - mean * mean
    y = (wide - mean) / np.sqrt(variance + np.float32(1e-6 if fault == "epsilon" else 1e-5)) * weight
    if fault == "truncation":
        y = (y.view(np.int32) & -(2**13)).view(np.float32)
    return (y * 1.006 if fault == "gain" else y).astype(x.dtype)


def plain_layer_norm(x, weight):
    return (x - x.mean(-1, keepdims=True)) / np.sqrt(x.var(-1, keepdims=True) + 1e-5) * weight


def double(x):
    return x + x


def test_a_right_kernel_passes_at_small_odd_and_real_sizes():
    report = here(layer_norm, plain_layer_norm, shapes=NORM, dtypes="float16")
    passed = [result for result in report.results if result.status == "pass"]
    for axis in (0, 1):
        assert {1, 17, 64, 4099, 65_539} <= {result.shapes["x"][axis] for result in passed}
    assert {"tiny", "loud", "offset", "small_in_x", "random+again"} <= {result.data for result in passed}


@pytest.mark.parametrize(
    ("fault", "dtype"),
    [
        ("epsilon", "float16"),
        ("one_pass", "float32"),
        ("tail", "float32"),
        ("truncation", "float16"),
        ("gain", "float16"),
    ],
)
def test_a_subtle_fault_fails(fault, dtype):
    with pytest.raises(AssertionError, match=f"FAIL  check_layer_norm {dtype}"):
        here(partial(layer_norm, fault=fault), plain_layer_norm, shapes=NORM, dtypes=dtype, maxfail=1)


def test_a_long_sum_does_not_saturate_what_follows_it():
    def kernel(x, w):
        return np.tanh(x @ w * np.float32(1.001 if x.shape[1] > 4000 else 1))

    sizes = {"K": 4099, "M": 1, "N": 1}
    report = here(kernel, lambda x, w: np.tanh(x @ w), shapes={"x": "M K", "w": "K N"}, sizes=sizes, raises=False)
    assert any(result.failed and result.data == "random" for result in report.results)


def test_a_failure_is_shrunk_and_can_be_repeated(cli):
    def kernel(a, b):
        return a[:, :32] @ b[:32]

    arguments = {"shapes": {"a": "M K", "b": "K N"}, "maxfail": 1, "raises": False}
    report = check(kernel, np.matmul, **arguments)
    (failure,) = report.failures
    assert not report
    assert failure.notes[0].startswith("sizes M=1 K=33 N=1")
    command = shlex.split(re.search(r"acl-validate (repro .*)", report.text)[1])
    again = cli(*command)
    assert again.returncode == 1
    assert failure.message in again.stdout
    (alone,) = here(kernel, np.matmul, case=failure.id, **arguments).results
    assert alone.message == failure.message


def overwrites(x):
    x += x
    return x


def cached(x, seen={}):  # noqa: B006
    return seen.setdefault(x.shape, x + x)


@pytest.mark.parametrize(
    ("kernel", "words"),
    [
        (overwrites, "modified its input x"),
        (cached, "elements wrong"),
        (np.zeros_like, "elements wrong"),
        (lambda x: (x + x).astype(np.float64), "wrong dtype: got float64, expected float32"),
        (lambda x, out: np.add(x[:-1], x[:-1], out=out[:-1]), "never written"),
        (lambda x: (x + x).ravel(), "wrong shape"),
        (lambda x: x[3] + x[3] and x + x, "ERROR(?s:.*)`sizes` or `multiple_of`"),
    ],
)
def test_other_ways_to_be_wrong(kernel, words):
    with pytest.raises(AssertionError, match=words):
        quick(kernel, double, shapes=ROWS)


def test_a_kernel_that_refuses_a_whole_dtype_does_not_pass():
    def kernel(x):
        if x.dtype == np.float16:
            raise Unsupported("no halves")
        return x + x

    with pytest.raises(AssertionError, match=r"NOTHING VALIDATED.*\n.*refused every float16 case: no halves"):
        quick(kernel, double, shapes=ROWS, dtypes=["float32", "float16"])


def test_a_reference_that_rounding_decides_does_not_pass():
    def chaotic(x):
        return np.sin(1e12 * (x * x + 1))

    with pytest.raises(AssertionError, match="of the float32 outputs could be judged"):
        quick(np.zeros_like, chaotic, shapes=ROWS)


def test_no_case_is_no_pass():
    with pytest.raises(AssertionError, match="NOTHING VALIDATED"):
        quick(double, double, shapes=ROWS, max_cost=1)


def lengths(report, name, axis):
    return {result.shapes[name][axis] for result in report.results}


def test_sizes_can_be_narrowed():
    shapes, sizes = {"x": "M 2*N 3"}, {"M": [5, 700], "N": range(1, 99)}
    report = quick(double, double, shapes=shapes, sizes=sizes, multiple_of={"N": 16})
    assert lengths(report, "x", 0) == {5, 700}
    assert {32, 192} <= lengths(report, "x", 1) <= set(range(32, 193, 32))
    assert lengths(report, "x", 2) == {3}


def test_sizes_that_the_reference_refuses_are_left_out():
    def glu(x):
        gate, up = np.split(x, 2, -1)
        return gate * up

    found = lengths(quick(glu, glu, shapes=ROWS), "x", 1)
    assert len(found) > 5
    assert all(length % 2 == 0 for length in found)


def test_a_quadratic_reference_gets_sizes_that_it_can_afford():
    def outer(x):
        return (x[:, None] * x).max(-1)

    assert 256 < max(lengths(here(outer, outer, shapes={"x": "N"}, patterns=["random"]), "x", 0)) < 2100


def test_inputs_get_their_own_types_and_domains():
    seen = []

    def kernel(x, index, keep, scale):
        seen.append((x.shape[1], index, keep, scale))
        return reference(x, index, keep, scale)

    def reference(x, index, keep, scale):
        return np.where(keep, x[np.arange(len(x)), index], 0) * scale

    shapes = {"x": "M N", "index": "M", "keep": "M", "scale": ""}
    domains = {"index": "indices N", "keep": "mask", "scale": (2, 3)}
    quick(kernel, reference, shapes=shapes, domains=domains, input_dtypes={"index": "int32"})
    assert {(index.dtype.name, keep.dtype.name) for _, index, keep, _ in seen} == {("int32", "bool")}
    assert any(length > 5 and length - 1 in index for length, index, _, _ in seen)
    assert all(2 <= scale <= 3 for *_, scale in seen)


def test_an_input_under_a_root_is_kept_positive():
    def kernel(m, v):
        assert (v > 0).all()
        return np.abs(m) / np.sqrt(v)

    with pytest.raises(AssertionError, match=r"(?s)elements wrong.*kept positive.*: v\n"):
        quick(kernel, lambda m, v: m / np.sqrt(v), shapes={"m": "M N", "v": "M N"})


def test_scalars_go_by_name_and_each_value_is_tried():
    def reference(x, *, slope, shift):
        return np.where(x > 0, x, slope * x) + shift

    scalars = {"shift": 1.5, "slope": [0.25, 0.1]}
    assert quick(reference, reference, shapes=ROWS, scalars=scalars)
    with pytest.raises(AssertionError, match=r"the output matches slope=0\.25"):
        quick(lambda x, shift, _: reference(x, slope=0.25, shift=shift), reference, shapes=ROWS, scalars=scalars)


def test_several_outputs_of_several_types():
    def kernel(x):
        return x.max(-1), x.argmax(-1).astype(np.int32)

    assert quick(kernel, lambda x: (x.max(-1), x.argmax(-1)), shapes=ROWS)
    with pytest.raises(AssertionError, match="output 1: "):
        quick(kernel, lambda x: (x.max(-1), x.argmin(-1)), shapes=ROWS)


def test_where_the_reference_breaks_down_a_careful_kernel_is_not_judged():
    def plain(x):
        return np.log(np.exp(x).sum(-1)), x / np.abs(x).max(-1, keepdims=True)

    def careful(x):
        return np.logaddexp.reduce(x, -1), x / np.abs(x).max(-1, keepdims=True).clip(1e-30)

    assert quick(careful, plain, shapes=ROWS, patterns=["random", "offset", "offset_negative", "zeros"])


def test_an_infinity_that_is_meant_is_judged():
    with pytest.raises(AssertionError, match="expected -inf"):
        quick(lambda x: np.where(x > 0, x, -1e30), lambda x: np.where(x > 0, x, -np.inf), shapes=ROWS)


def test_special_values_are_asked_for():
    def loses_nan(x):
        return np.nan_to_num(x, posinf=np.inf, neginf=-np.inf) * 2

    assert quick(loses_nan, double, shapes=ROWS)
    with pytest.raises(AssertionError, match="should be NaN"):
        quick(loses_nan, double, shapes=ROWS, special_values=True)


@pytest.mark.parametrize(
    ("kernel", "declaration", "words"),
    [
        (lambda x: 2 * x.ravel("K").reshape(x.shape), {"strided": True}, "is the view"),
        (lambda x, out: (out.fill(0), np.add(x, x, out=out)), {"in_place": ["x"]}, "the same memory as x"),
        (lambda x: x + x + 0 * x.max(), {"empty": True}, r"\+empty"),
    ],
)
def test_a_declaration_brings_its_cases(kernel, declaration, words):
    assert quick(kernel, double, shapes=ROWS)
    with pytest.raises(AssertionError, match=words):
        quick(kernel, double, shapes=ROWS, maxfail=1, **declaration)


def test_known_failures_and_results(tmp_path, cli):
    known = tmp_path / "known.toml"
    known.write_text(
        'format = 1\n[[known]]\nop = "check_mine"\nstatus = "fail"\nwhen = "x[0] == 1"\nreason = "one row"\n'
    )
    report = quick(lambda x: x + x + (len(x) == 1), double, shapes=ROWS, name="mine", known=known, out=tmp_path / "out")
    assert "one row" in report.text
    shown = cli("report", "out")
    assert shown.returncode == 0
    assert "one row" in shown.stdout


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        ({"shapes": ["M N"]}, "`shapes` must map"),
        ({"shapes": {"x": "M N/2"}}, "the shape of 'x': cannot read the size 'N/2'"),
        ({"shapes": {"x": np.ones(3)}}, "got an array"),
        ({"shapes": {"x": "M", "y": "M"}}, r"the reference cannot be called as reference\(x, y\)"),
        ({"kernel": lambda x, y: x}, r"the kernel cannot be called as kernel\(x\)"),
        ({"kernel": np.ones(3)}, "the kernel must be a function"),
        ({"dtypes": ["flaot32"]}, "did you mean 'float32'"),
        ({"dtypes": []}, "name at least one"),
        ({"arrays": "jax"}, "choose from numpy, torch"),
        ({"gradients": True}, 'need arrays="torch"'),
        ({"sizes": {"K": 3}}, "unknown size 'K'"),
        ({"sizes": {"N": [0]}}, "must be a positive whole number"),
        ({"sizes": {"N": [3]}, "multiple_of": {"N": 2}}, "none of the `sizes` of N"),
        ({"domains": {"x": "postive"}}, "did you mean 'positive'"),
        ({"domains": {"y": "mask"}}, "unknown input 'y'"),
        ({"patterns": ["lound"]}, "did you mean 'loud'"),
        ({"atol": 1e-3}, "derived from the reference"),
        ({"strides": True}, "did you mean 'strided'"),
        ({"compute": "int8"}, "unknown compute"),
        ({"seed": "1"}, "`seed` must be a whole number"),
        ({"timeout": "1"}, "`timeout` must be a number"),
        ({"reference": lambda x: x @ np.ones(7)}, "the reference failed at M=8 N=8"),
        ({"reference": lambda x: None}, "must return an array"),
        ({"reference": lambda x: x[x > 0]}, "depends on the inputs' values"),
        ({"reference": lambda x: x * np.nan}, "no finite value"),
        ({"reference": lambda x: x + np.random.default_rng().random()}, "two different results"),
    ],
)
def test_bad_arguments(arguments, words):
    with pytest.raises(UsageError, match=words):
        here(**{"kernel": double, "reference": double, "shapes": ROWS} | arguments)
