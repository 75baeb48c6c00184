"""The stock patterns: what optimisers rewrite, each with its near misses."""

from collections.abc import Iterator
from typing import Any

from acl_validate.datasets.draw import Draw
from acl_validate.graphs.draft import Draft
from acl_validate.graphs.near_misses import near_misses
from acl_validate.graphs.patterns import algebra, convolutions, products, quantized, spelt_out
from acl_validate.graphs.patterns.pattern import Pattern
from acl_validate.signatures.nodes.node import HELD

PATTERNS: list[Pattern] = [
    pattern for module in (convolutions, products, spelt_out, algebra, quantized) for pattern in module.patterns()
]


def drafts(pattern: Pattern, dtype: str) -> list[Draft]:
    return [Draft.from_text(pattern.text, dtype, shapes, pattern.types) for shapes in pattern.shapes]


def stock_rows(d: Draw) -> Iterator[dict[str, Any]]:
    """Each pattern at each of its sizes. The first size also gets other data, fed constants and the near misses."""
    for pattern in PATTERNS:
        if pattern.dtypes and d.dtype.name not in pattern.dtypes:
            continue
        first, *others = drafts(pattern, d.dtype.name)
        for draft in (first, *others):
            yield draft.row() | {"label": pattern.name}
        has_constants = not first.shapes.keys().isdisjoint(HELD)
        for data in (*pattern.data, *["random+fed"] * has_constants):
            yield first.row() | {"label": pattern.name, "data": data}
        if pattern.has_near_misses and d.dtype.name == d.kernel.dtypes[0]:
            for change, draft in near_misses(first):
                yield draft.row() | {"label": f"{pattern.name}, but {change}"}
