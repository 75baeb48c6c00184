"""Shapes for the logical operators."""

from acl_validate.datasets.algebra import Dataset, make


class SmallLogicalDataset(Dataset):
    """Three of these are the shapes of Paddle-Lite's logical tests."""

    def __init__(self) -> None:
        self._become(
            make("x", [(), (1,), (67,), (1, 1, 2, 3), (1, 3, 11, 12), (1, 16, 32, 32), (2, 3, 2, 3, 5), (70001,)])
        )


class LargeLogicalDataset(Dataset):
    """Masks of images and of attention."""

    def __init__(self) -> None:
        self._become(make("x", [(4, 1, 513, 513), (2, 12, 129, 129), (1_000_003,)]))
