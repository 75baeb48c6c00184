"""Equations and shapes of contractions."""

from collections.abc import Mapping

from acl_validate.datasets.algebra import Dataset, make, table
from acl_validate.datasets.draw import Columns, Draw
from acl_validate.datasets.layers.products import LONG_SUM_DATA
from acl_validate.signatures.contraction import terms_of

# Libraries bring an equation to a batch of matrix products, by other moves for each of these.
_EQUATIONS = {
    "product": ("ij,jk->ik", "ij,kj->ik", "ji,jk->ki", "ij,j->i", "i,i->", "bij,bjk->bik", "...ij,...jk->...ik"),
    "attention": ("bhqd,bhkd->bhqk", "bqhd,bkhd->bhqk", "bhqk,bkhd->bqhd", "bsd,dhe->bshe", "bshe,hed->bsd"),
    "two sums": ("ijk,kj->i", "ijk,lkj->li", "ij,ji->"),
    "no sum": ("i,j->ij", "bi,bj->bji", "ij,ij->ij", "ij,ji->ij", "...i,i->...i", ",ij->ji"),
    "sum of one": ("ij,k->ik", "ijk,kl->il", "ij,jk->", "ii,ij->j", "iI,Ij->ji"),
    "one operand": ("ij->ji", "ijk->kij", "ij->i", "ijk->j", "ij->", "...i->...", "ii->i", "ii->", "bii->bi"),
}


def _row(equation: str, lengths: Mapping[str, int], batches: tuple[tuple[int, ...], ...] = ((), ())) -> Columns:
    row: Columns = {"equation": equation}
    for name, term, batch in zip("ab", terms_of(equation)[0], batches):
        before, _, after = term.partition("...")
        spare = batch if "..." in term else ()
        row[name] = (*map(lengths.__getitem__, before), *spare, *map(lengths.__getitem__, after))
    return row


def _letters(equation: str) -> list[str]:
    return list(dict.fromkeys(filter(str.isalpha, equation)))


class SmallEinsumDataset(Dataset):
    """Each equation with axes of different lengths, and of one length so that a mix-up fits; then long sums."""

    def __init__(self) -> None:
        rows = [
            _row(equation, dict(zip(_letters(equation), lengths)), ((2, 1), (3,)))
            for equations in _EQUATIONS.values()
            for equation in equations
            for lengths in ((2, 3, 5, 7, 4), (3,) * 5)
        ]
        shapes = table("a b equation", *((row["a"], row.get("b"), row["equation"]) for row in rows))
        deep = table("a b equation", *(((9, depth), (7, depth), "ij,kj->ik") for depth in (64, 1025, 4096)))
        super().__init__(shapes + deep * LONG_SUM_DATA)


class LargeEinsumDataset(Dataset):
    """The scores, values and projections of a small transformer."""

    def __init__(self) -> None:
        lengths = {"b": 2, "h": 12, "q": 197, "k": 197, "s": 197, "d": 64, "e": 64}
        rows = [_row(equation, lengths) for equation in _EQUATIONS["attention"]]
        super().__init__(table("a b equation", *((row["a"], row["b"], row["equation"]) for row in rows)))


def draw_einsum(d: Draw) -> Columns:
    kinds = [kind for kind in _EQUATIONS if kind == "one operand" or "b" in d.kernel.takes]
    equation = d.attr("equation", [d.any(_EQUATIONS[d.pick("kind", kinds)])])
    letters = _letters(equation)
    lengths = dict(zip(letters, d.sizes(len(letters), share=2)))
    for term in terms_of(equation)[0]:
        for letter in (letter for letter in letters if term.count(letter) > 1):
            lengths[letter] = d.capped(lengths[letter], 67, 259)  # a diagonal needs a square
    return _row(equation, lengths, d.any((((), ()), ((3,), (3,)), ((2, 1), (3,)), ((1,), (2, 3)))))


def invalid_einsum(row: Columns) -> list[Columns]:
    product = {"a": (3, 4), "b": (4, 5), "equation": "ij,jk->ik"}
    return [product | {"b": (6, 5)}, product | {"a": (2, 3, 4)}, product | {"equation": "ij,jk->iz"}]


class SmallBatchedGemmDataset(Dataset):
    """The scores of attention with each transposition, batches that broadcast, and long sums."""

    def __init__(self) -> None:
        flags = make("transpose_a", [False, True]) * make("transpose_b", [False, True])
        square = table("a b alpha", ((2, 3, 9, 9), (2, 3, 9, 9), 0.125), ((2, 1, 5, 5), (3, 5, 5), -1.5))
        deep = table("a b alpha", *(((2, 9, depth), (2, depth, 7), 0.5) for depth in (64, 1025, 4096)))
        super().__init__(square * flags + deep * LONG_SUM_DATA)


class LargeBatchedGemmDataset(Dataset):
    """The scores of BERT's and ViT's attention."""

    def __init__(self) -> None:
        heads = ((1, 12, 128, 32), (2, 12, 197, 64))
        super().__init__(table("a b alpha transpose_b", *((x, x, x[-1] ** -0.5, True) for x in heads)))


def draw_batched_gemm(d: Draw) -> Columns:
    rank = d.rank((3, 3, 4, 4, 2))
    *batch, rows, depth, columns = d.sizes(rank + 1, share=2)
    batches = [tuple(batch), tuple(batch)]
    if batch and d.broadcasts():
        stretched = d.any(((), (1,) * len(batch), (*batch[:-1], 1), tuple(batch[1:])))
        batches[d.pick("stretched", (1, 1, 0)) if len(stretched) == len(batch) else 1] = stretched
    row = d.attrs("transpose_a", "transpose_b") | {"alpha": d.attr("alpha", (1, 0.125, 32**-0.5, -1.5, 3))}
    row["a"] = (*batches[0], *((depth, rows) if row["transpose_a"] else (rows, depth)))
    return row | {"b": (*batches[1], *((columns, depth) if row["transpose_b"] else (depth, columns)))}


def invalid_batched_gemm(row: Columns) -> list[Columns]:
    return [{"a": (2, 3, 4), "b": (2, 5, 6)}, {"a": (2, 4, 4), "b": (3, 4, 4)}]
