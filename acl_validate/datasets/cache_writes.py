"""New tokens, and the caches that they are written to."""

from collections.abc import Iterator

from acl_validate.datasets.algebra import Dataset, make, table
from acl_validate.datasets.draw import Columns, Draw
from acl_validate.datasets.layers.caches import BLOCK_SIZES, caches
from acl_validate.datasets.layers.language_models import HEAD_SIZES


def _appended(*rows: tuple[int, int, int, int, int]) -> Dataset:
    """From (N, G, L, S, E)."""
    shapes = (((n, g, new, e), (n, g, slots, e), (n,)) for n, g, new, slots, e in rows)
    return table("k v k_cache v_cache offsets", *((new, new, cache, cache, offsets) for new, cache, offsets in shapes))


def _scattered(*rows: tuple[int, int, int, int, int]) -> Dataset:
    """From (T, G, blocks, block size, E)."""
    shapes = (((tokens, g, e), (blocks, size, g, e)) for tokens, g, blocks, size, e in rows)
    return table("k v k_cache v_cache slot_mapping", *((new, new, cache, cache, new[:1]) for new, cache in shapes))


class SmallCacheWriteDataset(Dataset):
    """A step of decoding, a chunk, and a prompt that fills the cache."""

    def __init__(self) -> None:
        rows = _appended((3, 2, 1, 37, 64), (2, 3, 5, 16, 8), (1, 2, 9, 9, 32))
        super().__init__(rows * make("circular", [False, True]))


class LargeCacheWriteDataset(Dataset):
    """Decoding and a prompt in Llama 3 8B."""

    def __init__(self) -> None:
        super().__init__(_appended((4, 8, 1, 259, 128), (1, 8, 197, 577, 128)))


class SmallPagedWriteDataset(Dataset):
    """One token, a few, and more than a block holds."""

    def __init__(self) -> None:
        super().__init__(_scattered((1, 2, 3, 16, 64), (7, 3, 5, 4, 8), (37, 2, 6, 16, 32)))


class LargePagedWriteDataset(Dataset):
    """A prompt in Llama 3 8B."""

    def __init__(self) -> None:
        super().__init__(_scattered((197, 8, 67, 16, 128)))


def draw_write(d: Draw) -> Columns:
    tokens, spare, features = d.sizes(3, share=0.5)
    tokens = d.pick("tokens", (1, tokens, tokens))
    slots = tokens + d.pick("spare slots", (spare, spare, spare, 0))
    value_features = d.pick("v like k", (features, features, d.any((1, 3, 8))))
    return _write(d, d.few("heads", (1, 2, 3)), tokens, slots, features, value_features)


def write_paths(d: Draw) -> Iterator[Columns]:
    """Each usual size of head; a real count of heads; a long prompt; and slots past 2^17."""
    for features in HEAD_SIZES:
        yield _write(d, 2, d.any((1, 5)), 19, features, features)
    yield _write(d, 8, 3, 19, 128, 128)
    yield _write(d, 1, 65_539, 65_723, 1, 1) | {"data": "far_end"}
    yield _write(d, 1, 5, 131_075, 1, 1) | {"data": "far_end"}


def _write(d: Draw, groups: int, tokens: int, slots: int, *head_sizes: int) -> Columns:
    if d.op == "kv_cache_write":
        sequences = d.few("sequences", (1, 2, 3))
        k, v = ((sequences, groups, tokens, features) for features in head_sizes)
        k_cache, v_cache = ((sequences, groups, slots, features) for features in head_sizes)
        return {"k": k, "v": v, "offsets": (sequences,), **d.attrs("circular"), **caches(d, k_cache, v_cache, 1)}
    block_size = d.pick("block size", [size for size in BLOCK_SIZES if size <= max(slots, 16)])
    keys, values = ((tokens, groups, features) for features in head_sizes)
    k_cache, v_cache = ((-(-slots // block_size), block_size, groups, features) for features in head_sizes)
    return {"k": keys, "v": values, "slot_mapping": (tokens,), **caches(d, k_cache, v_cache, 2)}


def invalid_write(row: Columns) -> list[Columns]:
    """Keys of another size than the cache's."""
    return [{"k": (*row["k"][:-1], row["k"][-1] + 2)}]
