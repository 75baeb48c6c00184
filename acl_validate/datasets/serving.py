"""Batches, caches and options for attention as it is served, and for the merge of its parts."""

from collections.abc import Iterator
from typing import NamedTuple

from acl_validate.datasets.algebra import Dataset, make, table
from acl_validate.datasets.draw import Columns, Draw
from acl_validate.datasets.layers.caches import BLOCK_SIZES, caches
from acl_validate.datasets.layers.language_models import ENOUGH_ROWS, HEAD_SIZES, allowed, taken

_PLAIN = dict.fromkeys(("scale", "window", "softcap", "sinks", "alibi_slopes"))  # leaves those out


class Batch(NamedTuple):
    """The sizes that the three forms share. `queries` and `keys` are those of one sequence, at most or on average."""

    sequences: int
    heads: int
    groups: int
    queries: int
    keys: int
    features: int
    value_features: int
    block_size: int = 16
    spare_blocks: int = 1


def _in_cache(batch: Batch) -> Columns:
    slots = (batch.sequences, batch.groups, batch.keys)
    return {
        "q": (batch.sequences, batch.heads, batch.queries, batch.features),
        "k_cache": (*slots, batch.features),
        "v_cache": (*slots, batch.value_features),
        "seq_lens": (batch.sequences,),
    }


def _in_pages(batch: Batch, *, shared: bool = False) -> Columns:
    """A prompt may get the queries of the others too, so the table has room for all."""
    tokens = batch.sequences * batch.queries
    pages = -(-max(batch.keys, tokens - batch.sequences + 1) // batch.block_size)
    slots = (pages if shared else batch.sequences * pages + batch.spare_blocks, batch.block_size, batch.groups)
    return {
        "q": (tokens, batch.heads, batch.features),
        "k_cache": (*slots, batch.features),
        "v_cache": (*slots, batch.value_features),
        "block_table": (batch.sequences, pages),
        "seq_lens": (batch.sequences,),
        "cu_seqlens_q": (batch.sequences + 1,) if batch.queries > 1 else None,
    }


def _packed(batch: Batch) -> Columns:
    keys, starts = (batch.sequences * batch.keys, batch.groups), (batch.sequences + 1,)
    return {
        "q": (batch.sequences * batch.queries, batch.heads, batch.features),
        "k": (*keys, batch.features),
        "v": (*keys, batch.value_features),
        "cu_seqlens_q": starts,
        "cu_seqlens_k": starts if batch.keys != batch.queries else None,
    }


_SHAPES = {"cached_attention": _in_cache, "paged_attention": _in_pages, "varlen_attention": _packed}


def _rows(op: str, *batches: Batch) -> Dataset:
    rows = [_SHAPES[op](batch) for batch in batches]
    return table(" ".join(rows[0]), *(tuple(row.values()) for row in rows))


class SmallServingDataset(Dataset):
    """Decoding with grouped heads, a prompt, and a chunk of one after others; each with and without a window."""

    def __init__(self, op: str = "cached_attention") -> None:
        batches = Batch(3, 4, 2, 1, 37, 64, 64), Batch(2, 2, 2, 19, 19, 32, 32), Batch(2, 6, 2, 5, 67, 16, 16)
        super().__init__(_rows(op, *batches) * make("window", [0, 8]))


class LargeServingDataset(Dataset):
    """Decoding in Llama 3 8B and with DeepSeek's latent heads, and a chunk of a long prompt."""

    def __init__(self, op: str = "cached_attention") -> None:
        decoding = Batch(4, 32, 8, 1, 1031, 128, 128), Batch(2, 16, 1, 1, 577, 576, 512, 64)
        super().__init__(_rows(op, *decoding, Batch(2, 4, 1, 259, 2051, 64, 64)))


def draw_serving(d: Draw) -> Columns:
    kind = d.pick("kind", ("decoding", "decoding", "prompt", "chunk"))
    keys = d.size("keys", 261) if d.pick("many keys", (True, True, True, False)) else d.any((1, 2, 3, 5))
    queries = 1
    if kind == "prompt":
        queries = keys = d.capped(keys, 67, 301)
    elif kind == "chunk":
        queries = d.capped(d.few("queries", (2, 2, 3, 4, 5, 8, 17, 33)), 33, 259)
        keys += queries
    sequences, groups = (
        d.capped(d.few("sequences", (1, 2, 3, 3, 5)), 5, 301),
        d.capped(d.few("heads", (1, 2, 3)), 3, 67),
    )
    if d.pick("usual head", (True, True, False)):
        features = d.any((8, 16, 32, 64, 1) if keys * queries < 1000 else (2, 8, 32))
    else:
        features = d.capped(d.size("features", 35), 35, 577)
    value_features = features if d.pick("v like k", (True, True, False)) else d.any((1, 3, 8, 17, 32))
    return _serving(d, Batch(sequences, groups * _sharing(d), groups, queries, keys, features, value_features))


def serving_paths(d: Draw) -> Iterator[Columns]:
    yield from _usual_heads(d)
    yield from _long_contexts(d)
    sharing = ENOUGH_ROWS if _may_group(d) else 1
    many_heads = Batch(1, ENOUGH_ROWS, ENOUGH_ROWS // sharing, 1, 1031 if sharing > 1 else 131, 32, 32)
    yield _serving(d, many_heads) | _PLAIN
    yield _serving(d, Batch(1, 1, 1, 131, 1031, 32, 32)) | {"data": "far_end"}
    yield _serving(d, Batch(1, 1, 1, 577, 577, 8, 8))
    yield _serving(d, Batch(67, 2, 2, 1, 35, 32, 32))
    for sharing in (4, 7, 8, 16) if _may_group(d) else ():
        yield _serving(d, Batch(2, 2 * sharing, 2, d.any((1, 1, 3)), 35, 64, 64))
    if d.op == "paged_attention":  # the numbers of blocks, and of slots, past 2^16
        yield _serving(d, Batch(3, 1, 1, 1, 67, 2, 2, spare_blocks=70_001), block_size=1) | _PLAIN
        yield _serving(d, Batch(3, 1, 1, 1, 67, 8, 8, spare_blocks=4099), block_size=16) | _PLAIN
    if d.op == "varlen_attention":  # offsets past 2^16
        yield _packed(Batch(2051, 1, 1, 33, 33, 2, 2))


def _usual_heads(d: Draw) -> Iterator[Columns]:
    """Each size in decoding with every option, in a prompt with none, and on constant values, whose bound is the
    sharpest. And DeepSeek's sizes, whose values are shorter than their keys."""
    for features in HEAD_SIZES:
        yield _with_every_option(d, _serving(d, Batch(2, 2, 2 - _may_group(d), 1, 37, features, features)))
        yield _serving(d, Batch(2, 1, 1, 9, d.any((9, 33)), features, features)) | _PLAIN
        yield _serving(d, Batch(1, 1, 1, d.any((1, 5)), 19, features, features)) | _PLAIN | {"data": "constant"}
    for features, value_features, queries in ((192, 128, 9), (576, 512, 1)):
        yield _serving(d, Batch(1, 2, 2 - _may_group(d), queries, 35, features, value_features))


def _long_contexts(d: Draw) -> Iterator[Columns]:
    """Decoding splits the keys, and a sum that is kept in 16 bits stops growing."""
    for sequences, keys, features, data in (
        (3, 1031, 64, "far_end"),
        (2, 1500, 128, "ramp"),
        (2, 4099, 32, "far_end"),
        (1, 8195, 64, "flat"),
        (1, 32_771, 8, "flat"),
        (1, 131_075, 2, "far_end"),
    ):
        queries = d.any((1, 1, 3)) if data == "far_end" and keys > 2048 else 1
        batch = Batch(sequences, 1, 1, queries, keys, features, features)
        yield _serving(d, batch, block_size=16) | _PLAIN | {"data": data}
    for window, keys in ((128, 1031), (1024, 2051), (4096, 4999)):
        row = _serving(d, Batch(2, 1, 1, d.any((1, 1, 5)), keys, 32, 32))
        yield row | allowed(d, {"window": window}) | {"data": "far_end"}
    yield _with_every_option(d, _serving(d, Batch(2, 2, 2 - _may_group(d), 1, 2051, 32, 32))) | {"window": None}


def _with_every_option(d: Draw, row: Columns) -> Columns:
    per_head = taken(d, dict.fromkeys(("sinks", "alibi_slopes"), row["q"][1:2]))
    return row | per_head | allowed(d, {"scale": 0.3, "window": 19, "softcap": 5.0, "return_lse": True})


def _may_group(d: Draw) -> bool:
    return True in d.kernel.only.get("broadcast", (True,))


def _sharing(d: Draw) -> int:
    return d.any((2, 2, 3, 4)) if d.broadcasts() else 1


def _serving(d: Draw, batch: Batch, block_size: int | None = None) -> Columns:
    row = {
        "scale": d.attr("scale", (0.0, 0.0, 0.0, 1.0, 0.125, 0.3)),
        "causal": d.attr("causal", (True, True, True, False)),
        "window": d.attr("window", (0, 0, 0, 0, 1, 3, 8, 16, 21)),
        "softcap": d.attr("softcap", (0.0, 0.0, 0.0, 0.0, 2.0, 30.0)),
        **d.attrs("return_lse"),
    }
    for name in ("sinks", "alibi_slopes"):
        if name in d.kernel.takes and d.pick(f"has {name}", (True, False, False)):
            row[name] = (batch.heads,)
    if d.op == "varlen_attention":
        return row | _packed_for_kernel(d, batch, sees_all=not row["causal"] and not row["window"])
    if d.op == "paged_attention":
        row |= _pages_for_kernel(d, batch._replace(block_size=block_size or d.pick("block size", BLOCK_SIZES)))
    else:
        has_lengths = "seq_lens" in d.kernel.takes and d.pick("has seq_lens", (True,) * 7 + (False,))
        row |= _in_cache(batch) | ({} if has_lengths else {"seq_lens": None})
    row["unused_slots"] = d.attr("unused_slots", ("nan", "nan", "nan", "finite"))
    return row | caches(d, row["k_cache"], row["v_cache"], 2 if d.op == "paged_attention" else 1)


def _pages_for_kernel(d: Draw, batch: Batch) -> Columns:
    batch = batch if "cu_seqlens_q" in d.kernel.takes else batch._replace(queries=1)
    return _in_pages(batch, shared=batch.spare_blocks == 1 and d.pick("shared blocks", (False,) * 4 + (True,)))


def _packed_for_kernel(d: Draw, batch: Batch, *, sees_all: bool) -> Columns:
    if "cu_seqlens_k" not in d.kernel.takes:
        tokens = min(batch.keys, 577 if batch.keys > 1024 else 131)
        return _packed(batch._replace(queries=tokens, keys=tokens))
    if sees_all and batch.queries > 1 and d.pick("more queries than keys", (True, False)):
        batch = batch._replace(queries=batch.keys, keys=batch.queries)
    return _packed(batch)


def invalid_serving(row: Columns) -> list[Columns]:
    """Keys of another head size, and values for another count of tokens or heads."""
    k, v = ("k", "v") if "k" in row else ("k_cache", "v_cache")
    return [{k: (*row[k][:-1], row[k][-1] + 1)}, {v: (*row[v][:-2], row[v][-2] + 2, row[v][-1])}]


class SmallMergeDataset(Dataset):
    """A shared prefix and the rest, and the splits of a step of decoding."""

    def __init__(self) -> None:
        shapes = [(2, 5, 3, 8), (2, 7, 8, 64), (9, 1, 4, 128), (1, 2, 2, 5)]
        parts = table("partials lse", *((shape, shape[:-1]) for shape in shapes))
        super().__init__(parts * make("return_lse", [False, True]))


class LargeMergeDataset(Dataset):
    """A prompt after a shared prefix, and decoding in 64 splits."""

    def __init__(self) -> None:
        super().__init__(table("partials lse", *((s, s[:-1]) for s in ((2, 77, 32, 128), (64, 4, 32, 128)))))


def draw_merge(d: Draw) -> Columns:
    parts = 2 if d.pick("two parts", (True, False)) else d.capped(d.few("parts", (1, 3, 4, 8, 17, 35, 67)), 67, 577)
    return _merge(d, parts, *d.sizes(3, share=1 / parts))


def merge_paths(d: Draw) -> Iterator[Columns]:
    for features in HEAD_SIZES:
        yield _merge(d, d.any((2, 2, 5, 33)), 3, 2, features)


def _merge(d: Draw, *partials: int) -> Columns:
    return {"partials": partials, "lse": partials[:-1], **d.attrs("return_lse")}


def invalid_merge(row: Columns) -> list[Columns]:
    """An lse for other parts."""
    return [{"lse": (row["lse"][0] + 2, *row["lse"][1:])}]
