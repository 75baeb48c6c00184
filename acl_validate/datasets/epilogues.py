"""Shapes of a tensor and its bias."""

from acl_validate.datasets.algebra import Dataset, make, table
from acl_validate.datasets.draw import Columns, Draw


def _with_biases(*shapes: tuple[int, ...]) -> Dataset:
    return table("x bias", *((x, x[-1:]) for x in shapes)) * make("approximate", ["none", "tanh"])


class SmallBiasGeluDataset(Dataset):
    """Rows of 1 to 4,099 elements, and a square, along either axis of which the bias fits."""

    def __init__(self) -> None:
        super().__init__(_with_biases((1,), (67,), (9, 9), (2, 13, 27), (1, 12, 1536), (2, 4099)))


class LargeBiasGeluDataset(Dataset):
    """The feed-forward layers of BERT and ViT."""

    def __init__(self) -> None:
        super().__init__(_with_biases((2, 128, 3072), (1, 197, 4096)))


def draw_bias_gelu(d: Draw) -> Columns:
    x = d.shape((1, 2, 3, 3, 4))
    return {"x": x, "bias": x[-1:]} | d.attrs("approximate")
