"""Shapes, windows and channel groupings for convolution and its transpose."""

import itertools
import math
from collections.abc import Iterator
from typing import Any

from acl_validate.core.dtypes import DTYPES
from acl_validate.core.shapes import Shape
from acl_validate.datasets.algebra import Dataset, make, table, zip_
from acl_validate.datasets.draw import BLOCKS, FEW, LANES, Columns, Draw
from acl_validate.datasets.geometry.windows import draw_window, window_grid
from acl_validate.datasets.layers.products import LONG_SUM_DATA, draw_fused, draw_weights_dtype, grid_data
from acl_validate.datasets.tables import TableDataset
from acl_validate.signatures.rules.windows import extent

_COLUMNS = "x weights stride pads dilation groups"
_GROUPINGS = ("dense", "dense", "dense", "depthwise", "depthwise", "multiplier", "grouped")
_MOST_PRODUCTS = 400_000  # in a drawn row


class SmallConvolutionDataset(Dataset):
    """1-D to 3-D; dense, grouped and depthwise; then sums of 16 to 4,608 products on data that shows lost bits."""

    def __init__(self) -> None:
        shapes = table(
            _COLUMNS,
            ((2, 3, 21), (4, 3, 5), 2, ((1, 2),), 1, 1),
            ((1, 4, 130), (4, 1, 31), 1, 15, 1, 4),
            ((1, 3, 9, 9), (4, 3, 3, 3), 1, 0, 1, 1),
            ((2, 5, 13, 11), (7, 5, 3, 2), (2, 1), ((1, 0), (0, 1)), 1, 1),
            ((1, 3, 23, 27), (9, 3, 7, 7), 2, 3, 1, 1),
            ((1, 3, 35, 31), (5, 3, 11, 11), 4, 2, 1, 1),
            ((1, 3, 32, 48), (17, 3, 16, 16), 16, 0, 1, 1),
            ((2, 19, 14, 18), (19, 1, 3, 3), 1, 1, 1, 19),
            ((1, 5, 12, 11), (15, 1, 5, 5), 2, 2, 1, 5),
            ((2, 12, 11, 13), (9, 4, 3, 3), 1, 2, 2, 3),
            ((3, 17, 6, 7), (33, 17, 1, 1), 1, 0, 1, 1),
            ((1, 4, 5, 6, 7), (6, 2, 3, 2, 3), (1, 2, 2), (1, 0, 1), (1, 2, 1), 2),
        )
        long_sums = table(
            "x weights",
            *(((2, depth, 3, 3), (7, depth, 1, 1)) for depth in (16, 64, 257, 1025, 4096)),
            *(((1, depth, 6, 6), (5, depth, 3, 3)) for depth in (2, 8, 33, 131, 512)),
            ((2, 67, 24), (5, 67, 16)),
            ((1, 40, 4, 4, 5), (5, 40, 3, 3, 3)),
        )
        # The second has a stride that leaves the end of each axis unread, so "same" has nothing to pad.
        same = table("x weights stride", ((1, 2, 8, 7), (3, 2, 3, 4), 2), ((1, 2, 8, 12), (3, 2, 1, 1), 4))
        same *= make("auto_pad", ["same_upper", "same_lower"])
        # Past a block in several of channels, outputs and pixels at once, which the design's budget rules out.
        blocks = table(
            _COLUMNS,
            ((1, 67, 4, 5), (131, 67, 1, 1), 1, 0, 1, 1),
            ((1, 35, 5, 4), (67, 35, 3, 3), 1, 1, 1, 1),
            ((2, 19, 17, 19), (35, 19, 3, 3), 2, 1, 1, 1),
            ((1, 67, 19, 35), (67, 1, 3, 3), 1, 1, 1, 67),
            ((1, 70, 5, 5), (66, 35, 3, 3), 1, 0, 1, 2),
        )
        shapes += blocks
        super().__init__(shapes + _with_bias(shapes) + same + long_sums * LONG_SUM_DATA)


class LargeConvolutionDataset(Dataset):
    """The distinct layers of ResNet-50 and MobileNetV2 at 224 x 224, a patch embedding, and 1-D and 3-D layers."""

    def __init__(self) -> None:
        layers = dict.fromkeys((*_resnet50(), *_mobilenet_v2()))
        rows = [((1, c, size, size), (m, c // g, k, k), s, k // 2, 1, g) for c, size, m, k, s, g in layers]
        rows += [((1, 3, 224, 224), (192, 3, 16, 16), 16, 0, 1, 1), ((1, 128, 33, 33), (64, 128, 3, 3), 1, 6, 6, 1)]
        others = [((2, 80, 1500), (96, 80, 3), 2, 1, 1, 1), ((1, 16, 8, 28, 28), (32, 16, 3, 3, 3), 1, 1, 1, 1)]
        dataset = table(_COLUMNS, *rows, *others)
        # Each layer has a bias, as it does once batch norm is folded in. A few run without, for kernels that take none.
        super().__init__(_with_bias(dataset) + table(_COLUMNS, *rows[::4]))


class SmallIntegerConvolutionDataset(Dataset):
    """A vocoder's layers and an image's, with zero points that padding must stand for; then sums past 24 bits,
    and seconds of audio."""

    def __init__(self) -> None:
        shapes = table(
            _COLUMNS,
            ((1, 16, 70), (8, 16, 11), 1, 25, 5, 1),
            ((2, 5, 13, 11), (7, 5, 3, 2), (2, 1), ((1, 0), (0, 1)), 1, 1),
            ((2, 19, 14, 18), (19, 1, 3, 3), 1, 1, 1, 19),
            ((1, 4, 5, 6, 7), (6, 2, 3, 2, 3), (1, 2, 2), (1, 0, 1), (1, 2, 1), 2),
        )
        zero_points = table("x_zero_point weights_zero_point", (0, 0), (121, 0), (3, 127))
        deep = table("x weights", ((1, 1031, 4, 4), (5, 1031, 3, 3))) * make("data", ["offset", "positive"])
        audio = table("x weights pads", ((1, 1, 66_061), (2, 1, 3), 1))
        super().__init__(shapes * zero_points + deep + audio)


def _resnet50() -> Iterator[tuple[int, ...]]:
    """(channels, size, outputs, kernel, stride, groups)"""
    yield 3, 224, 64, 7, 2, 1
    channels, size = 64, 56
    for width, stride in ((64, 1), (128, 2), (256, 2), (512, 2)):
        yield from ((channels, size, width, 1, 1, 1), (width, size, width, 3, stride, 1))
        yield channels, size, 4 * width, 1, stride, 1
        channels, size = 4 * width, size // stride
        yield from ((width, size, channels, 1, 1, 1), (channels, size, width, 1, 1, 1), (width, size, width, 3, 1, 1))


def _mobilenet_v2() -> Iterator[tuple[int, ...]]:
    yield from ((3, 224, 32, 3, 2, 1), (32, 112, 32, 3, 1, 32), (32, 112, 16, 1, 1, 1))
    channels, size = 16, 112
    for outputs, strides in ((24, (2, 1)), (32, (2, 1)), (64, (2, 1)), (96, (1, 1)), (160, (2, 1)), (320, (1,))):
        for stride in strides:
            wide = 6 * channels
            yield from ((channels, size, wide, 1, 1, 1), (wide, size, wide, 3, stride, wide))
            channels, size = outputs, size // stride
            yield wide, size, outputs, 1, 1, 1
    yield 320, 7, 1280, 1, 1, 1


class SmallTransposedConvolutionDataset(Dataset):
    """Windows that overlap, that tile, and that leave gaps; then long sums."""

    def __init__(self) -> None:
        shapes = table(
            _COLUMNS + " output_padding",
            ((2, 3, 9), (3, 4, 5), 2, ((1, 2),), 1, 1, 1),
            ((1, 3, 5, 5), (3, 2, 3, 3), 1, 0, 1, 1, 0),
            ((2, 5, 6, 7), (5, 3, 4, 4), 2, 1, 1, 1, 0),
            ((1, 17, 4, 9), (17, 9, 2, 2), 2, 0, 1, 1, 0),
            ((1, 6, 5, 4), (6, 2, 3, 2), (2, 3), (1, 0), 1, 3, (1, 2)),
            ((1, 7, 6, 5), (7, 1, 3, 3), 1, 1, 2, 7, 0),
            ((1, 4, 3, 4, 5), (4, 3, 3, 2, 3), (1, 2, 2), (1, 0, 1), 1, 1, (0, 1, 0)),
        )
        long_sums = table("x weights", *(((1, depth, 4, 4), (depth, 5, 2, 2)) for depth in (4, 67, 1024)))
        super().__init__(shapes + _with_bias(shapes, transposed=True) + long_sums * LONG_SUM_DATA)


class LargeTransposedConvolutionDataset(TableDataset):
    """Upsampling layers of the kind in U-Net, DCGAN and a vocoder."""

    def __init__(self) -> None:
        super().__init__("x", "weights", "stride", "pads")
        self.add_config((1, 256, 28, 28), (256, 128, 2, 2), 2, 0)
        self.add_config((2, 256, 8, 8), (256, 128, 4, 4), 2, 1)
        self.add_config((1, 128, 200), (128, 64, 16), 8, 4)


def _with_bias(dataset: Dataset, *, transposed: bool = False) -> Dataset:
    outputs = [row["weights"][1] * row["groups"] if transposed else row["weights"][0] for row in dataset]
    return zip_(dataset, make("bias", zip(outputs)))


def draw_convolution(d: Draw) -> Columns:
    window = draw_window(d, share=0.7)
    x, taps = window["x"], math.prod(window["kernel"])
    room = _MOST_PRODUCTS // (math.prod(x) * taps)
    long = d.pick("long outputs", (False, False, True)) and room >= LANES[0]
    return _layer(d, window, d.size("outputs", min(room, BLOCKS[-1])) if long else d.few("outputs"))


def convolution_grid(d: Draw) -> Iterator[Columns]:
    """Every small window; then the common windows, with two axes at a time straddling vector and tile widths."""
    for window in window_grid(d):
        del window["rounding"]
        yield grid_data(d) | _layer(d, window, d.any(FEW))
    if not any(map(d.takes_rank, (3, 4, 5))):
        return
    strides = d.declared("stride") or (1, 2)
    groupings = ("dense", "depthwise") if d.declared("groups") is None else ("dense", "dense")
    # The axes are the outputs, the channels, the first spatial axis and the last.
    pairs = itertools.combinations((0, 1, 2, -1), 2)
    for k, stride, grouping, pair in itertools.product((1, 3, 3, 5), strides, groupings, list(pairs)):
        sizes = [d.any(FEW), d.any(FEW), *(k + d.between(0, 3) for _ in range(d.axes))]
        wide = d.any(pair)
        for axis in pair:
            sizes[axis] = d.any(BLOCKS[:8] if axis == wide and d.any((True, False)) else LANES)
        pads = d.any(d.declared("pads") or (0, k // 2, k // 2))
        window = {"x": (d.any((1, 1, 2)), *sizes[1:]), "kernel": (k,) * d.axes, "stride": stride, "pads": pads}
        yield grid_data(d) | _layer(d, window, sizes[0], grouping)


def convolution_paths(d: Draw) -> Iterator[Columns]:
    """Pointwise, 3 x 3 and depthwise layers with each stride at aligned channel counts; every small pair of channel
    counts; and a network's stem."""
    rank = next((rank for rank in (4, 3, 5) if d.takes_rank(rank)), None)
    if rank is None:
        return
    d.axes = rank - 2

    def layer(channels: int, outputs: int, side: int, k: int, stride: Any, grouping: str = "dense") -> Columns:
        x = (d.any((1, 1, 2)) if side < 100 else 1, channels, *(side + d.between(0, 2) for _ in range(d.axes)))
        pads = d.any(d.declared("pads") or (k // 2,))
        d.pattern = "random"
        return _layer(d, {"x": x, "kernel": (k,) * d.axes, "stride": stride, "pads": pads}, outputs, grouping)

    strides = d.declared("stride") or (1, 2, 3)
    layers = ((1, "dense"), (3, "dense"), (3, "depthwise"), (5, "depthwise"))
    for (k, grouping), stride, channels in itertools.product(layers, strides, (16, d.any((8, 32, 48)), 64)):
        yield layer(channels, d.any((16, 32, 64)), 7 if d.axes < 3 else 4, k, stride, grouping)
    for channels, outputs in itertools.product(range(1, 7), range(1, 9)):
        yield layer(channels, outputs, 4, d.any((1, 3, 3)), d.any(strides[:2]))
    if d.axes == 2 and d.op == "conv":
        yield layer(3, 2, 224, 3, strides[0])
        yield layer(3, 4, 299, 3, strides[:2][-1])
        yield layer(d.any((512, 1024, 2048)), 72, 5, 1, strides[0])


def _layer(d: Draw, window: Columns, outputs: int, grouping: str | None = None) -> Columns:
    """Gives a window its weights, with about that many output channels, and all else that a layer has."""
    row, (batch, channels, *sizes) = dict(window), window["x"]
    kernel = row.pop("kernel")
    if (declared := d.declared("groups")) is not None:
        groups = d.pick("groups", declared)
    else:
        grouping = grouping or d.pick("grouping", _GROUPINGS)
        channels = channels if grouping == "dense" else max(channels, 2)
        groups = {"dense": 1, "grouped": d.any((2, 2, 3, 4))}.get(grouping, channels)
    inputs, each = -(-channels // groups), -(-outputs // groups)
    if grouping == "grouped":
        inputs = max(inputs, 2)
    elif grouping in ("depthwise", "multiplier"):
        each = 1 if grouping == "depthwise" else d.any((2, 2, 3, 4, 9) if channels < BLOCKS[0] else (2,))
    row |= {"x": (batch, inputs * groups, *sizes), "weights": (each * groups, inputs, *kernel), "groups": groups}
    if d.op == "conv_transpose":
        row |= _transposed(d, row, kernel) | {"weights": (inputs * groups, each, *kernel)}
    if d.op == "integer_conv":
        return row | _zero_points(d)
    return row | {"bias": (each * groups,) if d.has("bias") else None} | draw_fused(d) | draw_weights_dtype(d)


def _zero_points(d: Draw) -> Columns:
    """And the weights' type. Dynamic quantisation may pick any zero point for x."""
    other = "int8" if d.dtype.name == "uint8" else "uint8"
    row: Columns = {"weights_dtype": d.attr("weights_dtype", ("same", other))}
    for name, dtype in (("x", d.dtype), ("weights", DTYPES[other] if row["weights_dtype"] == other else d.dtype)):
        middle = dtype.min + 128
        row[f"{name}_zero_point"] = d.attr(f"{name}_zero_point", (0, middle, middle - 7, dtype.min + 3, dtype.max))
    return row


def _transposed(d: Draw, row: Columns, kernel: Shape) -> Columns:
    """The same window on an input that is smaller by the stride, so that the output has the size that was drawn."""
    strides, dilations = (
        value if isinstance(value, tuple) else (value,) * d.axes for value in (row["stride"], row.get("dilation", 1))
    )
    sizes = [
        size if size in LANES and d.any((True, False)) else max((size - extent(k, t)) // s + 1 + d.between(0, 2), 1)
        for size, k, s, t in zip(row["x"][2:], kernel, strides, dilations)
    ]
    extra = tuple(d.between(0, max(pair) - 1) for pair in zip(strides, dilations))
    return {"x": (*row["x"][:2], *sizes), "output_padding": d.attr("output_padding", (0, extra))}


def transposed_grid(d: Draw) -> Iterator[Columns]:
    return itertools.islice(convolution_grid(d), 0, None, 3)


def invalid_convolutions(row: Columns) -> list[Columns]:
    """Channels that disagree with the weights, the groups or the bias; and weights of the wrong rank."""
    x, weights = row["x"], row["weights"]
    return [
        {"x": (x[0], x[1] + row["groups"], *x[2:])},
        {"groups": x[1] + 1},
        {"bias": (weights[0] * weights[1] * row["groups"] + 1,)},
        {"weights": weights[:2]},
        {"weights": (*weights[:-1], x[-1] + 40), "auto_pad": "none"},
    ]


def invalid_integer_convolutions(row: Columns) -> list[Columns]:
    return [change for change in invalid_convolutions(row) if "bias" not in change]
