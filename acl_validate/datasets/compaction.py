"""Shapes for the operators whose results have a length that depends on the data."""

from acl_validate.datasets.draw import Columns, Draw
from acl_validate.datasets.geometry.reduced_axes import draw_rows
from acl_validate.datasets.tables import TableDataset


class SmallCompactionDataset(TableDataset):
    """One element, each rank, and more elements than 16 bits count."""

    def __init__(self) -> None:
        super().__init__("x")
        for shape in [(1,), (67,), (7, 9), (2, 13, 27), (2, 3, 4, 5), (70001,)]:
            self.add_config(shape)


class LargeCompactionDataset(TableDataset):
    """A detector's boxes, a batch of tokens and a segmentation mask."""

    def __init__(self) -> None:
        super().__init__("x")
        for shape in [(1, 8400), (32, 4096), (1, 640, 640)]:
            self.add_config(shape)


class SmallCompressDataset(TableDataset):
    """Elements, rows, columns and a detector's boxes."""

    def __init__(self) -> None:
        super().__init__("x", "condition", "axis")
        for x, axis in [((1,), 0), ((67,), 0), ((9, 7), 0), ((9, 7), -1), ((2, 13, 5), 1), ((8400, 4), 0)]:
            self.add_config(x, (x[axis],), axis)


def draw_flat(d: Draw) -> Columns:
    return {"x": d.shape((1, 1, 2, 2, 3, 4))} | d.attrs("order", "return_first")


def draw_compress(d: Draw) -> Columns:
    row = draw_rows(d)
    return row | {"condition": (row["x"][row["axis"]],)}
