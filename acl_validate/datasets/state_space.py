"""Sequences, taps and states for the kernels of a Mamba layer."""

from collections.abc import Iterator

from acl_validate.datasets.algebra import Dataset, make, table
from acl_validate.datasets.draw import Columns, Draw
from acl_validate.datasets.layers.language_models import ENOUGH_ROWS, some_of, taken


class SmallCausalConvDataset(Dataset):
    """A prompt, one that is shorter than the taps, and a step of decoding."""

    def __init__(self) -> None:
        rows = ((2, 5, 37), (5, 4), None), ((1, 67, 2), (67, 4), (1, 67, 3)), ((3, 64, 1), (64, 3), (3, 64, 2))
        super().__init__(table("x weights state", *rows) * make("activation", ["none", "silu"]))


class LargeCausalConvDataset(Dataset):
    """A prompt in Mamba 130M."""

    def __init__(self) -> None:
        super().__init__(table("x weights bias activation", ((1, 1536, 197), (1536, 4), (1536,), "silu")))


def _scans(*rows: tuple[int, int, int, int]) -> Dataset:
    """From (N, C, L, S)."""
    shapes = (((n, c, length), (c, s), (n, 1, s, length)) for n, c, length, s in rows)
    return table("x delta a b c", *((x, x, a, b, b) for x, a, b in shapes))


class SmallScanDataset(Dataset):
    """A prompt, a step of decoding, and enough channels for the gain check."""

    def __init__(self) -> None:
        rows = _scans((2, 3, 67, 16), (3, 19, 1, 8), (1, ENOUGH_ROWS, 19, 4))
        super().__init__(rows * make("delta_softplus", [False, True]))


class LargeScanDataset(Dataset):
    """A prompt in Mamba 130M."""

    def __init__(self) -> None:
        super().__init__(_scans((1, 1536, 77, 16)))


def draw_conv(d: Draw) -> Columns:
    batch, channels, length = d.sizes(3)
    return _conv(d, batch, channels, d.pick("length", (length, length, length, 1)))


def conv_paths(d: Draw) -> Iterator[Columns]:
    """Real widths in decoding, and prompts of several chunks."""
    for channels in (1536, 5120, 8192):
        yield _conv(d, 2, channels, 1)
    for length in (1024, 1031, 2048, 4099):
        yield _conv(d, 2, 4, length)


def _conv(d: Draw, batch: int, channels: int, length: int) -> Columns:
    taps = d.pick("taps", (4, 4, 4, 3, 2, 1, 7))
    row = {"x": (batch, channels, length), "weights": (channels, taps), **d.attrs("activation")}
    row |= some_of(d, {"bias": (channels,)})
    return row | some_of(d, {"state": (batch, channels, taps - 1)}) | d.attrs("return_state") if taps > 1 else row


def draw_scan(d: Draw) -> Columns:
    batch, channels, length = d.sizes(3, share=0.15)
    states = d.capped(d.few("states", (1, 2, 3, 4, 8, 16, 16)), 16, 259)
    return _scan(d, batch, channels, d.pick("length", (length, length, length, 1)), states)


def scan_paths(d: Draw) -> Iterator[Columns]:
    """The usual counts of states, a real width in decoding, and prompts of several chunks with every input."""
    for states in (16, 64, 128, 256):
        yield _scan(d, 1, 4, d.any((1, 35)), states)
    yield _scan(d, 1, 5120, 1, 16)
    for length, states in ((1031, 16), (2048, 4), (4099, 4)):
        row = _scan(d, 1, 4, length, states)
        yield row | taken(d, _optional(1, row["x"][1], length, states))


def _optional(batch: int, channels: int, length: int, states: int) -> Columns:
    sizes = {"d": (channels,), "delta_bias": (channels,)}
    return sizes | {"z": (batch, channels, length), "state": (batch, channels, states)}


def _scan(d: Draw, batch: int, channels: int, length: int, states: int) -> Columns:
    groups = 1
    if d.broadcasts() and channels < 1000:
        groups = d.any((2, 2, 3))
        channels = -(-channels // groups) * groups
    x, b = (batch, channels, length), (batch, groups, states, length)
    row = {"x": x, "delta": x, "a": (channels, states), "b": b, "c": b, **d.attrs("delta_softplus", "return_state")}
    return row | some_of(d, _optional(batch, channels, length, states))


def invalid_conv(row: Columns) -> list[Columns]:
    """Weights for other channels."""
    return [{"weights": (row["x"][1] + 2, row["weights"][1])}]


def invalid_scan(row: Columns) -> list[Columns]:
    """Another count of states in a than in b."""
    return [{"a": (row["a"][0], row["b"][2] + 2)}]
