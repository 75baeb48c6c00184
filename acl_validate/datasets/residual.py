"""Rows for a residual addition with a normalisation."""

from collections.abc import Iterator

from acl_validate.core.shapes import Shape
from acl_validate.datasets.algebra import Dataset, table
from acl_validate.datasets.draw import Columns, Draw
from acl_validate.datasets.layers.language_models import ENOUGH_ROWS, HIDDEN_WIDTHS, some_of, taken


def _scaled(*shapes: Shape) -> Dataset:
    return table("x residual scale", *((shape, shape, shape[-1:]) for shape in shapes))


class SmallResidualDataset(Dataset):
    """One token, a few, and enough of them for the gain check."""

    def __init__(self) -> None:
        super().__init__(_scaled((1, 8), (3, 67), (2, 5, 384), (ENOUGH_ROWS, 64)))


class LargeResidualDataset(Dataset):
    """A prompt in an encoder and in a decoder."""

    def __init__(self) -> None:
        super().__init__(_scaled((2, 197, 768), (77, 4096)))


def draw_residual(d: Draw) -> Columns:
    return _residual(d, d.shape((1, 2, 2, 2, 3, 3)))


def residual_paths(d: Draw) -> Iterator[Columns]:
    """Each width that kernels are compiled for, hard data on long rows, many long rows, and very many short ones."""
    for width in HIDDEN_WIDTHS:
        yield _residual(d, (d.any((1, 2, 3)), width))
    for data in ("ramp", "far", "faint", "loud"):
        yield _residual(d, (2, d.any(HIDDEN_WIDTHS[-4:]))) | {"data": data}
    yield _residual(d, (ENOUGH_ROWS, 4096))
    yield _residual(d, (65_539, 3))


def _residual(d: Draw, x: Shape) -> Columns:
    row = {"x": x, "residual": x, "epsilon": d.attr("epsilon", (1e-5, 1e-5, 1e-6, 1e-12, 1e-2))}
    row |= some_of(d, {"bias": x[-1:], "x_bias": x[-1:]}) | d.attrs("return_sum")
    if d.pick("scaled", (True, True, True, False)):
        row |= taken(d, {"scale": x[-1:]})
    if "scale" in row:
        row["scale_offset"] = d.attr("scale_offset", (0.0, 0.0, 1.0))
    if d.dtype.name != "float32":
        row |= d.attrs("residual_dtype")
    return row


def invalid_residual(row: Columns) -> list[Columns]:
    """A residual and a scale of another width."""
    *tokens, width = row["x"]
    return [{"residual": (*tokens, width + 2)}, {"scale": (width + 2,)}]
