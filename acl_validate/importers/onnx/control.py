"""If, Loop and Scan. The nodes of a loop get their cases from its first turn."""

from collections.abc import Callable, Generator, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, TypeAlias

import numpy as np

from acl_validate.importers.layers.coverage import NEVER_TAKEN, NOT_TAKEN
from acl_validate.importers.layers.steps import Step
from acl_validate.importers.layers.values import Value, derived, stacked
from acl_validate.importers.onnx.protos import all_nodes, name_of, node_type, value_of_array

Values: TypeAlias = list[Value | None]
Walking: TypeAlias = Generator[Step, None, Values]

_MOST_TURNS = 10_000  # a loop that goes on for longer is given up, and its outputs are not known


@dataclass(frozen=True)
class Body:
    graph: Any
    walk: Callable[[Any, Values], Walking]

    def run(self, inputs: Values, *, quiet: bool = False) -> Walking:
        """A quiet run yields no steps."""
        steps = self.walk(self.graph, [value and replace(value, constant=False) for value in inputs])
        while True:
            try:
                step = next(steps)
            except StopIteration as end:
                return list(end.value)
            if not quiet:
                yield step

    def skip(self, reason: str) -> Iterator[Step]:
        for proto in all_nodes(self.graph):
            yield Step(name_of(proto), node_type(proto), proto, reason=reason, inner=True)


def control_flow(proto: Any, inputs: Values, bodies: Mapping[str, Body], *, has_values: bool) -> Walking:
    """Yield the steps of the nodes inside, and return the node's outputs."""
    kind, attributes = node_type(proto), {attribute.name: attribute for attribute in proto.attribute}
    if kind == "If":
        return (yield from _branches(bodies, inputs[0] if inputs else None))
    if kind == "Loop" and "body" in bodies and len(inputs) >= 2:
        ends_known = all(_known([value]) for name, value in zip(proto.input[:2], inputs) if name)
        if has_values and ends_known and _known(inputs[2:]):
            return (yield from _loop(bodies["body"], inputs))
        results = yield from bodies["body"].run([Value("int64", ()), Value("bool", ()), *map(_blank, inputs[2:])])
        return list(map(_common, inputs[2:], results[1:]))
    # Before opset 9 a Scan has a batch axis and an input more, so its body's own declarations must do.
    is_scan = kind == "Scan" and "num_scan_inputs" in attributes and "body" in bodies
    if is_scan and len(bodies["body"].graph.input) == len(inputs):
        return (yield from _scan(bodies["body"], inputs, attributes, has_values))
    for body in bodies.values():
        yield from body.run([])
    return []


def _branches(bodies: Mapping[str, Body], condition: Value | None) -> Walking:
    results = []
    for name, body in bodies.items():
        if condition is None or condition.data is None or bool(condition.data.any()) == (name == "then_branch"):
            results.append((yield from body.run([])))
        else:
            yield from body.skip(NEVER_TAKEN if condition.constant else NOT_TAKEN)
    if len(results) == 1 and condition is not None:
        return [value and replace(value, constant=value.constant and condition.constant) for value in results[0]]
    return list(map(_common, *results)) if len(results) == 2 else []


def _loop(body: Body, inputs: Values) -> Walking:
    count, condition, *carried = inputs
    turns = np.inf if count is None or count.data is None else count.data.item()
    going: Value | None = condition or value_of_array(np.asarray(True))
    scanned: list[Values] = []
    while len(scanned) < turns:
        if going is None or going.data is None or len(scanned) == _MOST_TURNS:
            return []
        if condition is not None and not going.data.any():
            break
        turn = value_of_array(np.asarray(len(scanned), np.int64))
        going, *results = yield from body.run([turn, going, *carried], quiet=bool(scanned))
        carried = results[: len(carried)]
        scanned.append(results[len(carried) :])
    if not scanned:
        yield from body.skip(NOT_TAKEN)
    return [*(value and replace(value, constant=False) for value in carried), *map(_piled, zip(*scanned))]


def _scan(body: Body, inputs: Values, attributes: Mapping[str, Any], has_values: bool) -> Walking:
    def listed(name: str) -> list[int]:
        given = list(attributes[name].ints) if name in attributes else []
        return given + [0] * (len(inputs) + len(body.graph.output))

    count = len(inputs) - attributes["num_scan_inputs"].i
    states, places = inputs[:count], zip(inputs[count:], listed("scan_input_axes"), listed("scan_input_directions"))
    sequences = [value and _moved(value, axis, 0, backward) for value, axis, backward in places]
    if not (has_values and _known(inputs) and sequences and sequences[0] and sequences[0].shape[0]):
        slices = [value and Value(value.dtype, value.shape[1:]) for value in sequences]
        return list(map(_common, states, (yield from body.run([*map(_blank, states), *slices]))))
    scanned = []
    for turn in range(sequences[0].shape[0]):
        results = yield from body.run([*states, *(value and value.at(turn) for value in sequences)], quiet=turn > 0)
        states = results[:count]
        scanned.append(results[count:])
    places = zip(map(_piled, zip(*scanned)), listed("scan_output_axes"), listed("scan_output_directions"))
    return [*states, *(value and _moved(value, 0, axis, backward) for value, axis, backward in places)]


def _moved(value: Value, source: int, destination: int, backward: int) -> Value:
    """With the axis `source` moved, and reversed if `backward`."""
    if not value.rank:
        return value
    source %= value.rank
    if backward:
        value = derived(value.shape, lambda data: np.flip(data, source), value)
    order = [axis for axis in range(value.rank) if axis != source]
    order.insert(destination % value.rank, source)
    return value.transposed(*order)


def _known(values: Sequence[Value | None]) -> bool:
    return all(value is not None and value.data is not None for value in values)


def _piled(turns: Sequence[Value | None]) -> Value | None:
    parts = [value for value in turns if value is not None]
    alike = len(parts) == len(turns) and len({part.shape for part in parts}) == 1
    return replace(stacked(parts), constant=False) if alike else None


def _blank(value: Value | None) -> Value | None:
    return value and Value(value.dtype, value.shape)


def _common(one: Value | None, other: Value | None) -> Value | None:
    return _blank(one) if one and other and one.shape == other.shape else None
