"""The pooling references against AITISA's values, loops over every window, and torch."""

import itertools
import math
import random
from fractions import Fraction

import numpy as np
import pytest

from acl_validate import reference

# op, dtype, shape, step of the ramp, kernel, stride, pads, dilation, expected
AITISA = [
    ("max_pool", "float32", (2, 3, 9), 0.1, 2, 2, 0, 2,
     [0.2, 0.4, 0.6, 0.8, 1.1, 1.3, 1.5, 1.7, 2.0, 2.2, 2.4, 2.6,
      2.9, 3.1, 3.3, 3.5, 3.8, 4.0, 4.2, 4.4, 4.7, 4.9, 5.1, 5.3]),
    ("avg_pool", "int32", (1, 2, 9, 9), 1, 3, 3, 0, 1,
     [10, 13, 16, 37, 40, 43, 64, 67, 70, 91, 94, 97, 118, 121, 124, 145, 148, 151]),
    ("max_pool", "float64", (1, 2, 15, 15), 0.1, 6, 6, 3, 1,
     [3.2, 3.8, 4.4, 12.2, 12.8, 13.4, 21.2, 21.8, 22.4, 25.7, 26.3, 26.9, 34.7, 35.3, 35.9, 43.7, 44.3, 44.9]),
    ("max_pool", "int32", (1, 2, 5, 10, 9), 1, 3, 5, ((0, 0), (0, 0), (1, 1)), 2,
     [399, 404, 444, 449, 849, 854, 894, 899]),
]  # fmt: skip
DTYPES = ("float64", "float32", "int8", "uint8", "int32", "int64", "uint64")


@pytest.mark.parametrize("op, dtype, shape, step, kernel, stride, pads, dilation, expected", AITISA)
def test_aitisa_s_values(op, dtype, shape, step, kernel, stride, pads, dilation, expected):
    x = (np.arange(math.prod(shape)) * step).astype(dtype).reshape(shape)
    found = getattr(reference, op)(x, kernel=kernel, stride=stride, pads=pads, dilation=dilation)
    assert found.dtype == (dtype if step == 1 else "float64")
    assert found.ravel().tolist() == (expected if step == 1 else pytest.approx(expected, abs=1e-4))


def values(rng, shape, dtype):
    """Integers span their whole range, so that a sum in their own type or in float64 would show."""
    if "float" in dtype:
        flat = [rng.uniform(-4, 4) for _ in range(math.prod(shape))]
    else:
        flat = [rng.randint(int(np.iinfo(dtype).min), int(np.iinfo(dtype).max)) for _ in range(math.prod(shape))]
    return np.array(flat, dtype).reshape(shape)


def draw_window(rng):
    """A shape, the attributes, and the pads that they come to."""
    rank, auto_pad = rng.randint(1, 3), rng.choice(["none"] * 4 + ["same_upper", "same_lower", "valid"])
    kernel, stride, dilation = ([rng.randint(1, most) for _ in range(rank)] for most in (5 - rank, 3, 2))
    sizes, pads = [], []
    for k, s, d in zip(kernel, stride, dilation):
        reach = (k - 1) * d + 1
        pair = (rng.randint(0, reach), rng.randint(0, reach)) if auto_pad == "none" else (0, 0)
        size = rng.randint(1, 7) if "same" in auto_pad else max(reach - sum(pair), 1) + rng.randint(0, 4)
        while "same" in auto_pad and (math.ceil(size / s) - 1) * s + reach > size + sum(pair):
            last = (pair[0] == pair[1]) == (auto_pad == "same_upper")
            pair = (pair[0] + (not last), pair[1] + last)
        sizes.append(size)
        pads.append(pair)
    attrs = {"kernel": kernel, "stride": stride, "dilation": dilation, "auto_pad": auto_pad}
    if auto_pad == "none":
        attrs |= {"pads": pads, "rounding": rng.choice(["floor", "ceil", "ceil_keep"])}
    return (rng.randint(1, 2), rng.randint(1, 2), *sizes), attrs, pads


def windows_of_axis(size, k, s, d, pair, rounding):
    """Slide the window until it reaches or passes the end of the padding."""
    found, start, end = [], -pair[0], size + pair[1]
    while start + (k - 1) * d < end:
        found.append([start + tap * d for tap in range(k)])
        start += s
    if rounding != "floor" and found[-1][-1] < end - 1:
        found.append([start + tap * d for tap in range(k)])
    return found[:-1] if rounding == "ceil" and found[-1][0] >= size else found


def each_window(shape, attrs, pads):
    """The output's shape; and for each output its place, the real elements' places, and the three divisors."""
    rounding = attrs.get("rounding", "floor")
    axes = [
        windows_of_axis(*axis, rounding)
        for axis in zip(shape[2:], attrs["kernel"], attrs["stride"], attrs["dilation"], pads)
    ]
    out, found = (*shape[:2], *map(len, axes)), []
    for place in np.ndindex(out):
        taps = list(itertools.product(*(axis[i] for axis, i in zip(axes, place[2:]))))
        real = [place[:2] + tap for tap in taps if all(0 <= t < size for t, size in zip(tap, shape[2:]))]
        padded = sum(all(t < size + pair[1] for t, size, pair in zip(tap, shape[2:], pads)) for tap in taps)
        if real:
            found.append((place, real, {"valid": len(real), "padded": padded, "kernel": len(taps)}))
    return out, found


def mean(numbers, count):
    return sum(numbers) / count if isinstance(numbers[0], float) else math.trunc(Fraction(sum(numbers), count))


def same(found, expected):
    return found == (pytest.approx(expected, rel=1e-13, abs=1e-14) if isinstance(expected, float) else expected)


FORMULAS = {
    "max_pool": lambda numbers, count: max(numbers),
    "avg_pool": mean,
    "l2_pool": lambda numbers, count: math.hypot(*numbers),
    "rms_pool": lambda numbers, count: math.hypot(*numbers) / math.sqrt(count),
}


@pytest.mark.parametrize("op", FORMULAS)
def test_windows_agree_with_loops(op):
    rng = random.Random(op)
    for _ in range(120):
        shape, attrs, pads = draw_window(rng)
        x = values(rng, shape, rng.choice(DTYPES if op in ("max_pool", "avg_pool") else DTYPES[:2]))
        if op in ("avg_pool", "rms_pool"):
            attrs["divisor"] = rng.choice(["valid", "padded", "kernel"])
        found = getattr(reference, op)(x, **attrs)
        out, windows = each_window(shape, attrs, pads)
        assert found.shape == out, attrs
        for place, real, counts in windows:
            expected = FORMULAS[op]([x[p].item() for p in real], counts[attrs.get("divisor", "valid")])
            assert same(found[place].item(), expected), (shape, attrs, place)


@pytest.mark.parametrize("index", ["plane", "tensor"])
def test_indices_agree_with_loops(index):
    rng = random.Random(index)
    for _ in range(60):
        shape, attrs, pads = draw_window(rng)
        x = values(rng, shape, rng.choice(DTYPES))
        maxima, indices = reference.max_pool_with_indices(x, index=index, **attrs)
        assert indices.dtype == np.int64
        skipped = 2 * (index == "plane")
        for place, real, _ in each_window(shape, attrs, pads)[1]:
            best = max(real, key=lambda p: x[p])
            assert (maxima[place], indices[place]) == (x[best], np.ravel_multi_index(best[skipped:], shape[skipped:]))


@pytest.mark.parametrize("op", ["adaptive_max_pool", "adaptive_avg_pool", "global_max_pool", "global_avg_pool"])
def test_bins_agree_with_loops(op):
    rng = random.Random(op)
    for _ in range(60):
        sizes = [rng.randint(1, 7) for _ in range(rng.randint(1, 3))]
        counts = [rng.randint(1, 8 - 2 * len(sizes) + 1) if "adaptive" in op else 1 for _ in sizes]
        x = values(rng, (2, 2, *sizes), rng.choice(DTYPES))
        found = getattr(reference, op)(x, *[counts] * ("adaptive" in op))
        assert found.shape == (2, 2, *counts)
        for place in np.ndindex(found.shape):
            edges = [(Fraction(i * w, o), Fraction((i + 1) * w, o)) for i, w, o in zip(place[2:], sizes, counts)]
            numbers = x[place[:2]][tuple(slice(math.floor(a), math.ceil(b)) for a, b in edges)].ravel().tolist()
            assert same(found[place].item(), max(numbers) if "max" in op else mean(numbers, len(numbers)))


def test_channels_last_holds_the_same_values():
    x = values(random.Random(0), (2, 3, 5, 6), "float32")
    first = reference.avg_pool(x, (2, 3), 2, 1)
    last = reference.avg_pool(x.transpose(0, 2, 3, 1), (2, 3), 2, 1, layout="NHWC")
    np.testing.assert_array_equal(last, first.transpose(0, 2, 3, 1))


@pytest.mark.parametrize("nan, expected", [("propagate", [np.nan, np.nan, -np.inf]), ("ignore", [-1, -2, -np.inf])])
def test_maxima_of_nan_and_minus_infinity(nan, expected):
    x = np.array([[[np.nan, -1, -2, np.nan, -np.inf, -np.inf]]])
    np.testing.assert_array_equal(reference.max_pool(x, 2, 2, nan=nan).ravel(), expected)
    np.testing.assert_array_equal(reference.adaptive_max_pool(x, 3, nan=nan).ravel(), expected)
    np.testing.assert_array_equal(reference.global_max_pool(x.reshape(1, 3, 2), nan=nan).ravel(), expected)


@pytest.mark.runtime("torch")
@pytest.mark.parametrize("rank", [1, 2, 3])
def test_pooling_agrees_with_torch(rank):
    import torch

    def theirs(name, *arguments, **options):
        return getattr(torch.nn.functional, f"{name}{rank}d")(torch.from_numpy(x), *arguments, **options)

    rng = random.Random(rank)
    for _ in range(40):
        kernel, stride, dilation, bins = ([rng.randint(1, most) for _ in range(rank)] for most in (4, 3, 2, 6))
        pads, ceil = [rng.randint(0, k // 2) for k in kernel], rng.random() < 0.5
        x = values(rng, (2, 2, *(k * d + rng.randint(0, 4) for k, d in zip(kernel, dilation))), "float64")
        window = {"kernel": kernel, "stride": stride, "pads": pads, "rounding": "ceil" if ceil else "floor"}
        maxima = theirs("max_pool", kernel, stride, pads, dilation, ceil, return_indices=True)
        pairs = [
            *zip(reference.max_pool_with_indices(x, dilation=dilation, **window), maxima),
            (reference.avg_pool(x, **window), theirs("avg_pool", kernel, stride, pads, ceil, False)),
            (reference.avg_pool(x, divisor="padded", **window), theirs("avg_pool", kernel, stride, pads, ceil, True)),
            (reference.adaptive_max_pool(x, bins), theirs("adaptive_max_pool", bins)),
            (reference.adaptive_avg_pool(x, bins), theirs("adaptive_avg_pool", bins)),
        ]
        if rank > 1:
            whole = theirs("avg_pool", kernel, stride, pads, ceil, True, math.prod(kernel))
            pairs.append((reference.avg_pool(x, divisor="kernel", **window), whole))
            pairs.append((reference.l2_pool(x, kernel, stride), theirs("lp_pool", 2, kernel, stride)))
        for found, expected in pairs:
            np.testing.assert_allclose(found, expected.numpy(), rtol=1e-13, atol=1e-14, strict=True)


@pytest.mark.parametrize("dtype", ["float64", "int64"])
def test_a_tensor_of_several_cache_blocks_agrees_with_numpy_s_sliding_windows(dtype):
    x = np.random.default_rng(0).integers(0, 1000, (3, 7, 120, 131)).astype(dtype)
    windows = np.lib.stride_tricks.sliding_window_view(x, (3, 2), (2, 3))[:, :, ::2, ::2]
    np.testing.assert_array_equal(reference.max_pool(x, kernel=(3, 2), stride=2), windows.max((4, 5)), strict=True)
    means = (windows.sum((4, 5)) / 6).astype(dtype)
    np.testing.assert_array_equal(reference.avg_pool(x, kernel=(3, 2), stride=2), means, strict=True)
