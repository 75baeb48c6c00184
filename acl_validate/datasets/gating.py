"""Shapes for gated activations, with `up` apart or in one tensor with the gate."""

from collections.abc import Iterator

from acl_validate.core.shapes import Shape
from acl_validate.datasets.algebra import Dataset, make, table
from acl_validate.datasets.draw import Columns, Draw
from acl_validate.datasets.layers.language_models import INNER_WIDTHS, swiglu_options


def _apart_and_together(*shapes: Shape) -> Dataset:
    apart = table("gate up split", *((shape, shape, "gate_first") for shape in shapes))
    together = table("gate up", *((_doubled(shape), None) for shape in shapes))
    return apart + together * make("split", ["gate_first", "up_first", "interleaved"])


def _doubled(shape: Shape) -> Shape:
    return (*shape[:-1], 2 * shape[-1])


class SmallGatingDataset(Dataset):
    """One token and several, with each way of passing the two tensors."""

    def __init__(self) -> None:
        super().__init__(_apart_and_together((1, 8), (5, 67), (2, 3, 256)))


class LargeGatingDataset(Dataset):
    """A short prompt in the feed-forward layer of Llama."""

    def __init__(self) -> None:
        super().__init__(_apart_and_together((33, 11_008)))


def draw_gating(d: Draw) -> Columns:
    return _gating(d, d.shape((1, 2, 2, 2, 3, 3)))


def gating_paths(d: Draw) -> Iterator[Columns]:
    """Real widths, for one token and for a few."""
    for width in INNER_WIDTHS:
        for tokens in (1, 3):
            yield _gating(d, (tokens, width))


def _gating(d: Draw, shape: Shape) -> Columns:
    row = {"gate": shape, "up": shape} if d.has("up") else {"gate": _doubled(shape), **d.attrs("split")}
    return row | (swiglu_options(d) if d.op == "swiglu" else d.attrs("approximate"))


def invalid_gating(row: Columns) -> list[Columns]:
    """One tensor that cannot be halved, and two of unequal widths."""
    *tokens, width = row["gate"]
    unequal = {"gate": (*tokens, width + 1), "up": (*tokens, width + 3), "split": None}
    return [{"gate": (*tokens, 2 * width + 1), "up": None}, unequal]
