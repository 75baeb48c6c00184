"""A graph's bound admits right rewrites, written here in float32, and no wrong one."""

import numpy as np
import pytest

from acl_validate.fixtures.suite import unrestricted
from acl_validate.runner.trial import Trial
from acl_validate.signatures import make_case
from acl_validate.signatures.registry import find_signature

ANY_KERNEL = unrestricted(find_signature("graph"))
NORM = "d = x0 - reduce_mean(x0, axes=-1, keepdims=True); d / sqrt(reduce_mean(d ** 2, axes=-1, keepdims=True) + 1e-5)"


def verdict(nodes, shapes, function, **row):
    trial = Trial(make_case("graph", {"nodes": nodes, **shapes, **row}))
    with np.errstate(all="ignore"):
        return trial.judge([function(*trial.inputs.values())], ANY_KERNEL)


def normed(x, epsilon=1e-5, one_pass=False):
    mean = x.mean(-1, keepdims=True)
    variance = (x * x).mean(-1, keepdims=True) - mean * mean if one_pass else x.var(-1, keepdims=True)
    return (x - mean) * (1 / np.sqrt(variance + np.float32(epsilon)))


@pytest.mark.parametrize(
    ("data", "wrong"),
    [
        ("random", lambda x: normed(x) * np.float32(1.0001)),
        ("small", lambda x: normed(x, epsilon=1e-6)),
        ("offset", lambda x: normed(x, one_pass=True)),
    ],
)
def test_a_fused_norm(data, wrong):
    assert verdict(NORM, {"x0": (8, 64)}, normed, data=data).passed
    assert not verdict(NORM, {"x0": (8, 64)}, wrong, data=data).passed


def test_constants_may_be_folded_first():
    shapes = dict.fromkeys(("x0", "w0", "w1"), (50_000,))
    assert verdict("x0 + w0 + w1", shapes, lambda x, a, b: x + (a + b)).passed
    product = {"x0": (9, 32), "w0": (32, 16), "w1": (16,)}
    assert verdict("x0 @ w0 * w1", product, lambda x, w, scale: x @ (w * scale)).passed
    assert not verdict("x0 @ w0 * w1", product, lambda x, w, scale: x @ (w * scale).astype(np.float16)).passed


def test_moves_are_exact():
    nodes, shapes = "relu(permute(x0, perm=(1, 0)))", {"x0": (4, 6)}
    assert verdict(nodes, shapes, lambda x: np.maximum(x.T, 0)).passed
    assert not verdict(nodes, shapes, lambda x: np.nextafter(np.maximum(x.T, 0), np.float32(9))).passed


@pytest.mark.parametrize(("nudge", "passes"), [(1e-7, True), (-1e-7, True), (0.05, False)])
def test_a_near_tie_may_fall_either_way(nudge, passes):
    def requantized(x):
        sixteenths = np.clip(np.rint(x * 16), -128, 127).astype(np.float64)
        return (np.rint(sixteenths / 16 / 0.11 * (1 + nudge)) * 0.11).astype(np.float32)

    pair = "dequantize(quantize({0}, scale={1}, zero_point=0, to=int8), scale={1}, zero_point=0)"
    assert verdict(pair.format(pair.format("x0", 0.0625), 0.11), {"x0": (3000,)}, requantized).passed == passes


def test_what_follows_from_nan_is_unchecked():
    found = verdict("sqrt(x0) ** 2", {"x0": (100,)}, lambda x: x)
    assert found.passed
    assert 30 < found.comparisons[0].unchecked < 70


@pytest.mark.parametrize("nodes", ["log_softmax(1 / hard_swish(x0))", "log_softmax(reciprocal(hard_swish(x0)))"])
@pytest.mark.parametrize("zero", [0.0, -0.0])
def test_a_divisor_of_zero_may_have_either_sign(nodes, zero):
    def kernel(x, gain=1):
        gated = np.where(x <= -3, np.float32(zero), x * np.clip(x + 3, 0, 6) / 6)
        shifted = 1 / gated - (1 / gated).max(-1, keepdims=True)
        return (shifted - np.log(np.exp(shifted).sum(-1, keepdims=True))) * np.float32(gain)

    assert verdict(nodes, {"x0": (200, 2)}, kernel).passed
    assert not verdict(nodes, {"x0": (200, 2)}, lambda x: kernel(x, 1.001)).passed
