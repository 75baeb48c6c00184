"""Shapes and options of the operators that make and apply masks."""

from acl_validate.datasets.algebra import Dataset, make
from acl_validate.datasets.draw import Columns, Draw
from acl_validate.datasets.geometry.one_tensor import draw_one_tensor


class SmallTriangleDataset(Dataset):
    """Square, wide and tall matrices, alone and in batches, with diagonals inside and outside them."""

    def __init__(self) -> None:
        shapes = make("x", [(1, 1), (5, 5), (3, 19), (19, 3), (2, 3, 17, 17)])
        super().__init__(shapes * make("upper", [True, False]) * make("diagonal", [0, 1, -2, 20]))


class LargeTriangleDataset(Dataset):
    """The causal masks of language models."""

    def __init__(self) -> None:
        super().__init__(make("x", [(1, 1, 1024, 1024), (77, 77), (8, 4096)]) * make("upper", [True, False]))


def draw_triangle(d: Draw) -> Columns:
    x = d.shape((2, 2, 3, 4))
    upper = d.attr("upper")
    # Mostly such that the last element is kept: a triangle of zeros shows little.
    last = x[-1] - x[-2]
    keeping = min(last, 0) if upper else max(last, 0)
    inside = d.between(1 - x[-2], x[-1] - 1)
    return {"x": x, "upper": upper, "diagonal": d.attr("diagonal", (0, keeping, last, 1, -1, inside, x[-1], -x[-2]))}


def draw_test(d: Draw) -> Columns:
    return draw_one_tensor(d) | d.attrs("sign")
