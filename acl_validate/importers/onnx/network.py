"""An ONNX model with its feed, as `blame` sees it."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import onnx

from acl_validate.core.dtypes import DTYPES, Array
from acl_validate.core.limits import Limits
from acl_validate.diagnosis.blame.network import Compute, Cut, Evaluated, Held, Node
from acl_validate.importers.layers.held import evaluated, held_of, value_of
from acl_validate.importers.layers.steps import Step
from acl_validate.importers.layers.values import Value
from acl_validate.importers.onnx.evaluator import Evaluator
from acl_validate.importers.onnx.graph import Walk
from acl_validate.importers.onnx.protos import (
    name_of,
    names_read,
    node_type,
    opsets_of,
    subgraphs_of,
    value_of_tensor,
)
from acl_validate.importers.onnx.subgraph import as_shipped, save_subgraph, subgraph
from acl_validate.runner.models import run_onnx
from acl_validate.runner.targets import Reply, Target


class OnnxNetwork:
    def __init__(
        self, model: Any, path: Path, feed: Mapping[str, Array], target: Target, timeout: float, limits: Limits
    ) -> None:
        self._model, self._path, self._feed, self._target, self._timeout = model, path, feed, target, timeout
        self._evaluator = Evaluator(opsets_of(model), path.parent, limits=limits)
        self._weights = {tensor.name: tensor for tensor in model.graph.initializer}
        self._protos = []
        for proto in model.graph.node:
            if proto.op_type == "Constant" and [attribute.name for attribute in proto.attribute] == ["value"]:
                self._weights[proto.output[0]] = proto.attribute[0].t
            else:
                self._protos.append(proto)
        known = {*feed, *self._weights, *(name for proto in self._protos for name in proto.output)}
        self.nodes: Sequence[Node] = [_node(proto, known) for proto in self._protos]
        self.outputs: Sequence[str] = [item.name for item in model.graph.output]

    def given(self, name: str) -> Held | None:
        if name in self._feed:
            return Held(self._feed[name], self._feed[name].dtype.name, constant=False)
        if name in self._weights:
            return held_of(value_of_tensor(self._weights[name], self._path.parent, whole=True))
        return None

    def evaluate(self, position: int, inputs: Mapping[str, Held], compute: Compute) -> Evaluated:
        proto, evaluator = self._protos[position], replace(self._evaluator, compute=compute)
        values: dict[str, Value | None] = {name: value_of(held) for name, held in inputs.items()}
        steps: list[Step]
        if subgraphs_of(proto):
            steps = list(Walk(evaluator, {}).graph(onnx.helper.make_graph([proto], "control", [], []), values))
        else:
            steps = [evaluator.step(proto, [values.get(name) for name in proto.input])]
        return evaluated(proto.output, steps)

    def run_whole(self, outputs: Mapping[str, Held]) -> Reply:
        if (data := as_shipped(self._path)) is None:
            return Reply(status="unsupported", message="with its weights it is larger than an ONNX file can be")
        return self._run(data, self._feed, self.outputs, outputs)

    def run(self, cut: Cut) -> Reply:
        model, feed = subgraph(self._model, [self._protos[position] for position in cut.nodes], cut.inputs, cut.ends)
        return self._run(model.SerializeToString(), feed, list(cut.ends), cut.ends)

    def _run(self, data: bytes, feed: Mapping[str, Array], names: Sequence[str], wanted: Mapping[str, Held]) -> Reply:
        if strange := {array.dtype.name for array in feed.values()} - DTYPES.keys():
            return Reply(status="unsupported", message=f"a feed cannot hold {min(strange)}")
        outputs = [(names.index(name), held.dtype, held.data.shape) for name, held in wanted.items()]
        return run_onnx(self._target, data, feed, outputs, self._timeout)

    def save(self, cut: Cut, path: Path) -> Sequence[Path]:
        return save_subgraph(
            self._model, [self._protos[position] for position in cut.nodes], cut.inputs, cut.ends, path
        )


def _node(proto: Any, known: set[str]) -> Node:
    """A branch or a loop also reads tensors from outside itself."""
    reads = [name for name in dict.fromkeys(names_read(proto)) if name and (name in known or name in proto.input)]
    return Node(name_of(proto), node_type(proto), reads, list(filter(None, proto.output)))
