"""Reading and writing at given positions, and the largest values' positions."""

from typing import Any

from acl_validate.importers.layers.layer import Layer, need
from acl_validate.importers.layers.values import Value
from acl_validate.importers.onnx.nodes import Node, maps

_GATHERS = {"Gather": "gather", "GatherElements": "gather_elements", "GatherND": "gather_nd"}
_SCATTERS = {"Scatter": "scatter_elements", "ScatterElements": "scatter_elements", "ScatterND": "scatter"}


def _indexed(node: Node) -> dict[str, Any]:
    indices = node[1].data
    return {"axis": node.get("axis"), "negative_indices": indices is not None and bool((indices < 0).any())}


@maps(*_GATHERS)
def _gather(node: Node) -> Layer:
    need(not node.get("batch_dims"), "gather_nd has no batch axes")
    return Layer(_GATHERS[node.op_type], {"x": node[0], "indices": node[1]}, _indexed(node))


@maps(*_SCATTERS)
def _scatter(node: Node) -> Layer | list[Value]:
    need(node.get("reduction") != "mean", "no scatter takes a mean")
    inputs = {"x": node[0], "indices": node[1], "updates": node[2]}
    attrs = _indexed(node) | {"reduction": node.get("reduction")}
    return [node[0]] if 0 in node[2].shape else Layer(_SCATTERS[node.op_type], inputs, attrs)


@maps("TopK")
def _top_k(node: Node) -> Layer:
    attrs = {"k": node.number("k", 1), "axis": node.get("axis")}
    return Layer("top_k", {"x": node[0]}, attrs | {"largest": node.get("largest"), "ordered": node.get("sorted")})


@maps("Trilu", "com.microsoft.Trilu")
def _trilu(node: Node) -> Layer:
    return Layer("trilu", {"x": node[0]}, {"upper": bool(node.get("upper", 1)), "diagonal": node.number("k", 1, 0)})
