"""Walking a graph and its subgraphs, and giving each node its cases or a reason."""

from collections.abc import Generator, Mapping
from dataclasses import dataclass, replace
from typing import Any

from acl_validate.core.errors import UsageError
from acl_validate.importers.layers.calls import Calls
from acl_validate.importers.layers.coverage import CONTROL_FLOW
from acl_validate.importers.layers.rules import MALFORMED
from acl_validate.importers.layers.steps import Step
from acl_validate.importers.layers.values import Value
from acl_validate.importers.onnx.control import Body, control_flow
from acl_validate.importers.onnx.evaluator import Evaluator
from acl_validate.importers.onnx.protos import name_of, names_read, node_type, subgraphs_of, value_of_type
from acl_validate.importers.onnx.qdq import Pairs
from acl_validate.importers.onnx.scope import Scope, settings_first

Values = Mapping[str, Value | None]


@dataclass(frozen=True)
class Walk:
    evaluator: Evaluator
    dims: Mapping[str, int]

    def graph(
        self, graph: Any, inputs: Values, outer: Values | None = None
    ) -> Generator[Step, None, list[Value | None]]:
        """Yield a step for each node, and return the graph's outputs."""
        evaluator = self.evaluator
        scope = Scope(graph, inputs, {} if outer is None else outer, evaluator.folder, whole=bool(evaluator.compute))
        declared = {item.name: value_of_type(item.type, self.dims) for item in (*graph.value_info, *graph.output)}
        pairs, nodes = Pairs(graph, scope, evaluator.opsets), settings_first(graph, scope)
        for proto, spent in zip(nodes, _last_uses(graph, nodes, pairs)):
            for name in proto.input:
                if name and name not in scope:
                    raise UsageError(f"it is damaged: node {name_of(proto)} reads {name!r}, which nothing before gives")
            given = [scope[name] if name else None for name in proto.input]
            if subgraphs_of(proto):
                step = yield from self._control(proto, given, scope)
            else:
                step = self._as_quantized(evaluator.step(proto, given), pairs)
            for name, value in zip(proto.output, [*step.outputs, *[None] * len(proto.output)]):
                scope.live[name] = value or declared.get(name)
            yield replace(step, inner=outer is not None)
            for name in spent:
                scope.live.pop(name, None)
        return [scope.get(item.name) for item in graph.output]

    def _as_quantized(self, step: Step, pairs: Pairs) -> Step:
        """Within a QDQ pair the case is the quantised one, though the node's result stays a float."""
        try:
            layer = pairs.quantized(step.source, step.inputs) if step.calls else None
        except UsageError:
            raise
        except MALFORMED:
            return step
        if layer is None:
            return step
        calls = Calls(self.evaluator.compute, self.evaluator.limits)
        calls.note(layer)
        return replace(step, calls=calls.made)

    def _control(self, proto: Any, inputs: list[Value | None], scope: Scope) -> Generator[Step, None, Step]:
        def run(graph: Any, given: list[Value | None]) -> Generator[Step, None, list[Value | None]]:
            declared = {item.name: value_of_type(item.type, self.dims) for item in graph.input}
            return self.graph(graph, declared | {name: value for name, value in zip(declared, given) if value}, scope)

        bodies = {name: Body(graph, run) for name, graph in subgraphs_of(proto)}
        outputs = yield from control_flow(proto, inputs, bodies, has_values=self.evaluator.compute is not None)
        return Step(name_of(proto), node_type(proto), proto, inputs, outputs, reason=CONTROL_FLOW)


def _last_uses(graph: Any, nodes: list[Any], pairs: Pairs) -> list[list[str]]:
    """For each node, the tensors that nothing needs after it."""
    last = {}
    for position, proto in enumerate(nodes):
        last.update(dict.fromkeys((*proto.output, *names_read(proto), *pairs.codes_read(proto)), position))
    for item in graph.output:
        last.pop(item.name, None)
    spent: list[list[str]] = [[] for _ in nodes]
    for name, position in last.items():
        spent[position].append(name)
    return spent
