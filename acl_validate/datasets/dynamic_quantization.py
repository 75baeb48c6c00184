"""Shapes for quantising a tensor to its own range."""

from acl_validate.datasets.algebra import Dataset, make
from acl_validate.datasets.geometry.one_tensor import SmallUnaryDataset


class SmallDynamicQuantizationDataset(Dataset):
    """The shapes of any function of one tensor; then ties, zeros, and a range that the first or last element sets."""

    def __init__(self) -> None:
        patterns = make("data", ["halves", "zeros", "peak_first", "far_end"])
        super().__init__(SmallUnaryDataset() + make("x", [(35,), (3, 1031)]) * patterns)
