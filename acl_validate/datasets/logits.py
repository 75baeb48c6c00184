"""Vocabularies and options for the filters of sampling and for cross-entropy."""

from collections.abc import Iterator

from acl_validate.datasets.algebra import Dataset, make, table
from acl_validate.datasets.draw import Columns, Draw
from acl_validate.datasets.layers.language_models import ENOUGH_ROWS, VOCABULARIES

_SMALL = [(1, 7), (5, 67), (ENOUGH_ROWS, 19), (3, 1031)]
_LARGE = [(8, 32_000), (4, 151_936)]


class SmallTopKFilterDataset(Dataset):
    """Greedy decoding, and the usual k."""

    def __init__(self) -> None:
        super().__init__(make("logits", _SMALL) * make("k", [1, 5, 50]))


class LargeTopKFilterDataset(Dataset):
    """A batch with Llama 2's vocabulary, and with Qwen's."""

    def __init__(self) -> None:
        super().__init__(make("logits", _LARGE) * make("k", [40, 300]))


class SmallProbabilityFilterDataset(Dataset):
    """The usual values of min-p and of top-p."""

    def __init__(self) -> None:
        super().__init__(make("logits", _SMALL) * make("p", [0.05, 0.5, 0.9]))


class LargeProbabilityFilterDataset(Dataset):
    """A batch with Llama 2's vocabulary, and with Qwen's."""

    def __init__(self) -> None:
        super().__init__(make("logits", _LARGE) * make("p", [0.1, 0.9]))


class SmallCrossEntropyDataset(Dataset):
    """Each reduction."""

    def __init__(self) -> None:
        shapes = table("logits targets", *((shape, shape[:1]) for shape in _SMALL))
        super().__init__(shapes * make("reduction", ["none", "mean", "sum"]))


class LargeCrossEntropyDataset(Dataset):
    """A batch with Llama 2's vocabulary, and with Qwen's."""

    def __init__(self) -> None:
        super().__init__(table("logits targets", *((shape, shape[:1]) for shape in _LARGE)))


def draw_logits(d: Draw) -> Columns:
    rows, classes = d.sizes(2)
    return _logits(d, rows, classes + (classes < 3 and d.pick("few classes", (0, 2))))


def logits_paths(d: Draw) -> Iterator[Columns]:
    """Real vocabularies, with the likeliest token anywhere or last; many rows of some length; and very many."""
    for classes in VOCABULARIES:
        yield _logits(d, 2 if classes < 100_000 else 1, classes) | {"data": d.pick("data", ("random", "far_end"))}
    yield _logits(d, 1, VOCABULARIES[-1] + 61) | {"data": "far_end"}
    yield _logits(d, ENOUGH_ROWS, 4099) | {"reduction": None}
    yield _logits(d, 65_539, 3) | {"reduction": None}
    yield _logits(d, 16_411, 5)


def _logits(d: Draw, rows: int, classes: int) -> Columns:
    row = {"logits": (rows, classes)}
    if d.op == "top_k_filter":
        usual = (40, 50, 64, 300, 1031) if classes > 4000 else (1, 2, 3, 5, 8, 40, max(classes - 1, 1), classes + 1)
        return row | {"k": d.attr("k", usual)}
    if d.op == "cross_entropy":
        return row | _loss(d, rows)
    usual_p = (0.9, 0.95, 0.8, 0.5) if d.op == "top_p_filter" else (0.05, 0.1, 0.02, 0.3)
    p = d.attr("p", usual_p if classes > 4000 else (*usual_p, *usual_p, 0.0, 1.0))
    return row | {"p": p, "temperature": d.attr("temperature", (1.0, 1.0, 0.7, 2.0))}


def _loss(d: Draw, rows: int) -> Columns:
    return {
        "targets": (rows,),
        "reduction": d.attr("reduction", ("none", "none", "mean", "sum")),
        "ignore_index": d.attr("ignore_index", (-100, -100, -1, 0, 2)),
        "label_smoothing": d.attr("label_smoothing", (0.0, 0.0, 0.0, 0.1, 0.5)),
        "softcap": d.attr("softcap", (0.0, 0.0, 0.0, 30.0, 5.0)),
    }


def invalid_logits(row: Columns) -> list[Columns]:
    """A probability above 1; targets for other rows, and one past the last class."""
    if "targets" in row:
        return [{"targets": (row["logits"][0] + 2,)}, {"data": "target_past_end", "ignore_index": None}]
    return [{"p": 1.5}] if "p" in row else []
