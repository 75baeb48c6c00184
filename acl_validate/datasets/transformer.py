"""Shapes, masks and head groupings for attention, and tables for rotary embedding."""

from collections.abc import Iterator

from acl_validate.datasets.algebra import Dataset, make, table
from acl_validate.datasets.draw import FEW, Columns, Draw
from acl_validate.datasets.layers.language_models import HEAD_SIZES
from acl_validate.datasets.tables import TableDataset


def _heads(*rows: tuple[int, int, int, int, int, int, int]) -> Dataset:
    """From (N, H, G, L, S, E, F)."""
    return table("q k v", *(((n, h, q, e), (n, g, s, e), (n, g, s, f)) for n, h, g, q, s, e, f in rows))


class SmallAttentionDataset(Dataset):
    """Self and cross attention, grouped heads, one step of decoding, and more keys than a block holds."""

    def __init__(self) -> None:
        shapes = _heads(
            (2, 3, 3, 5, 5, 8, 8),
            (1, 2, 2, 4, 9, 5, 7),
            (2, 6, 2, 7, 7, 16, 16),
            (2, 4, 1, 1, 37, 64, 64),
            (1, 1, 1, 67, 131, 8, 8),
            (1, 2, 2, 3, 1031, 4, 4),
        )
        super().__init__(shapes * make("causal", ["none", "top_left", "bottom_right"]))


class LargeAttentionDataset(Dataset):
    """A transformer of width 256 on 128 tokens, a longer prompt, and decoding against a cache."""

    def __init__(self) -> None:
        shapes = _heads((2, 4, 4, 128, 128, 64, 64), (1, 2, 1, 577, 577, 64, 64), (1, 8, 2, 1, 2049, 128, 128))
        super().__init__(shapes * make("causal", ["none", "bottom_right"]))


class SmallRotaryDataset(Dataset):
    """Whole and partial rotations, with tables that are shared, per batch, and indexed."""

    def __init__(self) -> None:
        rows = [((2, 3, 5, 8), (5, 4), None), ((2, 2, 7, 38), (2, 7, 9), None), ((2, 4, 3, 64), (50, 32), (2, 3))]
        shapes = table("x cos sin positions", *((x, angles, angles, positions) for x, angles, positions in rows))
        super().__init__(shapes * make("interleaved", [False, True]))


class LargeRotaryDataset(TableDataset):
    """The queries of a small transformer."""

    def __init__(self) -> None:
        super().__init__("x", "cos", "sin", "positions")
        rows = [((2, 4, 128, 64), (128, 32), (128, 32), None), ((1, 8, 257, 128), (4096, 64), (4096, 64), (1, 257))]
        for x, cos, sin, positions in rows:
            self.add_config(x, cos, sin, positions)


def draw_attention(d: Draw) -> Columns:
    queries, keys, features = d.sizes(3, share=1.5)
    features = d.any((8, 16, 32, 64)) if d.pick("usual head", (False, False, True)) else d.capped(features, 261, 577)
    if d.pick("self attention", (False, False, True)):
        queries = keys = min(max(queries, keys), 131)
    few = FEW[:3] if max(queries, keys) * (min(queries, keys) + features) < 3000 else FEW[:1]
    batch, groups = d.few("batch", few), d.few("heads", few)
    return _attention(d, batch, groups, queries, keys, features)


def attention_paths(d: Draw) -> Iterator[Columns]:
    """Each usual size of head, in a prompt and in decoding; and one query or a few against a long cache."""
    for features in HEAD_SIZES:
        yield _attention(d, 1, 1, d.any((17, 32, 33)), d.any((33, 64, 77)), features, features) | {"data": "random"}
        yield _attention(d, 1, 2, 1, d.any((37, 131)), features, features) | {"data": "random"}
        # A size's own scale shows only at the default.
        yield _attention(d, 1, 1, 8, 8, features, features) | {"data": "random", "scale": None}
    for keys, features, data in (
        (1031, 64, "far_end"),
        (1500, 128, "random"),
        (4099, 32, "far_end"),
        (8195, 16, "far_end"),
        (131_075, 2, "far_end"),
    ):
        for queries in (1, d.between(2, 8)):
            row = _attention(d, 1, 1, queries, keys, features, features) | {
                "data": data,
                "mask": None,
                "mask_dtype": None,
            }
            # Counted from the top left, these queries would see only the first keys.
            yield row | {"causal": d.attr("causal", ("none", "bottom_right")) if d.allows("causal", "none") else None}
    for tokens in (197, 259):
        yield _attention(d, 1, 1, tokens, tokens, 64, 64) | {"data": "random"}
    yield _decoding_with_many_heads(d)
    for features in HEAD_SIZES:
        yield _with_every_option(d, features, "top_left", "same")
        yield _with_every_option(d, features, "bottom_right", "bool")
    yield from _long_sums(d)
    if d.declared("softcap") is None:  # a cap must not uncover the padding of the last tile
        yield {"q": (1, 1, 67, 32), "k": (1, 1, 77, 32), "v": (1, 1, 77, 32), "softcap": 2.0}


def _long_sums(d: Draw) -> Iterator[Columns]:
    """Values of one sign over a long context, where a sum that is kept in 16 bits stops growing. Random ones cancel.

    A float32 kernel that did so would fail on any data.
    """
    if d.dtype.storage.itemsize > 2:
        return
    heads = 4 if True in d.kernel.only.get("broadcast", (True,)) else 1
    sizes = [(1, 8195, 64, "constant"), (4, 16_411, 16, "positive"), (1, 32_771, 32, "constant")]
    sizes.append((1, 131_075, 2, "constant"))
    if not (d.allows("causal", "none") or d.allows("causal", "bottom_right")):
        heads, sizes = 1, [(2051, 2051, 8, "constant")]  # only the last queries see many keys
    for queries, keys, features, data in sizes:
        cache = (1, 1, keys, features)
        yield {"q": (1, heads, queries, features), "k": cache, "v": cache, "data": data}


def _with_every_option(d: Draw, features: int, causal: str, mask_dtype: str) -> Columns:
    """Of the options that the kernel takes, none is at its default."""
    row = _attention(d, 1, 1, 3, 7, features, features) | {"data": "random"}
    row |= {"scale": d.attr("scale", [0.3]), "softcap": d.attr("softcap", [2.0])}
    if d.allows("causal", causal):
        row["causal"] = causal
    if "mask" in d.kernel.takes and d.allows("mask_dtype", mask_dtype):
        row |= {"mask": (3, 7), "mask_dtype": mask_dtype}
    return row


def _decoding_with_many_heads(d: Draw) -> Columns:
    """Enough rows and outputs for the gain and direction checks to see a decoding path."""
    heads = 40
    groups, features = (1, 32) if True in d.kernel.only.get("broadcast", (True,)) else (heads, 8)
    cache = (1, groups, 1031 if groups == 1 else 259, features)
    return {"q": (1, heads, 1, features), "k": cache, "v": cache, "data": "random"}


def _attention(
    d: Draw, batch: int, groups: int, queries: int, keys: int, features: int, width: int | None = None
) -> Columns:
    heads = groups * (d.any((2, 2, 3)) if d.broadcasts() and d.pick("grouped", (True, True, False)) else 1)
    if width is None:
        width = features if d.pick("v like k", (True, True, False)) else d.any((1, 3, 8, 17, 33))
    row = {
        "q": (batch, heads, queries, features),
        "k": (batch, groups, keys, features),
        "v": (batch, groups, keys, width),
        "scale": d.attr("scale", (0.0, 0.0, 0.0, 1.0, 0.125, 0.3)),
        "softcap": d.attr("softcap", (0.0, 0.0, 0.0, 2.0, 30.0)),
        "causal": d.attr("causal", ("none", "none", "top_left", "bottom_right")),
    }
    if d.has("mask"):
        leads = [
            (batch, heads, queries),
            (queries,),
            (batch, 1, queries),
            (1, heads, queries),
            (batch, 1, 1),
            (heads, queries),
        ]
        row |= {"mask": (*d.pick("mask", leads), keys), **d.attrs("mask_dtype")}
    return row


def draw_rotary(d: Draw) -> Columns:
    batch, heads, length, half = d.sizes(4, share=0.4)
    extra = d.pick("not rotated", (0, 0, 0, 1, 2, 2 * half))
    row = {"x": (batch, heads, length, 2 * half + extra), **d.attrs("interleaved")}
    if d.has("positions"):
        angles: tuple[int, ...] = (length + d.few("positions", (1, 9, 300 if half < 40 else 20)), half)
        row["positions"] = (batch, length)
    else:
        angles = d.pick("tables", ((length, half), (batch, length, half)))
    return row | {"cos": angles, "sin": angles}


def invalid_attention(row: Columns) -> list[Columns]:
    """Features, key counts and head counts that disagree."""
    q, k, v = row["q"], row["k"], row["v"]
    return [
        {"k": (*k[:3], k[3] + 1)},
        {"v": (*v[:2], v[2] + 1, v[3])},
        {"q": (q[0], 3, *q[2:]), "k": (k[0], 2, *k[2:]), "v": (v[0], 2, *v[2:]), "mask": None, "mask_dtype": "same"},
    ]


def invalid_rotary(row: Columns) -> list[Columns]:
    """Tables wider than x, and a position past their end."""
    wide = (*row["cos"][:-1], row["x"][3])
    indexed = {"cos": (5, row["cos"][-1]), "sin": (5, row["cos"][-1]), "positions": row["x"][::2], "data": "past_table"}
    return [{"cos": wide, "sin": wide}, indexed]
