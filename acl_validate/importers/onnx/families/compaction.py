"""Nodes whose outputs have a length that depends on the data."""

import math

from acl_validate.importers.layers import compaction
from acl_validate.importers.layers.layer import need
from acl_validate.importers.layers.values import Value
from acl_validate.importers.onnx.nodes import Node, maps


@maps("NonZero")
def _nonzero(node: Node) -> list[Value | None]:
    need(node[0].rank, "its input has no axes")
    rows = compaction.nonzero(node.call, node[0])
    return [rows and rows.transposed(1, 0)]


@maps("Compress")
def _compress(node: Node) -> list[Value | None]:
    return [compaction.compressed(node.call, node[0], node[1], node.get("axis"))]


@maps("Unique")
def _unique(node: Node) -> list[Value | None]:
    x = node[0]
    need(node.get("axis") is None or x.rank == 1, "unique compares elements, not slices")
    order = "sorted" if node.get("sorted") else "first_seen"
    values, inverse, counts, *first = compaction.unique(node.call, x, order, return_first=node.wants(1))
    return [values, first[0] if first else None, inverse and inverse.reshaped(math.prod(x.shape)), counts]
