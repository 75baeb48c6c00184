"""Shapes and formats for the operators on packed weights."""

import itertools
import math
from collections.abc import Callable, Iterator, Sequence

from acl_validate.core.case import Case
from acl_validate.datasets.algebra import Dataset, make, table
from acl_validate.datasets.draw import BLOCKS, FEW, LANES, Columns, Draw
from acl_validate.datasets.geometry.indices import invalid_indices
from acl_validate.signatures.formats import FORMATS

_DEEPEST = 14_336  # the last product in a layer of Llama 3 8B
_DEEP = 512  # beyond this, the roundings that random data allows could hide a wrong code
_VOCABULARY = 65_539  # just past 2^16
_MOST_WEIGHTS = 2_500_000  # in a case of precommit
_LOSSLESS = {"int8/32": "int8_32", "int8/256": "int8_256", "uint8/row": "uint8_row"}


def _formats() -> Dataset:
    return table("format scales", *((name, None if item.has_own_scales else "auto") for name, item in FORMATS.items()))


def _products(*sizes: tuple[int, int, int]) -> Dataset:
    return table("a weights", *(((m, k), (n, k)) for m, k, n in sizes))


class SmallBlockMatMulDataset(Dataset):
    """Each format, with one row as in decoding and with several."""

    def __init__(self) -> None:
        super().__init__(_products((1, 256, 5), (5, 768, 19)) * _formats() * make("data", ["random", "exact"]))


class LargeBlockMatMulDataset(Dataset):
    """Slices of the layers of Llama 3 8B, in decoding and on a short prompt."""

    def __init__(self) -> None:
        super().__init__(_products((1, 4096, 256), (33, _DEEPEST, 64)) * _formats() * make("data", ["exact"]))


class SmallBlockIndexedMatMulDataset(Dataset):
    """Each format, with two of four experts for each token."""

    def __init__(self) -> None:
        super().__init__(table("a weights indices", ((5, 512), (4, 9, 512), (5, 2))) * _formats())


class SmallBlockDequantizeDataset(Dataset):
    """Each format, with enough blocks for every code to occur."""

    def __init__(self) -> None:
        super().__init__(make("weights", [(9, 768)]) * _formats() * make("data", ["random", "exact"]))


class SmallBlockGatherDataset(Dataset):
    """Each format."""

    def __init__(self) -> None:
        super().__init__(table("weights indices", ((19, 512), (2, 5))) * _formats())


class SmallBlockQuantizeDataset(Dataset):
    """Each format."""

    def __init__(self) -> None:
        super().__init__(make("x", [(5, 768)]) * make("format", list(FORMATS)))


def _usable_formats(d: Draw) -> list[str]:
    has_scales = "scales" in d.kernel.takes or d.op == "block_quantize"
    return [name for name in d.declared("format") or FORMATS if has_scales or FORMATS[name].has_own_scales]


def _smallest_format(d: Draw) -> list[str]:
    """The one with the shortest blocks, in which a case with many rows is cheapest. Empty if there is none."""
    return sorted(_usable_formats(d), key=lambda name: FORMATS[name].block_length(32, 0))[:1]


def _packing(d: Draw, format: str | None = None) -> Columns:
    """A format, and all that goes with it."""
    format = format or d.pick("format", _usable_formats(d))
    record, row = FORMATS[format], Columns(format=format)
    if record.is_grouped:
        row["block_size"] = d.attr("block_size", (32, 32, 16, 64, 128, 128, 256, 0))
        row["scales_dtype"] = d.attr("scales_dtype", ("same", "same", "same", "float32", "float16", "bfloat16"))
    if d.op == "block_quantize":
        return row | (d.attrs("asymmetric") if record.zero_points else {})
    if record.zero_points and d.has("zero_points"):
        row |= {"zero_points": "auto", "float_zero_points": d.attr("float_zero_points", (False, False, True))}
    return row | {"scales": None if record.has_own_scales else "auto"}


def _block(packing: Columns) -> int:
    """With one scale for a row, any length in whole vectors will do."""
    return FORMATS[packing["format"]].block_length(packing.get("block_size", 0), depth=16)


def _depth(packing: Columns, length: int) -> int:
    """Whole blocks. A short length counts the blocks, so that loops over blocks get their remainders too."""
    block = _block(packing)
    if length > 2 * LANES[-1]:
        return math.ceil(length / block) * block
    return block * (length if block <= 32 else (length - 1) % 9 + 1)


def _lossless_data(d: Draw) -> str:
    """The pattern that loses nothing to the kernel's declared shortcuts."""
    if d.kernel.accumulate in ("float16", "bfloat16"):
        return "exact_half"
    return _LOSSLESS.get(d.kernel.input_precision or "", "exact")


def _data_for(d: Draw, depth: int) -> Columns:
    is_blurred = depth > _DEEP and d.pattern in ("random", "far_end")
    if is_blurred and (d.kernel.input_precision or d.any((True, False))):
        return {"data": _lossless_data(d)}
    return {}


def _product(d: Draw, packing: Columns, m: int, k: int, n: int, ranks: Sequence[int] = (2,)) -> Columns:
    rank = d.rank(ranks)
    rows = (*(d.few("batch", FEW[:2]) for _ in range(rank - 2)), m)[: rank - 1]
    row = packing | {"a": (*rows, k), "weights": (n, k), "bias": (n,) if d.has("bias") else None}
    if packing.get("block_size") and d.attr("padded", (False, False, True)):
        k += d.between(1, packing["block_size"] - 1)
        row |= {"a": (*rows, k), "weights": (n, k), "padded": True}
    return row


def draw_product(d: Draw) -> Columns:
    packing = _packing(d)
    m, k, n = d.sizes(3, share=0.25)
    k = _depth(packing, k)
    return _product(d, packing, m, k, n, ranks=(2, 2, 2, 2, 3, 1)) | _data_for(d, k)


def product_grid(d: Draw) -> Iterator[Columns]:
    """Each class of rows and of columns with one block and with more, so that each corner of a tiling is reached."""
    rows, blocks = ((1,), (2, 3), (4, 8, 16), (5, 7, 9, 17, 19)), ((1,), (2, 4, 8), (3, 5, 7, 9))
    columns = (FEW[:3], (4, 8, 16, 32), (5, 7, 9, 15, 17, 19), BLOCKS[:4])
    for m, k, n in itertools.product(rows, blocks, columns):
        packing = _packing(d)
        row = _product(d, packing, d.any(m), _depth(packing, d.any(k)), d.any(n))
        yield row | {"data": d.any(("random", _lossless_data(d)))}


def _in_turn(d: Draw, rows: Sequence[tuple[int, ...]], build: Callable[..., Columns]) -> Iterator[Columns]:
    """Each of those sizes once, with the kernel's formats in turn."""
    for sizes, format in zip(rows, itertools.cycle(_usable_formats(d))):
        row = build(_packing(d, format), *sizes)
        if math.prod(row["weights"]) <= _MOST_WEIGHTS:
            yield row


def product_paths(d: Draw) -> Iterator[Columns]:
    """Each format in the deepest sums. Then decoding, whole tiles, prompts, and a vocabulary, on data that loses
    nothing; and deep sums on data that shows a narrow type."""
    lossless = {"data": _lossless_data(d)}
    for format in _usable_formats(d):
        yield _product(d, _packing(d, format), 1, _DEEPEST, 5) | lossless

    def build(packing: Columns, m: int, k: int, n: int) -> Columns:
        return _product(d, packing, m, _depth(packing, k), n)

    sizes = [(1, 1, _VOCABULARY), (1, 1, 4099), (1, 4096, 67), (1, 1024, 256), (4, _DEEPEST, 16), (3, 11_008, 9)]
    sizes += [(16, 1024, 64), (64, 256, 128), (35, 2304, 37), (259, 2, 67), (4099, 1, 5)]
    sizes += [(1, _DEEPEST + 1, 67), (9, 8193, 17)]  # odd counts of blocks
    yield from (row | lossless for row in _in_turn(d, sizes, build))
    for data in ("random", "saturated", "positive", "int8_near"):
        yield build(_packing(d), 2, d.any((4096, _DEEPEST)), 9) | {"data": data}


def _indexed(d: Draw, packing: Columns, tokens: int, k: int, n: int, experts: int, chosen: int) -> Columns:
    k = _depth(packing, k)
    return packing | {"a": (tokens, k), "weights": (experts, n, k), "indices": (tokens, min(chosen, experts))}


def draw_indexed_product(d: Draw) -> Columns:
    experts, chosen = d.few("experts", (1, 2, 3, 4, 8)), d.pick("chosen", (1, 2, 2, 3, 4))
    tokens, k, n = d.sizes(3, share=0.1)
    row = _indexed(d, _packing(d), tokens, k, n, experts, chosen)
    return row | _data_for(d, row["a"][-1])


def indexed_paths(d: Draw) -> Iterator[Columns]:
    """The counts of experts of Mixtral, Qwen and DeepSeek, in decoding and on prompts."""
    sizes = [(1, _DEEPEST, 3, 8, 2), (1, 1, 9, 256, 8), (37, 2, 5, 128, 8), (259, 512, 16, 8, 2), (1, 1, 1031, 3, 2)]
    sizes += [(4099, 1, 3, 4, 2)]
    rows = _in_turn(d, sizes, lambda packing, *lengths: _indexed(d, packing, *lengths))
    return (row | {"data": _lossless_data(d)} for row in rows)


def _matrix(d: Draw, name: str) -> Columns:
    packing = _packing(d)
    n, k = d.sizes(2, share=0.05)
    return packing | {name: (n, _depth(packing, k))}


def draw_dequantize(d: Draw) -> Columns:
    return _matrix(d, "weights")


def draw_quantize(d: Draw) -> Columns:
    return _matrix(d, "x")


def matrix_paths(d: Draw) -> Iterator[Columns]:
    """A vocabulary of rows, and the rows of real layers."""
    name = "x" if d.op == "block_quantize" else "weights"
    for format in _smallest_format(d):
        packing = _packing(d, format)
        yield packing | {name: (min(_VOCABULARY, _MOST_WEIGHTS // _block(packing) - 1), _block(packing))}
    for (n, k), format in zip(((1031, 1), (5, _DEEPEST), (35, 2304)), itertools.cycle(_usable_formats(d))):
        packing = _packing(d, format)
        yield packing | {name: (n, _depth(packing, k))}


def draw_gather(d: Draw) -> Columns:
    indices = d.sizes(d.pick("rank of indices", (1, 1, 1, 2, 2, 0)), "indices", share=0.002)
    return _matrix(d, "weights") | {"indices": indices} | d.attrs("indices_dtype")


def gather_paths(d: Draw) -> Iterator[Columns]:
    """Vocabularies past 2^15 and 2^16, and a long prompt."""

    def build(packing: Columns, n: int, k: int, count: int) -> Columns:
        return packing | {"weights": (n, _depth(packing, k)), "indices": (count,)} | d.attrs("indices_dtype")

    for format in _smallest_format(d):
        yield build(_packing(d, format), _VOCABULARY, 1, 67)
    yield from _in_turn(d, [(50_257, 1, 35), (4099, 1, 35), (37, 1, 2051), (35, 4096, 7)], build)


def invalid_products(row: Columns) -> list[Columns]:
    """Depths that disagree, and a bias of another length."""
    return [{"a": (*row["a"][:-1], 2 * row["a"][-1])}, {"bias": (row["weights"][0] + 1,)}]


def invalid_choices(row: Columns) -> list[Columns]:
    return invalid_indices()


def fewer_blocks(case: Case) -> Iterator[Columns]:
    """For shrinking: a depth goes down in whole blocks, and the scales follow the weights."""
    name = "weights" if "weights" in case.inputs else "x"
    *outer, n, k = case.shapes[name]
    block = _block(dict(case.attrs))
    blocks = math.ceil(k / block)
    followers = {other: "auto" for other in ("scales", "zero_points") if other in case.inputs}
    for count in sorted({1, 2, 3, blocks // 2, blocks - 8, blocks - 1} & set(range(1, blocks))):
        depth = k - (blocks - count) * block
        change: Columns = {name: (*outer, n, depth)} | followers
        yield change | ({"a": (*case.shapes["a"][:-1], depth)} if "a" in case.inputs else {})
    for rows in sorted({1, 2, n // 2, n - 1} & set(range(1, n))):
        yield {name: (*outer, rows, k)} | followers | ({"bias": (rows,)} if "bias" in case.inputs else {})
