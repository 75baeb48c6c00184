"""Sizes and options of recurrent cells."""

from acl_validate.datasets.algebra import Dataset, table
from acl_validate.datasets.draw import Columns, Draw
from acl_validate.datasets.layers.activations import draw_activation

# (N, I, H)
_SMALL = ((1, 1, 3), (2, 5, 4), (3, 17, 19), (2, 1025, 5), (2, 9, 67))
_GATES = {"rnn_cell": 1, "gru_cell": 3, "lstm_cell": 4}
_LARGE = ((8, 256, 256), (1, 80, 512))


def _shapes(op: str, batch: int, inputs: int, size: int, width: int | None = None) -> Columns:
    """`width` is that of h, where a projection changes it."""
    rows, width = size * _GATES[op], width or size
    shapes: Columns = {
        "x": (batch, inputs),
        "h": (batch, width),
        "weights": (rows, inputs),
        "recurrent_weights": (rows, width),
    }
    shapes |= {"recurrent_bias": (rows,)} if op == "gru_cell" else {}
    return shapes | {"bias": (rows,)} | ({"c": (batch, size)} if op == "lstm_cell" else {})


def _cells(op: str, sizes: tuple[tuple[int, int, int], ...]) -> Dataset:
    rows = [_shapes(op, *row) for row in sizes]
    return table(" ".join(rows[0]), *(tuple(row.values()) for row in rows))


class SmallRNNDataset(Dataset):
    """Cells of 3 to 67 units."""

    def __init__(self) -> None:
        super().__init__(_cells("rnn_cell", _SMALL))


class LargeRNNDataset(Dataset):
    """Cells of the sizes that speech models use."""

    def __init__(self) -> None:
        super().__init__(_cells("rnn_cell", _LARGE))


class SmallLSTMDataset(Dataset):
    """Cells of 3 to 67 units."""

    def __init__(self) -> None:
        super().__init__(_cells("lstm_cell", _SMALL))


class LargeLSTMDataset(Dataset):
    """Cells of the sizes that speech models use."""

    def __init__(self) -> None:
        super().__init__(_cells("lstm_cell", _LARGE))


class SmallGRUDataset(Dataset):
    """Cells of 3 to 67 units."""

    def __init__(self) -> None:
        super().__init__(_cells("gru_cell", _SMALL))


class LargeGRUDataset(Dataset):
    """Cells of the sizes that speech models use."""

    def __init__(self) -> None:
        super().__init__(_cells("gru_cell", _LARGE))


def draw_cell(d: Draw) -> Columns:
    batch, inputs, size = d.sizes(3, share=0.4)
    size = d.capped(size, 131, 259)  # the recurrent weights are square
    if d.op == "rnn_cell":
        usual = d.allows("activation", "tanh") and d.pick("tanh", (True, False, False))
        row = _shapes(d.op, batch, inputs, size) | ({} if usual else draw_activation(d))
    elif d.op == "gru_cell":
        row = _shapes(d.op, batch, inputs, size) | d.attrs("gates", "reset")
        row |= {} if d.has("recurrent_bias") else {"recurrent_bias": None}
    else:
        width = d.any((1, 3, 9, 17, size)) if d.has("projection") else None
        row = _shapes(d.op, batch, inputs, size, width) | d.attrs("gates")
        row["coupled"] = d.attr("coupled", ("none", "none", "input", "forget"))
        row["cell_clip"] = d.attr("cell_clip", (0.0, 0.0, 0.75, 2.0))
        row |= {"projection": width and (width, size), "peephole": (3, size) if d.has("peephole") else None}
    return row if d.has("bias") else row | {"bias": None}


def invalid_cells(row: Columns) -> list[Columns]:
    return [{name: (row[name][0], row[name][1] + 1)} for name in ("x", "recurrent_weights")]
