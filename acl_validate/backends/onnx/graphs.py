"""A graph of our operators as one ONNX model."""

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

import onnx

from acl_validate.backends.current_call import constants
from acl_validate.backends.graphs import GraphKernel, Optimised, graph_in, offer_graphs
from acl_validate.backends.onnx.graph import Graph, Model, Value
from acl_validate.backends.onnx.table import Builder
from acl_validate.core.dtypes import Array
from acl_validate.core.errors import Unsupported
from acl_validate.signatures.nodes.wiring import Step

if TYPE_CHECKING:
    from acl_validate.backends.onnx.backend import OnnxBackend

_USUAL_OPSET = 17


class _Exported(Graph):
    """A builder may feed a shape or an index to keep its one node from being folded. An exporter fixes them."""

    def input(self, array: Any, name: str = "input") -> Value:
        return self.constant(array, name)

    def fed(self, array: Any, name: str) -> Value:
        return super().input(array, name)


class OnnxGraphKernel(GraphKernel):
    def __init__(self, backend: "OnnxBackend", opset: int) -> None:
        self.backend, self.opset = backend, opset

    def model(self, arguments: Mapping[str, Any]) -> Model:
        wiring, inputs = graph_in(arguments)
        builders = {step.results: self._builder(step) for step in wiring.steps}
        graph = _Exported(min(min(builder.opset or self.opset, self.opset) for builder in builders.values()))
        given = {name: (graph.constant if name in constants() else graph.fed)(a, name) for name, a in inputs.items()}
        given |= {name: graph.constant(number, "number") for name, number in wiring.numbers.items()}

        def add(step: Step, operands: dict[str, Value]) -> list[Value]:
            case = step.case
            arguments = {**case.attrs, **operands, "dtype": case.dtype, "layout": case.layout}
            results = builders[step.results].build(graph, arguments)
            return [value.known_as(tensor.shape, tensor.dtype.storage) for value, tensor in zip(results, case.outputs)]

        return graph.model(wiring.run(given, add), self.backend.feeds_constants)

    def _builder(self, step: Step) -> Builder:
        for builder, _ in self.backend.builders_for(step.case):
            if step.case.dtype in builder.dtypes_in(self.opset):
                return builder
        raise Unsupported(f"ONNX has no form of the node {step.case.id} in opset {self.opset}")

    def __call__(self, **arguments: Any) -> tuple[Array, ...]:
        model = self.model(arguments)
        outputs = self.backend.run(model)
        if self.backend.optimise is None:
            return outputs
        return Optimised(outputs, _node_types(model.data), _node_types(self.backend.optimise(model.data)))


def offer_onnx_graphs(backend: "OnnxBackend") -> None:
    """An optimiser matches nodes by their version, so graphs also run in the operator set that most models have."""
    offer_graphs(backend, OnnxGraphKernel(backend, backend.opset))
    if backend.opset > _USUAL_OPSET:
        offer_graphs(backend, OnnxGraphKernel(backend, _USUAL_OPSET), ["float32"], name=f"opset{_USUAL_OPSET}")


def _node_types(model: bytes) -> list[str]:
    return [node.op_type for node in onnx.load_model_from_string(model).graph.node]
