"""Sizes and scales of LSTM cells in fixed point."""

import math

from acl_validate.datasets.algebra import Dataset, table
from acl_validate.datasets.draw import Columns, Draw


def _row(batch: int, inputs: int, size: int, gain: float = 1.0, zero_point: int = 128) -> Columns:
    """With a gain of 1 the scale is the power of two that gives the sums of random codes a deviation of about 2."""
    scale = gain * 2.0 ** -round(4.4 + math.log2(inputs + size) / 2)
    states = {"x": (batch, inputs), "h": (batch, size), "c": (batch, size)}
    layer = {"weights": (4 * size, inputs), "recurrent_weights": (4 * size, size), "bias": (4 * size,)}
    return states | layer | {"weights_scale": scale, "weights_zero_point": zero_point}


def _cells(*sizes: tuple[int, int, int]) -> Dataset:
    rows = [_row(*each) for each in sizes]
    return table(" ".join(rows[0]), *(tuple(row.values()) for row in rows))


class SmallQuantizedLSTMDataset(Dataset):
    """Cells of 3 to 67 units."""

    def __init__(self) -> None:
        super().__init__(_cells((1, 2, 3), (2, 5, 4), (3, 17, 19), (2, 1025, 5), (2, 9, 67)))


class LargeQuantizedLSTMDataset(Dataset):
    """Cells of the sizes that speech models use."""

    def __init__(self) -> None:
        super().__init__(_cells((8, 256, 256), (1, 80, 512)))


def draw_quantized_cell(d: Draw) -> Columns:
    batch, inputs, size = d.sizes(3, share=0.4)
    size = d.capped(size, 131, 259)  # the recurrent weights are square
    zero_point = d.attr("weights_zero_point", (128, 128, 121, 139, 100))
    row = _row(batch, inputs, size, d.pick("gain", (1, 1, 0.7, 1.3, 6)), zero_point)
    return row | {"weights_scale": d.attr("weights_scale", [row["weights_scale"]])}
