"""One node on given inputs: its cases and its outputs."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import onnx

from acl_validate.core.limits import DEFAULT_LIMITS, Limits
from acl_validate.core.text_files import located
from acl_validate.importers.layers.calls import Calls, Compute
from acl_validate.importers.layers.coverage import CONSTANT, NO_RESULT, RANDOM, Gap
from acl_validate.importers.layers.layer import need
from acl_validate.importers.layers.rules import NO_RULE, Found, applied
from acl_validate.importers.layers.steps import Step
from acl_validate.importers.layers.values import Value
from acl_validate.importers.onnx.functions import Body, body_of
from acl_validate.importers.onnx.inference import evaluate, infer, is_constant, is_random
from acl_validate.importers.onnx.nodes import apply_rule, rules
from acl_validate.importers.onnx.protos import (
    dtype_codes,
    name_of,
    node_of,
    node_type,
    schema_of,
    value_of_array,
)


@dataclass(frozen=True)
class Evaluator:
    """Without `compute`, only types and shapes are worked out, and the values of small constants."""

    opsets: Mapping[str, int]
    folder: Path  # of the model's external data
    compute: Compute | None = None
    limits: Limits = DEFAULT_LIMITS

    def step(self, proto: Any, inputs: Sequence[Value | None]) -> Step:
        """For a node without subgraphs. The step has an entry for each of the node's outputs."""
        step = Step(name_of(proto), node_type(proto), proto, inputs, [None] * len(proto.output))
        if any(name and value is None for name, value in zip(proto.input, inputs)):
            mapped = step.node_type in rules()
            return replace(step, reason="the shape of an input is not known" if mapped else NO_RULE)
        with located(f"node {step.name}"):
            if not is_constant(proto, inputs):
                return self._completed(self._by_our_references(step))
            if self.compute is not None:
                step = self._by_our_references(step)
            outputs = [value and replace(value, constant=True) for value in self._completed(step).outputs]
            return replace(step, outputs=outputs, calls=(), reason=CONSTANT)

    def _by_our_references(self, step: Step) -> Step:
        calls = Calls(self.compute, self.limits)

        def rule() -> Found:
            need(not is_random(step.source), RANDOM)
            if step.node_type not in rules() and (body := body_of(step.source, step.inputs, self.opsets)):
                return self._by_its_definition(step, body, calls)
            node = node_of(step.source, step.inputs, self.opsets)
            node.call = calls
            return apply_rule(node)

        return applied(step, calls, rule, "ONNX")

    def _by_its_definition(self, step: Step, body: Body, calls: Calls) -> list[Value | None]:
        """ONNX defines many nodes by others. Such a node is judged by those."""
        evaluator = replace(self, opsets=body.opsets)
        values = dict(zip(body.inputs, step.inputs))
        for proto in body.nodes:
            for position, name in enumerate(proto.input):
                if name in body.inputs and values.get(name) is None:  # an optional input that the node leaves out
                    proto.input[position] = ""
            inner = evaluator.step(proto, [values.get(name) for name in proto.input])
            need(inner.reason is None or Gap(inner.node_type, inner.reason).harmless, NO_RULE)
            values |= zip(proto.output, inner.outputs)
            calls.made += inner.calls
        return [values.get(name) for name in body.outputs]

    def _completed(self, step: Step) -> Step:
        """With what ONNX's own code can say about the outputs that our references did not give."""
        proto = step.source
        if all(value is not None for name, value in zip(proto.output, step.outputs) if name):
            return step
        others = infer(proto, step.inputs, self.opsets, self.folder, whole=self.compute is not None)
        if self.compute is not None and any(value is None or value.data is None for value in others):
            others, step = self._evaluated(step, others) or others, replace(step, stand_in=True)
        outputs = [ours or other for ours, other in zip(step.outputs, [*others, *step.outputs])]
        if step.reason is not None and outputs and all(value and 0 in value.shape for value in outputs):
            step = replace(step, reason=NO_RESULT, stand_in=False)
        return replace(step, outputs=outputs)

    def _evaluated(self, step: Step, inferred: Sequence[Value | None]) -> list[Value | None]:
        proto = step.source
        elements = sum(math.prod(value.shape) for value in inferred if value)
        self.limits.check("max_elements", elements, f"its outputs have {elements:,} elements")
        data = {}
        for name, value in zip(proto.input, step.inputs):
            if value is not None:
                if value.data is None or value.dtype not in dtype_codes():
                    return []
                data[name] = value.data.astype(onnx.helper.tensor_dtype_to_np_dtype(dtype_codes()[value.dtype]))
        results = evaluate(proto, data, self.opsets) if schema_of(proto, self.opsets) else []
        return [value_of_array(result, constant=False) for result in results]
