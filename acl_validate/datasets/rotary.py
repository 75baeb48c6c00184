"""Heads, bases and scalings for rotary embedding from positions."""

from collections.abc import Iterator

from acl_validate.core.shapes import Shape
from acl_validate.datasets.algebra import Dataset, make, table
from acl_validate.datasets.draw import Columns, Draw
from acl_validate.datasets.layers.language_models import HEAD_SIZES


def _with_positions(*shapes: Shape) -> Dataset:
    return table("x positions", *((shape, (shape[0], shape[2])) for shape in shapes))


class SmallRopeDataset(Dataset):
    """Both pairings; and the scalings of Llama 3.1, of Qwen's long contexts and of gpt-oss."""

    def __init__(self) -> None:
        pairings = _with_positions((2, 3, 5, 8), (3, 4, 1, 64), (1, 2, 37, 128)) * make("interleaved", [False, True])
        models = table(
            "base scaling factor original_context truncate",
            (500_000.0, "llama3", 8.0, 8192, True),
            (1_000_000.0, "yarn", 4.0, 32_768, True),
            (150_000.0, "yarn", 32.0, 4096, False),
        )
        super().__init__(pairings + _with_positions((2, 2, 9, 64), (4, 1, 3, 128)) * models)


class LargeRopeDataset(Dataset):
    """A prompt, and a step of decoding for many sequences."""

    def __init__(self) -> None:
        super().__init__(_with_positions((1, 8, 577, 128), (64, 32, 1, 128)))


def draw_rope(d: Draw) -> Columns:
    batch, heads, length = d.sizes(3, share=0.04)
    pairs = d.size("pairs", 67) if d.pick("any head", (False, True)) else d.any((1, 1, 4, 16, 32))
    return _rope(d, (batch, heads, length, 2 * pairs))


def rope_paths(d: Draw) -> Iterator[Columns]:
    """Each usual size of head, in a prompt and in decoding, and at far positions."""
    for features in HEAD_SIZES:
        yield _rope(d, (1, 2, d.any((17, 33)), features))
        yield _rope(d, (d.any((1, 5)), 8, 1, features))
        yield _rope(d, (2, 1, 3, features)) | {"data": "far_positions"}


def _rope(d: Draw, x: Shape) -> Columns:
    features = x[3]
    partial = [max(features // share // 2 * 2, 2) for share in (2, 4)]
    row = {
        "x": x,
        "positions": (x[0], x[2]),
        "base": d.attr("base", (10_000.0, 10_000.0, 500_000.0, 1_000_000.0, 100.0)),
        "rotary_dim": d.attr("rotary_dim", (0, 0, 0, features, *partial)),
        **d.attrs("interleaved"),
        "scaling": d.attr("scaling", ("none", "none", "linear", "llama3", "yarn")),
    }
    if row["scaling"] != "none":
        row["factor"] = d.attr("factor", (8.0, 4.0, 32.0, 2.5))
    if row["scaling"] in ("llama3", "yarn"):
        row["original_context"] = d.attr("original_context", (8192, 4096, 32_768, 512))
    if row["scaling"] == "llama3":
        row["low_freq_factor"] = d.attr("low_freq_factor", (1.0, 1.0, 2.0))
        row["high_freq_factor"] = d.attr("high_freq_factor", (4.0, 4.0, 16.0))
    if row["scaling"] == "yarn":
        row["beta_fast"] = d.attr("beta_fast", (32.0, 32.0, 8.0))
        row["beta_slow"] = d.attr("beta_slow", (1.0, 1.0, 2.0))
        row["attention_factor"] = d.attr("attention_factor", (0.0, 0.0, 1.0, 1.25))
        row |= d.attrs("truncate")
    return row


def invalid_rope(row: Columns) -> list[Columns]:
    """More features to rotate than there are, and positions for other tokens."""
    batch, _, length, features = row["x"]
    return [{"rotary_dim": features + 2}, {"positions": (batch, length + 2)}]
