"""The ROI references against loops over every sample, and torchvision."""

import itertools
import math
import random
from fractions import Fraction

import numpy as np
import pytest

from acl_validate import UsageError, reference


def draw(rng, on_grid=False):
    """Boxes that are inside, across the edges, outside, thin and empty."""
    height, width, scale = rng.randint(1, 8), rng.randint(1, 8), rng.choice([1, 0.5, 0.25, 2])
    x = np.array([rng.uniform(-4, 4) for _ in range(4 * height * width)]).reshape(2, 2, height, width)
    rois = []
    for _ in range(3):
        left, top = rng.uniform(-3, width + 1), rng.uniform(-3, height + 1)
        wide, high = (rng.choice([0, 0.5, 3, 9, 9]) * rng.random() for _ in range(2))
        corners = [left, top, left + wide, top + high]
        rois.append([rng.randint(0, 1), *((round(c * 2) / 2 if on_grid else c) / scale for c in corners)])
    return x, np.array(rois), (rng.randint(1, 4), rng.randint(1, 4)), scale


def samples(low, high, size, count, position, ratio, aligned, bins):
    """The coordinates of one bin's samples on one axis. None is a sample that counts as 0."""
    length = (high - low if aligned else max(high - low, 1)) / count
    start, number = low - 0.5 * aligned + position * length, ratio or math.ceil(length)
    if bins == "acl":
        first, last = (min(max(edge, 0), size) for edge in (start, start + length))
        return [first + (i + 0.5) * length / number if last > first else None for i in range(number)]
    found = [start + (i + 0.5) * length / number for i in range(number)]
    return [min(max(at, 0), size - 1) if -1 <= at <= size else None for at in found]


def corners(plane, y, x):
    if y is None or x is None:
        return [0.0]
    around = itertools.product((int(y), int(y) + 1), (int(x), int(x) + 1))
    padded = np.pad(plane, (0, 1))  # a sample on the last pixel gives the next one a weight of 0
    return [padded[row, column] * (1 - abs(y - row)) * (1 - abs(x - column)) for row, column in around]


@pytest.mark.parametrize("bins", ["caffe", "acl"])
@pytest.mark.parametrize("mode", ["avg", "max", "max_corner"])
def test_roi_align_agrees_with_loops(mode, bins):
    rng, compared = random.Random(mode + bins), 0
    for _ in range(80):
        x, rois, (down, across), scale = draw(rng)
        settings = (rng.randint(0, 3), rng.random() < 0.5, bins)
        found = reference.roi_align(x, rois, (down, across), scale, *settings[:2], mode, bins)
        assert found.shape == (3, 2, down, across)
        for box, channel, row, column in np.ndindex(found.shape):
            plane, (left, top, right, bottom) = x[int(rois[box, 0]), channel], rois[box, 1:] * scale
            ys = samples(top, bottom, x.shape[2], down, row, *settings)
            xs = samples(left, right, x.shape[3], across, column, *settings)
            if any(at is not None and at > size - 1 for axis, size in zip((ys, xs), plane.shape) for at in axis):
                continue  # ACL reads past the last pixel here
            terms = [corners(plane, *sample) for sample in itertools.product(ys, xs)] or [[0.0]]
            expected = {
                "avg": sum(map(sum, terms)) / len(terms),
                "max": max(map(sum, terms)),
                "max_corner": max(map(max, terms)),
            }[mode]
            assert found[box, channel, row, column] == pytest.approx(expected, abs=1e-12)
            compared += expected != 0
    assert compared > 150


def away(value):
    return int(math.copysign(math.floor(abs(value) + 0.5), value))


def pixels(low, high, size, count, position, bins):
    length = max(away(high - low) if bins == "acl" else away(high) - away(low) + 1, 1)
    start, end = Fraction(position * length, count), Fraction((position + 1) * length, count)
    covered = range(math.floor(start), math.floor(end) if bins == "acl" else math.ceil(end))
    return [away(low) + at for at in covered if 0 <= away(low) + at < size]


@pytest.mark.parametrize("on_grid", [False, True])
@pytest.mark.parametrize("bins", ["caffe", "acl"])
def test_roi_pool_agrees_with_loops(bins, on_grid):
    rng = random.Random(bins)
    for _ in range(60):
        x, rois, (down, across), scale = draw(rng, on_grid)
        expected = np.empty((3, 2, down, across))
        for box, channel, row, column in np.ndindex(expected.shape):
            plane, (left, top, right, bottom) = x[int(rois[box, 0]), channel], rois[box, 1:] * scale
            ys = pixels(top, bottom, x.shape[2], down, row, bins)
            xs = pixels(left, right, x.shape[3], across, column, bins)
            expected[box, channel, row, column] = max((plane[at] for at in itertools.product(ys, xs)), default=0)
        np.testing.assert_array_equal(reference.roi_pool(x, rois, (down, across), scale, bins), expected, strict=True)


@pytest.mark.parametrize("op", ["roi_align", "roi_pool"])
@pytest.mark.parametrize("batch", [-1, 2])
def test_a_box_of_no_image_is_refused(op, batch):
    with pytest.raises(UsageError, match="batch index"):
        getattr(reference, op)(np.ones((2, 1, 3, 3)), [[batch, 0, 0, 1, 1]], 1, 1)


@pytest.mark.runtime("torch")
def test_both_agree_with_torchvision():
    import torch
    from torchvision import ops

    rng = random.Random(0)
    for _ in range(150):
        x, rois, size, scale = draw(rng)
        ratio, aligned, tensors = rng.randint(0, 3), rng.random() < 0.5, (torch.from_numpy(x), torch.from_numpy(rois))
        expected = ops.roi_align(*tensors, size, scale, ratio, aligned).numpy()
        np.testing.assert_allclose(reference.roi_align(x, rois, size, scale, ratio, aligned), expected, atol=1e-12)
        # Thirds would put an edge on either side of a whole number.
        size = tuple(4 if count == 3 else count for count in size)
        np.testing.assert_array_equal(reference.roi_pool(x, rois, size, scale), ops.roi_pool(*tensors, size, scale))
