"""Lengths and axes for Fourier transforms."""

from acl_validate.datasets.algebra import Dataset, make, table
from acl_validate.datasets.draw import Columns, Draw
from acl_validate.datasets.tables import TableDataset

# A library picks its algorithm by the length's factors.
_LENGTHS = {
    "short": (1, 2, 3, 4, 5, 6, 7, 8),
    "power of two": (16, 32, 64, 128, 256, 512, 1024),
    "smooth": (9, 12, 15, 25, 27, 35, 49, 60, 96, 100, 210, 400),
    "prime": (11, 13, 17, 31, 67, 127, 257),
    "large factor": (22, 26, 51, 121, 134),
}


class SmallFFTDataset(Dataset):
    """Powers of two, mixed radices and primes, along one and two axes."""

    def __init__(self) -> None:
        rows = [((8, 2), -2), ((3, 64, 2), -2), ((2, 105, 2), -2), ((2, 37, 1), -2), ((1, 4096, 2), -2)]
        super().__init__(
            table("x axes", *rows, ((2, 12, 5, 2), 1), ((2, 8, 15, 2), (1, 2))) * make("inverse", [False, True])
        )


class LargeFFTDataset(TableDataset):
    """Frames of audio, a long signal and an image."""

    def __init__(self) -> None:
        super().__init__("x", "axes", "onesided")
        rows = [((100, 400, 1), -2, True), ((64, 1024, 2), -2, False), ((1, 65536, 2), -2, False)]
        for x, axes, onesided in rows:
            self.add_config(x, axes, onesided)
        self.add_config((3, 128, 160, 2), (1, 2), False)


def draw_fft(d: Draw) -> Columns:
    rank = d.rank((3, 3, 2, 4, 4, 5))
    if (declared := d.declared("axes")) is not None:
        axes = d.pick("axes", [option for option in declared if all(-rank <= axis < rank - 1 for axis in option)])
    else:
        first, other = d.between(0, max(rank - 2, 0)), d.between(-rank, -2)
        axes = d.pick("axes", ((-2,), (-2,), (first,), (other,), (-3, -2), (first, other)))
    shape = [d.few("batch", (1, 2, 3, 5, 9) if rank < 5 else (1, 2, 3)) for _ in range(rank - 1)]
    for position, axis in enumerate(axis for axis in axes if -rank <= axis < rank - 1):
        lengths = _LENGTHS[d.pick(f"length {position}", list(_LENGTHS))]
        shape[axis % rank] = d.any(
            [length for length in lengths if length <= (1024, 35, 16)[min(len(axes), 3) - 1]] or [3]
        )
    row = d.attrs("inverse")
    row["onesided"] = not row["inverse"] and d.attr("onesided", (False, False, True))
    return row | {"x": (*shape, 1 if row["onesided"] else d.pick("parts", (2, 2, 1))), "axes": axes}


def fft_paths(d: Draw) -> list[Columns]:
    """Long signals: frames and a second of audio, a prime, and a power of two past 2^16."""
    rank = next((rank for rank in (3, 2, 4, 5) if d.takes_rank(rank, 0)), 3)
    return [{"x": (*(1,) * (rank - 2), length, 2), **d.attrs("inverse")} for length in (1031, 2048, 16_000, 2**17)]


def _framed(*rows: tuple[int, int, int, int]) -> Dataset:
    """From (signals, samples, frame length, step), with a window and without."""
    columns = "x frame_length frame_step window"
    return table(columns, *(((n, size, 1), k, step, window) for n, size, k, step in rows for window in ((k,), None)))


class SmallSTFTDataset(Dataset):
    """Frames that overlap, that tile and that leave gaps; a vocoder's 20 points, and Whisper's 400."""

    def __init__(self) -> None:
        super().__init__(_framed((1, 8, 8, 1), (2, 37, 16, 4), (1, 50, 7, 9), (1, 620, 20, 5), (1, 1700, 400, 160)))


class LargeSTFTDataset(Dataset):
    """Seconds of speech and music."""

    def __init__(self) -> None:
        super().__init__(_framed((1, 48_000, 400, 160), (2, 22_050, 1024, 256), (1, 44_100, 4096, 1024)))


def draw_stft(d: Draw) -> Columns:
    length = d.attr("frame_length", [d.any(_LENGTHS[d.pick("length", list(_LENGTHS))])])
    steps = (1, max(length // 4, 1), max(length // 2, 1), length, length + 3, d.between(1, length))
    step = d.attr("frame_step", steps)
    frames = d.size("frames", max(4000 // length, 2)) if d.pick("many frames", (True, False)) else d.few("frames")
    samples = (frames - 1) * step + length + d.any((0, step - 1, d.between(0, step - 1)))
    onesided = d.attr("onesided")
    x = (d.few("signals", (1, 1, 2, 3)), samples, 1 if onesided else d.pick("parts", (1, 2)))
    row = {"x": x, "window": (length,) if d.has("window") else None}
    return row | {"frame_length": length, "frame_step": step, "onesided": onesided}


def stft_paths(d: Draw) -> list[Columns]:
    """A signal of more than 2^16 samples, and long frames."""
    framings = ((66_066, 64, 61), (4608, 2048, 512), (2031, 1031, 500), (11_025, 8820, 2205))
    has_window = "window" in d.kernel.takes
    return [
        {"x": (1, size, 1), "window": (length,) if has_window else None, "frame_length": length, "frame_step": step}
        for size, length, step in framings
    ]
