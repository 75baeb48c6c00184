"""The references beside torch and onnx.reference, all in float64 on one thread."""

import statistics
import time
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import numpy as np
from figure import Figure

from acl_validate import reference


def fastest(*functions: Callable[[], object], rounds: int = 15) -> list[float]:
    """In milliseconds of processor time. The functions take turns, so that a busy moment hits them alike."""
    best = [float("inf")] * len(functions)
    for _ in range(rounds):
        for position, function in enumerate(functions):
            start = time.process_time()
            function()
            best[position] = min(best[position], (time.process_time() - start) * 1000)
    return best


def onnx_reference(op_type: str, *inputs: Any, **attributes: Any) -> Callable[[], object]:
    from onnx import helper
    from onnx.reference import ReferenceEvaluator

    feeds = {f"in{position}": array for position, array in enumerate(inputs)}
    evaluator = ReferenceEvaluator(helper.make_node(op_type, list(feeds), ["out"], **attributes))
    return lambda: evaluator.run(None, feeds)


def layers() -> Iterator[tuple[str, Callable[[], Any], Callable[[], Any], Callable[[], object] | None]]:
    import torch
    import torchvision
    from torch.nn import functional

    torch.set_num_threads(1)
    random, t = np.random.default_rng(0), torch.from_numpy
    stem = random.standard_normal((1, 64, 112, 112))
    window = {"kernel_shape": [3, 3], "strides": [2, 2], "pads": [1] * 4}
    yield (
        "max_pool 1x64x112x112, 3x3 stride 2",
        lambda: reference.max_pool(stem, kernel=3, stride=2, pads=1),
        lambda: functional.max_pool2d(t(stem), 3, 2, 1),
        onnx_reference("MaxPool", stem, **window),
    )
    yield (
        "avg_pool 1x64x112x112, 3x3 stride 2",
        lambda: reference.avg_pool(stem, kernel=3, stride=2, pads=1),
        lambda: functional.avg_pool2d(t(stem), 3, 2, 1, count_include_pad=False),
        onnx_reference("AveragePool", stem, **window),
    )
    maps = random.standard_normal((8, 80, 47, 50))
    corners = np.sort(random.uniform(0, 1, (80, 2, 2)), axis=1).reshape(80, 4) * [200, 188, 200, 188]
    rois = np.column_stack((random.integers(0, 8, 80), corners))
    # onnx.reference needs minutes for roi_align at this size, and has no roi_pool.
    for op in ("roi_align", "roi_pool"):
        yield (
            f"{op} 8x80x47x50, 80 boxes",
            lambda op=op: getattr(reference, op)(maps, rois, output_size=7, spatial_scale=0.25),
            lambda op=op: getattr(torchvision.ops, op)(t(maps), t(rois), 7, 0.25),
            None,
        )
    for name, channels, groups in (("conv", 64, 1), ("depthwise conv", 144, 144)):
        x, w = (
            random.standard_normal((1, channels, 56, 56)),
            random.standard_normal((channels, channels // groups, 3, 3)),
        )
        yield (
            f"{name} 1x{channels}x56x56, 3x3",
            lambda x=x, w=w, groups=groups: reference.conv(x, w, pads=1, groups=groups),
            lambda x=x, w=w, groups=groups: functional.conv2d(t(x), t(w), padding=1, groups=groups),
            onnx_reference("Conv", x, w, pads=[1] * 4, group=groups),
        )
    a, b = random.standard_normal((128, 768)), random.standard_normal((768, 3072))
    yield (
        "matmul 128x768 by 768x3072",
        lambda: reference.matmul(a, b),
        lambda: t(a) @ t(b),
        onnx_reference("MatMul", a, b),
    )
    scores = random.standard_normal((12, 384, 384))
    yield (
        "softmax 12x384x384",
        lambda: reference.softmax(scores),
        lambda: functional.softmax(t(scores), -1),
        onnx_reference("Softmax", scores, axis=-1),
    )
    tokens, scale, bias = (random.standard_normal(shape) for shape in ((8, 128, 768), 768, 768))
    yield (
        "layer_norm 8x128x768",
        lambda: reference.layer_norm(tokens, scale, bias),
        lambda: functional.layer_norm(t(tokens), (768,), t(scale), t(bias)),
        onnx_reference("LayerNormalization", tokens, scale, bias, axis=-1),
    )


def measure(folder: Path) -> Iterator[Figure]:
    ratios, against_onnx = [], []
    for name, ours, torch, onnx in layers():
        # Both must do the same work. A few of roi_pool's bins have an edge that rounding can put on either side.
        assert np.isclose(ours(), torch().numpy(), rtol=1e-9, atol=1e-9).mean() > 0.99, name
        slow = onnx is not None and (once := fastest(onnx, rounds=1)[0]) > 500
        mine, theirs, *rest = fastest(ours, torch, *([] if onnx is None or slow else [onnx]))
        beside = f"torch {theirs:.1f} ms"
        if onnx is not None:
            other = once if slow else rest[0]
            beside += f"; onnx.reference {other:,.1f} ms"
            against_onnx.append((mine / other, name))
        ratios.append(mine / theirs)
        yield Figure(name, f"{mine:.1f} ms", beside, ratios[-1])
    yield Figure("references, geometric mean", "", "torch", statistics.geometric_mean(ratios), goal=0.7)
    yield Figure("references, the worst", "", "torch", max(ratios), goal=1.5)
    worst_ratio, worst_layer = max(against_onnx)
    yield Figure("references, the worst", worst_layer.split()[0], "onnx.reference", worst_ratio)
