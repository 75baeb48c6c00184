"""Graphs that are one change away from a pattern. An optimiser that matches too eagerly rewrites them all the same."""

from collections.abc import Iterable, Iterator
from dataclasses import replace

from acl_validate.core.shapes import Shape
from acl_validate.graphs.draft import Draft
from acl_validate.signatures.nodes.node import HELD, Node, is_number, number_text, result_name
from acl_validate.signatures.nodes.wiring import Wiring

Changed = tuple[str, Draft]  # what was changed, in words, and the graph

_SIBLINGS = {"add": "sub", "sub": "add", "mul": "div", "div": "mul", "maximum": "minimum", "reduce_mean": "reduce_sum"}
_BROADCASTING = ("add", "sub", "mul", "div", "maximum", "minimum", "pow", "prelu")
_OTHER_CONSTANT = 1.0625  # near enough for a matcher that compares loosely, and far enough for 16 bits to tell


def near_misses(draft: Draft) -> Iterator[Changed]:
    """Some of them do not fit together; the suite drops those."""
    wiring = draft.wiring()
    for change in (_other_constants, _other_axes, _other_operators, _other_broadcasts, _watched):
        yield from change(draft, wiring)


def _with_operand(node: Node, place: int, operand: str) -> Node:
    return node._replace(operands=(*node.operands[:place], operand, *node.operands[place + 1 :]))


def _with_settings(node: Node, **settings: str) -> Node:
    return node._replace(attrs=tuple((dict(node.attrs) | settings).items()))


def _other_constants(draft: Draft, wiring: Wiring) -> Iterator[Changed]:
    for position, node in enumerate(draft.nodes):
        for place, operand in enumerate(node.operands):
            if is_number(operand):
                value = float(operand)
                other = value + 1 if value.is_integer() else value * _OTHER_CONSTANT
                yield "another constant", draft.with_node(position, _with_operand(node, place, number_text(other)))


def _other_axes(draft: Draft, wiring: Wiring) -> Iterator[Changed]:
    """One node's axis alone, and then every node's together."""
    together = draft
    for position, (node, step) in enumerate(zip(draft.nodes, wiring.steps)):
        attrs, rank = step.case.attrs, len(next(iter(step.case.shapes.values()), ()))
        if rank < 2 or node.op in _BROADCASTING:
            continue
        changes: list[dict[str, Iterable[int]]]
        if attrs.get("perm"):
            order = attrs["perm"]
            changes = [
                {"perm": other} for other in (range(rank), (*order[1:], order[0]), (order[1], order[0], *order[2:]))
            ]
        elif attrs.get("axes"):
            changes = [{"axes": [(axis - 1) % rank for axis in attrs["axes"]]}]
        elif attrs.get("axis") is not None:
            changes = [{"axis": [(attrs["axis"] - 1) % rank]}]
        else:
            continue
        for change in changes:
            texts = {name: ",".join(map(str, values)) for name, values in change.items()}
            changed = _with_settings(node, **texts)
            yield "another axis", draft.with_node(position, changed)
        together = together.with_node(position, changed)
        if attrs.get("keepdims"):
            yield "an axis is not kept", draft.with_node(position, _with_settings(node, keepdims="false"))
    if together is not draft:
        yield "another axis", together


def _other_operators(draft: Draft, wiring: Wiring) -> Iterator[Changed]:
    for position, node in enumerate(draft.nodes):
        if node.op in ("add", "sub", "mul", "div", "matmul") and len(set(node.operands)) == 2:
            yield "operands swapped", draft.with_node(position, node._replace(operands=node.operands[::-1]))
        if node.op in _SIBLINGS:
            yield "another operator", draft.with_node(position, node._replace(op=_SIBLINGS[node.op]))


def _other_broadcasts(draft: Draft, wiring: Wiring) -> Iterator[Changed]:
    """A constant that runs along another axis, or that adds an axis to the result."""
    for position, (node, step) in enumerate(zip(draft.nodes, wiring.steps)):
        whole = step.case.outputs[0].shape
        for place, operand in enumerate(node.operands if node.op in _BROADCASTING else ()):
            if operand in HELD:
                for shape in _broadcasts(whole):
                    yield "another broadcast", replace(draft, shapes={**draft.shapes, operand: shape})
            elif is_number(operand):
                for shape in ((1,) * (len(whole) + 1), whole[-1:]):
                    yield "another broadcast", _with_filled(draft, position, place, shape)


def _broadcasts(whole: Shape) -> list[Shape]:
    along_one_axis = [(length, *(1,) * after) for after, length in enumerate(whole[:-4:-1])]
    return [*along_one_axis, (), whole, (2, *(1,) * len(whole))]


def _with_filled(draft: Draft, position: int, place: int, shape: Shape) -> Draft:
    """A tensor that is filled with a node's number takes the number's place."""
    node = draft.nodes[position]
    fill = Node("fill", (), (("shape", ",".join(map(str, shape)) or "none"), ("value", node.operands[place])))
    return draft.with_first_node(fill, position, place)


def _watched(draft: Draft, wiring: Wiring) -> Iterator[Changed]:
    """A fusion must keep an inner value that something else needs."""
    inner = [result_name(position) for position in range(len(draft.nodes))]
    inner = [name for name in inner if name not in wiring.outputs]
    for turn, name in enumerate(inner):
        if len(inner) < 4 or turn % 2:
            yield "an inner value is an output", replace(draft, also=[*draft.also, name])
        if len(inner) < 4 or not turn % 2:
            yield "an inner value has a second consumer", draft.with_node(len(draft.nodes), Node("neg", (name,)))
