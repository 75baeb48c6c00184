"""Shapes for the bitwise operators."""

from acl_validate.datasets.algebra import Dataset, table


class SmallBitwiseDataset(Dataset):
    """Pairs of equal shapes, with rows on both sides of a 16-byte vector."""

    def __init__(self) -> None:
        shapes = [(15,), (16,), (17,), (7, 7), (5, 33), (2, 13, 27), (3, 64, 65)]
        self._become(table("x y", *zip(shapes, shapes)))
