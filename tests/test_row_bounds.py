"""What the bounds of softmax, normalisation, reductions and resize let through, and what they do not."""

import numpy as np
import pytest

from acl_validate.fixtures.suite import suite, unrestricted
from acl_validate.runner.trial import Trial
from acl_validate.signatures import make_case
from acl_validate.signatures.declaration import Declaration
from acl_validate.signatures.registry import find_signature

pytestmark = pytest.mark.filterwarnings("ignore::RuntimeWarning")


def passes(op, kernel, given=None, **row):
    trial = Trial(make_case(op, row), inputs=None if given is None else {"x": given})
    return trial.judge([np.asarray(kernel(trial.inputs["x"]))], unrestricted(find_signature(op))).passed


def two_pass(x):
    return (x - x.mean(-1, keepdims=True)) / np.sqrt(x.var(-1, keepdims=True) + np.float32(1e-5))


def one_pass(x):
    mean = x.mean(-1, keepdims=True)
    return (x - mean) / np.sqrt(np.maximum((x * x).mean(-1, keepdims=True) - mean * mean, 0) + np.float32(1e-5))


def softmax(x):
    terms = np.exp(x - x.max(-1, keepdims=True))
    return terms / terms.sum(-1, keepdims=True)


@pytest.mark.parametrize("length", [16, 128, 768])
def test_a_large_mean_excuses_two_passes_but_not_one(length):
    assert passes("layer_norm", two_pass, x=(8, length), data="far")
    assert not passes("layer_norm", one_pass, x=(8, length), data="far")


@pytest.mark.parametrize("length", [16, 256, 4096])
@pytest.mark.parametrize(
    ("op", "kernel", "attrs"),
    [
        ("layer_norm", two_pass, {}),
        ("softmax", softmax, {}),
        ("reduce_mean", lambda x: x.mean(-1), {"axes": -1, "data": "sparse"}),
    ],
)
def test_inputs_rounded_to_ten_bits_fail(op, kernel, attrs, length):
    assert passes(op, kernel, x=(32, length), **attrs)
    assert not passes(op, lambda x: kernel(x.astype(np.float16).astype(np.float32)), x=(32, length), **attrs)


def test_a_tie_has_one_answer_only_where_float32_is_exact():
    assert passes("resize", lambda x: x[..., [0, 2]], x=(1, 2, 4), output_size=2)
    assert not passes("resize", lambda x: x[..., [1, 3]], x=(1, 2, 4), output_size=2)
    # Of the positions 1/3, 2 and 11/3, only the second can be floored to either side.
    for index, right in (([0, 2, 3], True), ([0, 1, 3], True), ([0, 3, 3], False), ([0, 2, 4], False)):
        assert passes("resize", lambda x, i=index: x[..., i], x=(1, 2, 5), output_size=3, nearest="floor") == right


def test_argmax_must_keep_to_one_reading_of_nan():
    x = np.float32([[np.nan, 1, 2], [1, np.nan, 2]])
    for indices, right in (([0, 1], True), ([2, 2], True), ([0, 2], False), ([0, 7], False)):
        assert passes("argmax", lambda _, found=indices: np.int64(found), x, x=x.shape) == right


def test_only_an_integer_sum_that_does_not_fit_is_unchecked():
    x = np.int8([[100, 100, -100], [100, 100, 100]])
    assert passes("reduce_sum", lambda _: np.int8([100, 127]), x, x=x.shape, dtype="int8", axes=1)
    assert not passes("reduce_sum", lambda _: np.int8([27, 44]), x, x=x.shape, dtype="int8", axes=1)


def test_a_kernel_that_takes_no_nan_is_given_none():
    kernel = Declaration("argmax", "argmax", ["x"], ["float32"], nan="unchecked")
    assert not any(Trial(case).has_nan() for case in suite(kernel))
