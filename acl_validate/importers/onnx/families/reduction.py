"""Reductions along axes."""

from acl_validate.importers.layers.layer import Layer
from acl_validate.importers.onnx.nodes import Node, maps

_REDUCTIONS = {f"Reduce{name}": f"reduce_{name.lower()}" for name in ("Sum", "Mean", "Max", "Min", "Prod")}
_REDUCTIONS["ReduceSumSquare"] = "reduce_sum_square"


@maps(*_REDUCTIONS)
def _reduce(node: Node) -> Layer:
    x = node[0]
    fallback = () if node.get("noop_with_empty_axes") else tuple(range(x.rank))
    attrs = {"axes": node.setting("axes", 1) or fallback, "keepdims": bool(node.get("keepdims"))}
    return Layer(_REDUCTIONS[node.op_type], {"x": x}, attrs)


@maps("ArgMax", "ArgMin")
def _arg(node: Node) -> Layer:
    ties = "last" if node.get("select_last_index") else "first"
    attrs = {"axis": node.get("axis"), "keepdims": bool(node.get("keepdims")), "ties": ties}
    return Layer(node.op_type.lower(), {"x": node[0]}, attrs)


@maps("CumSum")
def _cumsum(node: Node) -> Layer:
    flags = {name: bool(node.get(name)) for name in ("exclusive", "reverse")}
    return Layer("cumsum", {"x": node[0]}, {"axis": node.number("axis", 1), **flags})
