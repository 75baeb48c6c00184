"""A graph that is being put together or changed, before it is checked as a case."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Self

from acl_validate.core.case import Case
from acl_validate.core.errors import InvalidCase
from acl_validate.core.shapes import Shape
from acl_validate.signatures.nodes.node import FED, HELD, Node, result_name, short_form, source_of
from acl_validate.signatures.nodes.notation import read_nodes
from acl_validate.signatures.nodes.wiring import Wiring, types_in, wire, wiring_of


@dataclass(frozen=True)
class Draft:
    nodes: Sequence[Node]
    shapes: Mapping[str, Shape]
    dtype: str
    types: Mapping[str, str] = field(default_factory=dict)
    also: Sequence[str] = ()

    @classmethod
    def of(cls, case: Case) -> Self:
        also = [name for name in case.attrs["also"].split(",") if name != "none"]
        return cls(wiring_of(case).nodes, case.shapes, case.dtype, types_in(case.attrs["types"]), also)

    @classmethod
    def from_text(cls, text: str, dtype: str, shapes: Mapping[str, Shape], types: Mapping[str, str]) -> Self:
        """Shapes of inputs that the text does not use are passed over."""
        draft = cls(read_nodes(text), shapes, dtype, types).without_unused_inputs()
        return replace(draft, nodes=draft.wiring().nodes)

    def row(self) -> dict[str, Any]:
        """With None for every input that it lacks, so that it can also change another graph's row."""
        attributes = {"nodes": short_form(self.nodes), "types": dict(self.types), "also": list(self.also)}
        return dict.fromkeys((*FED, *HELD)) | dict(self.shapes) | attributes

    def wiring(self) -> Wiring:
        """Raises InvalidCase if the nodes do not fit together."""
        types = ",".join(f"{name}={dtype}" for name, dtype in self.types.items()) or "none"
        also = ",".join(self.also) or "none"
        return wire(short_form(self.nodes), tuple(self.shapes.items()), self.dtype, types, also)

    def with_node(self, position: int, node: Node) -> Self:
        """In place of the node at that position, or after the last."""
        return replace(self, nodes=[*self.nodes[:position], node, *self.nodes[position + 1 :]])

    def with_first_node(self, first: Node, position: int, place: int) -> Self:
        """Its result becomes the operand at that place of the node now at `position`. The others move down."""

        def renamed(operand: str) -> str:
            source = source_of(operand)
            return result_name(source[0] + 1, source[1]) if source else operand

        operands = [list(map(renamed, node.operands)) for node in self.nodes]
        operands[position][place] = result_name(0)
        nodes = [node._replace(operands=tuple(names)) for node, names in zip(self.nodes, operands)]
        return replace(self, nodes=[first, *nodes], also=list(map(renamed, self.also)))

    def with_input(self, shape: Shape, dtype: str | None = None, *, constant: bool) -> tuple[Self, str]:
        """And the new input's name."""
        name = next((name for name in (HELD if constant else FED) if name not in self.shapes), None)
        if name is None:
            raise InvalidCase("the graph has too many inputs")
        types = {**self.types, **({} if dtype in (None, self.dtype) else {name: str(dtype)})}
        return replace(self, shapes={**self.shapes, name: shape}, types=types), name

    def without_node(self, position: int, stand_ins: Mapping[str, str]) -> Self:
        """Its results are replaced by their `stand_ins`, and later nodes move up."""

        def renamed(operand: str) -> str:
            operand = stand_ins.get(operand, operand)
            source = source_of(operand)
            return result_name(source[0] - 1, source[1]) if source and source[0] > position else operand

        kept = (node for at, node in enumerate(self.nodes) if at != position)
        nodes = [node._replace(operands=tuple(map(renamed, node.operands))) for node in kept]
        also = [renamed(name) for name in self.also if (source_of(name) or (position,))[0] != position]
        return replace(self, nodes=nodes, also=also).without_unused_inputs()

    def without_unused_inputs(self) -> Self:
        used = {operand for node in self.nodes for operand in node.operands}
        shapes = {name: shape for name, shape in self.shapes.items() if name in used}
        return replace(self, shapes=shapes, types={name: dtype for name, dtype in self.types.items() if name in used})
