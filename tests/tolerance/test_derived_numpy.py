"""The derived bound, on NumPy references as people write them."""

import math

import numpy as np
import pytest
from derived_bounds import Judge, normal
from numpy.lib.stride_tricks import sliding_window_view

from acl_validate import UsageError
from acl_validate.core.dtypes import DTYPES

BFLOAT16 = DTYPES["bfloat16"].storage


def softmax(x):
    weights = np.exp(x - x.max(-1, keepdims=True))
    return weights / weights.sum(-1, keepdims=True)


def in_place(x, w):
    y = x.copy()
    y -= y.max(axis=-1, keepdims=True)
    np.exp(y, out=y)
    y[:, ::2] *= w[0, ::2]
    y[y < 0.05] = 0
    return y


def scan(x, w):
    out, state = np.empty_like(x), np.zeros(x.shape[1], x.dtype)
    for step, row in enumerate(x):
        state = 0.5 * state + row * w[step]
        out[step] = state
    return out


def by_rows(x, w):
    out = np.zeros(x.shape, dtype=np.float64)
    for row in range(x.shape[0]):
        out[row] = (x[row] - float(x[row].mean())) / math.sqrt(x[row].var().item() + 1e-5)
    return out


def with_casts(x, w):
    assert isinstance(x, np.ndarray)
    wide = np.asarray(x, dtype=np.float32)
    return (wide / np.sqrt(np.mean(wide**2, -1, keepdims=True) + np.float32(1e-6))).astype(x.dtype) * w[0]


def scattered(x, w):
    out = np.zeros((3, x.shape[1]))
    np.add.at(out, np.arange(len(x)) % 3, x)
    return out


def top_two(x, w):
    best = np.argsort(-x, axis=-1)[:, :2]
    gates = np.zeros_like(x)
    np.put_along_axis(gates, best, softmax(np.take_along_axis(x, best, -1)), -1)
    return gates, best, x.argmax(1)


def rotary(x, w):
    angles = np.outer(np.arange(len(x)), 10000 ** (-np.arange(0, x.shape[1], 2) / x.shape[1]))
    turned = (x[:, ::2] + 1j * x[:, 1::2]) * np.exp(1j * angles)
    return np.stack([turned.real, turned.imag], -1).reshape(x.shape)


REFERENCES = {
    "softmax": lambda x, w: softmax(x),
    "attention": lambda x, w: softmax(np.where(np.tri(6, dtype=bool), x @ w.T / np.sqrt(x.shape[-1]), -np.inf)) @ w,
    "additive mask": lambda x, w: softmax(x @ w.T * 0.1 + (1 - np.tril(np.ones((6, 6)))) * -1e9),
    "einsum": lambda x, w: np.einsum("ik,jk,k->ij", x, w, w[0], optimize=True),
    "dot": lambda x, w: np.tensordot(x, w, (1, 1)) + x.dot(w.T) + np.inner(x, w),
    "layer norm": lambda x, w: (x - x.mean(1)[:, None]) / (x.std(axis=1, ddof=1, keepdims=True) + 1e-5),
    "norm": lambda x, w: x / np.maximum(np.linalg.norm(x, axis=-1, keepdims=True), 1e-12),
    "gelu": lambda x, w: 0.5 * x * (1 + np.vectorize(math.erf)(x / math.sqrt(2))),
    "softplus": lambda x, w: np.logaddexp(0, x) + np.log1p(np.exp(-abs(w))) + np.logaddexp.reduce(x, 0),
    "convolution": lambda x, w: np.einsum(
        "cnk,ck->cn", sliding_window_view(np.pad(x, ((0, 0), (2, 0))), 3, 1), w[:, :3]
    ),
    "strides": lambda x, w: np.lib.stride_tricks.as_strided(x, (6, 38, 3), (*x.strides, x.itemsize)) @ w[0, :3],
    "convolve": lambda x, w: np.array([np.convolve(a, b[:5], "same") for a, b in zip(x, w)]),
    "running": lambda x, w: (np.cumsum(x, 1), np.maximum.accumulate(x, 1), np.diff(x, prepend=0), x[:, :9].cumprod(1)),
    "one hot": lambda x, w: -(np.eye(40)[np.arange(6) * 3] * np.log(softmax(x))).sum() / len(x),
    "sorted": lambda x, w: np.sort(x * w)[:, ::-1][:, :5] + np.median(x),
    "quantiles": lambda x, w: np.clip(x, *np.percentile(x, [10, 90])) + np.interp(x, [-1.0, 0.0, 2.0], [0.0, 1.0, 5.0]),
    "pieces": lambda x, w: np.select([x < 0, x > 1], [0.1 * x, x**2], x) + np.nanvar(x, 0) + np.cov(x).sum(),
    "fft": lambda x, w: np.fft.irfft(np.fft.rfft(x) * np.fft.rfft(w)),
    "solve": lambda x, w: np.linalg.solve(x @ x.T + 40 * np.eye(6), w),
    "quantised": lambda x, w: np.round(x / np.abs(x).max() * 127).clip(-128, 127).astype(np.int8),
    "masked": lambda x, w: np.divide(x, w, out=np.zeros_like(x), where=w > 0.1) + np.float32(x[w > 0].mean()),
    "scalar": lambda x, w: float(np.mean((x - w) ** 2)),
    **{function.__name__: function for function in (in_place, scan, by_rows, with_casts, scattered, top_two, rotary)},
}


def stored(outputs, dtype):
    outputs = map(np.asarray, outputs if isinstance(outputs, tuple) else (outputs,))
    return [output.astype(dtype) if output.dtype.kind == "f" else output for output in outputs]


@pytest.mark.parametrize("name", REFERENCES)
def test_a_reference_passes_in_float32_and_fails_when_it_is_a_little_off(name):
    reference, inputs = REFERENCES[name], normal("float32", x=(6, 40), w=(6, 40))
    judge = Judge(reference, inputs, "float32")
    outputs = stored(reference(**inputs), np.float32)
    assert not judge.faults(*outputs)
    assert judge.unchecked(*outputs) <= outputs[0].size // 20
    off = outputs[0] * np.float32(1.0002) if outputs[0].dtype.kind == "f" else outputs[0] // 2 * 2
    assert judge.faults(off, *outputs[1:])


@pytest.mark.runtime("scipy")
@pytest.mark.parametrize("name", ["softmax", "log_softmax", "logsumexp", "erf", "expit"])
def test_scipys_special_functions_are_followed(name):
    from scipy import special

    def reference(x):
        return getattr(special, name)(x, **{"axis": -1} if name.endswith(("max", "exp")) else {})

    inputs = normal("float32", x=(6, 40))
    judge, output = Judge(reference, inputs, "float32"), reference(**inputs)
    assert not judge.faults(output)
    assert judge.faults(output * np.float32(1.0002))


def test_a_cast_does_not_drop_the_reference_to_float32():
    inputs = normal("float32", x=(50,))
    judge = Judge(lambda x: np.exp(x.astype(np.float32)), inputs, "float32")
    assert np.array_equal(judge.values[0], np.exp(inputs["x"].astype(np.float64)))


def test_moves_and_selections_must_be_exact():
    inputs = normal("float32", x=(9, 9))
    judge = Judge(lambda x: np.maximum(x.T[::-1], 0), inputs, "float32")
    output = np.maximum(inputs["x"].T[::-1], 0)
    assert not judge.faults(output)
    assert judge.faults(np.nextafter(output, 2 * output))


def test_a_bias_that_every_rounding_loses_is_no_fault():
    inputs = normal("bfloat16", x=(20_000, 4)) | {"bias": np.full(4, 2.0**-10, BFLOAT16)}
    eager = (inputs["x"] + inputs["bias"]).astype(np.float32).mean(0).astype(BFLOAT16)
    assert not Judge(lambda x, bias: (x + bias).mean(0), inputs, "bfloat16").faults(eager)


def test_a_product_may_start_from_its_bias():
    inputs = normal("float32", x=(4, 4096), w=(4096, 16), bias=(16,))
    inputs["x"] /= 10_000
    total = inputs["bias"]
    for column, row in zip(inputs["x"].T, inputs["w"]):
        total = total + column[:, None] * row
    assert not Judge(lambda x, w, bias: x @ w + bias, inputs, "float32").faults(total)


def test_terms_that_are_nearly_equal_may_be_added_one_by_one():
    x = normal("float32", x=(3, 65_537))["x"] / 2000
    one_by_one = np.cumsum(np.exp(x - x.max(1, keepdims=True)), 1)[:, -1]
    assert not Judge(lambda x: np.exp(x - x.max(1, keepdims=True)).sum(1), {"x": x}, "float32").faults(one_by_one)


def test_scores_that_cancel_keep_the_error_of_their_terms():
    inputs = normal("float32", q=(200, 2), k=(7, 2))
    inputs["k"] += 1000
    scores = sum(inputs["q"][:, None, at] * inputs["k"][:, at] for at in range(2))
    assert not Judge(lambda q, k: softmax(q @ k.T), inputs, "float32").faults(softmax(scores))


def test_a_softmax_may_go_through_its_log_sum_exp():
    x = 1000 + 3 * normal("float32", x=(500, 2))["x"]
    top = x.max(1, keepdims=True)
    output = np.exp(x - (top + np.log(np.exp(x - top).sum(1, keepdims=True))))
    assert not Judge(softmax, {"x": x}, "float32").faults(output)


def test_a_reference_that_overflows_in_float64_demands_nothing_there():
    x = np.array([1000, 1, -1000], np.float32)
    judge = Judge(lambda x: np.log(1 + np.exp(x)), {"x": x}, "float32")
    assert not judge.faults(np.logaddexp(x, np.float32(0)))
    assert judge.faults(np.array([1000, 1.3, 0], np.float32))


@pytest.mark.parametrize("passed", [{}, {"beta": 0.999}])
def test_a_kernel_may_subtract_a_constant_from_one_in_float32(passed):
    def reference(x, beta=0.999):
        return (1 - beta) * x / (7 if passed else 1)

    inputs = normal("float32", x=(100,))
    judge = Judge(reference, inputs | passed, "float32")
    assert not judge.faults(reference(inputs["x"], np.float32(0.999)))
    assert judge.faults(reference(inputs["x"], np.float32(0.99901)))


def test_float32_weights_beside_bfloat16_gradients_are_held_to_float32():
    inputs = normal("float32", weights=(100,)) | normal("bfloat16", gradient=(100,))
    judge = Judge(lambda weights, gradient: weights - 1e-4 * gradient, inputs, "bfloat16", output_types=["float32"])
    update = (1e-4 * inputs["gradient"].astype(np.float32)).astype(BFLOAT16).astype(np.float32)
    assert not judge.faults(inputs["weights"] - update)
    assert judge.faults(inputs["weights"] - 1.2 * update)


def test_a_bfloat16_output_may_come_from_a_rounded_copy_of_a_float32_one():
    def reference(x, residual):
        total = x + residual
        return total - total.mean(), total

    inputs = normal("bfloat16", x=(500,)) | {"residual": 20 + normal("float32", residual=(500,))["residual"]}
    judge = Judge(reference, inputs, "bfloat16", output_types=["bfloat16", "float32"])
    total = inputs["x"].astype(np.float32) + inputs["residual"]
    rounded = total.astype(BFLOAT16).astype(np.float32)
    centred = (rounded - rounded.mean()).astype(BFLOAT16)
    assert not judge.faults(centred, total)
    assert judge.faults(centred, rounded)


def test_declared_compute_tightens_the_bound():
    inputs = normal("float16", x=(8, 200))
    each_step_stored = softmax(inputs["x"])
    assert not Judge(softmax, inputs, "float16").faults(each_step_stored)
    strict = Judge(softmax, inputs, "float16", compute=DTYPES["float32"])
    assert strict.faults(each_step_stored)
    assert not strict.faults(softmax(inputs["x"].astype(np.float32)).astype(np.float16))


@pytest.mark.parametrize(("declared", "kept"), [("tf32", 0xFFFFE000), ("bfloat16", 0xFFFF0000)])
def test_declared_input_precision_admits_truncated_factors(declared, kept):
    inputs = normal("float32", a=(20, 100), b=(100, 20))
    a, b = ((array.view(np.uint32) & np.uint32(kept)).view(np.float32) for array in inputs.values())
    assert Judge(lambda a, b: a @ b, inputs, "float32").faults(a @ b)
    assert not Judge(lambda a, b: a @ b, inputs, "float32", input_precision=declared).faults(a @ b)


def test_an_index_is_unchecked_only_near_a_tie():
    x = np.array([[1, 1 + 2.0**-22, 0], [1, 2, 0]], np.float32)
    judge = Judge(lambda x: np.argmax(x * 0.3, 1), {"x": x}, "float32")
    assert not judge.faults(np.array([0, 1]))
    assert judge.faults(np.array([1, 0]))


def test_of_equal_keys_a_kernel_may_take_the_last():
    inputs = {"keys": np.ones((50, 2), BFLOAT16)} | normal("bfloat16", values=(50, 2, 30))
    inputs["values"][:, 1] = inputs["values"][:, 0] * 1.1

    def reference(keys, values):
        return values[np.arange(50), np.argsort(-keys)[:, 0]] / 3

    judge = Judge(reference, inputs, "bfloat16")
    for taken in (0, 1):
        assert not judge.faults((inputs["values"][:, taken] / 3).astype(BFLOAT16))


def test_sums_of_integers_in_floats_are_exact():
    codes = np.arange(-100, 100, dtype=np.int8).reshape(4, 50)
    judge = Judge(lambda a: (a.astype(np.float32) @ a.T.astype(np.float32)).astype(np.int32), {"a": codes}, "int8")
    product = codes.astype(np.int32) @ codes.T.astype(np.int32)
    assert not judge.faults(product)
    assert judge.faults(product - 1)


def counting(x, calls=[]):  # noqa: B006
    calls.append(x)
    return x * len(calls)


@pytest.mark.parametrize(
    ("reference", "words"),
    [
        (lambda x: np.linalg.svd(x)[1], "no rule for numpy.svd"),
        (lambda x: x * np.random.rand(*x.shape), "random numbers"),
        (counting, "keep state"),
        (lambda x: np.array([[math.exp(one) for one in row] for row in x]), "element by element"),
        (lambda x: np.float32(x), "cannot follow"),
        (lambda x: x.view(np.int32), "no rule for ndarray.view"),
        (lambda x: None, "must return an array"),
        (lambda x: np.fft.fft(x), "complex numbers"),
    ],
)
def test_what_cannot_be_followed_is_a_clear_error(reference, words):
    zeros = np.zeros
    with pytest.raises(UsageError, match=words):
        Judge(reference, normal("float32", x=(3, 20)), "float32")
    assert np.zeros is zeros
