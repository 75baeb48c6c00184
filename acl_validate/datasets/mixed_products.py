"""Shapes for scaled and grouped products."""

from collections.abc import Iterator

from acl_validate.core.dtypes import FLOAT8S
from acl_validate.datasets.algebra import Dataset, make, table
from acl_validate.datasets.draw import Columns, Draw
from acl_validate.datasets.layers.products import LONG_SUM_DATA, grid_data

_SCALES = {"a_scales": "auto", "b_scales": "auto"}


def _scaled(*sizes: tuple[int, int, int]) -> Dataset:
    shapes = table("a b a_scales b_scales", *(((m, k), (k, n), "auto", "auto") for m, k, n in sizes))
    usual = (("tensor", "tensor"), ("row", "column"), ("block", "block"), ("block", "tile"))
    return shapes * table("a_scaling b_scaling", *usual)


class SmallScaledMatMulDataset(Dataset):
    """The usual pairs of scalings: on whole blocks, on blocks that are cut short, and on a long sum."""

    def __init__(self) -> None:
        long_sums = _scaled((7, 4096, 9)) * make("data", ["random", "exact"])
        super().__init__(_scaled((1, 16, 16), (16, 256, 256), (19, 301, 131)) + long_sums)


class LargeScaledMatMulDataset(Dataset):
    """Slices of the layers of DeepSeek-V3."""

    def __init__(self) -> None:
        super().__init__(_scaled((1, 7168, 512), (128, 2048, 256)))


def _grouped(*sizes: tuple[int, int, int, int]) -> Dataset:
    return table("a b offsets", *(((m, k), (groups, k, n), (groups,)) for m, k, n, groups in sizes))


class SmallGroupedMatMulDataset(Dataset):
    """One group, a few, more groups than rows, and long sums."""

    def __init__(self) -> None:
        long_sums = _grouped((7, 1024, 8, 3), (7, 4099, 5, 3)) * LONG_SUM_DATA
        super().__init__(_grouped((5, 8, 8, 1), (37, 16, 24, 4), (3, 9, 5, 8), (67, 65, 33, 5)) + long_sums)


class LargeGroupedMatMulDataset(Dataset):
    """Slices of the experts of Mixtral and Qwen."""

    def __init__(self) -> None:
        super().__init__(_grouped((256, 1024, 128, 8), (512, 256, 64, 128)))


def _scaled_row(d: Draw, m: int, k: int, n: int) -> Columns:
    row = d.attrs("a_scaling", "b_scaling", "out_dtype") | _SCALES
    if row["a_scaling"] == "block" or row["b_scaling"] in ("block", "tile"):
        row["block_size"] = d.attr("block_size", (128, 128, 32, 16))
    if d.dtype.name in FLOAT8S:
        row["b_dtype"] = d.attr("b_dtype", ["same", "same", *(name for name in FLOAT8S if name != d.dtype.name)])
    return row | {"a": (m, k), "b": (k, n), "bias": (n,) if d.has("bias") else None}


def _aligned(d: Draw, k: int, n: int) -> tuple[int, int]:
    """Half the rows have whole vectors of 16, which many of these kernels insist on."""
    return (k + -k % 16, n + -n % 16) if d.pick("aligned", (True, False)) else (k, n)


def draw_scaled(d: Draw) -> Columns:
    m, k, n = d.sizes(3, share=2)
    return _scaled_row(d, m, *_aligned(d, k, n))


def scaled_paths(d: Draw) -> Iterator[Columns]:
    """Decoding against deep and wide matrices, and several tiles each way."""
    for m, k, n in ((1, 14_336, 16), (1, 256, 1040), (4, 7168, 32), (144, 384, 272), (131, 259, 261)):
        yield grid_data(d) | _scaled_row(d, m, k, n)


def _grouped_row(m: int, k: int, n: int, groups: int) -> Columns:
    return {"a": (m, k), "b": (groups, k, n), "offsets": (groups,)}


def draw_grouped(d: Draw) -> Columns:
    m, k, n = d.sizes(3)
    return _grouped_row(m, *_aligned(d, k, n), d.few("groups", (1, 2, 3, 4, 5, 8)))


def grouped_paths(d: Draw) -> Iterator[Columns]:
    """Decoding, where most groups are empty, and groups of several tiles."""
    for sizes in ((2, 14_336, 8, 3), (8, 64, 32, 256), (517, 64, 72, 4), (1031, 16, 16, 64)):
        yield grid_data(d) | _grouped_row(*sizes)


def invalid_products(row: Columns) -> list[Columns]:
    """Depths that disagree."""
    return [{"a": (row["a"][0], row["a"][1] + 16)}]
