"""Working out layers with our references, and keeping each as a case with its real inputs."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple, TypeAlias

import numpy as np

from acl_validate.core.case import Case
from acl_validate.core.dtypes import Array
from acl_validate.core.limits import DEFAULT_LIMITS, Limits
from acl_validate.core.shapes import channels_last
from acl_validate.fixtures.fixture import find_fixture
from acl_validate.fixtures.inputs.empty_sums import with_neutral_term
from acl_validate.importers.layers.layer import Layer
from acl_validate.importers.layers.values import Value
from acl_validate.signatures.cases.limits import check_limits
from acl_validate.tolerance.rules import Encoding

# From a case and its inputs to the real value of each output. All are channel-first.
Compute: TypeAlias = Callable[[Case, Mapping[str, Array]], Sequence[Array]]


class Call(NamedTuple):
    case: Case
    inputs: Mapping[str, Array] | None  # channel-first; None where the values are not known


def exact(case: Case, inputs: Mapping[str, Array]) -> list[Array]:
    """The reference's outputs, with floats left in float64."""
    fixture = find_fixture(case.op)
    with np.errstate(all="ignore"):
        return fixture.evaluate(fixture.arguments(*with_neutral_term(case, inputs)))


def rounded(case: Case, inputs: Mapping[str, Array]) -> list[Array]:
    """The reference's outputs, with floats rounded to their types as a model would hold them."""
    with np.errstate(all="ignore"):
        return [
            tensor.dtype.round(output.astype(np.float64, copy=False)) if tensor.dtype.kind == "float" else output
            for tensor, output in zip(case.outputs, exact(case, inputs), strict=True)
        ]


@dataclass
class Calls:
    """Call it with a layer to get that layer's outputs. Without `compute` they have types and shapes, but no values."""

    compute: Compute | None = None
    limits: Limits = DEFAULT_LIMITS
    made: list[Call] = field(default_factory=list)
    approximation: str | None = None  # set by a rule whose outputs are only near its node's; it says why

    def __call__(self, layer: Layer) -> list[Value]:
        self.note(layer)
        return self._outputs(layer, self.made[-1])

    def one(self, op: str, attrs: Mapping[str, Any] | None = None, /, **inputs: Value | None) -> Value:
        """The first output of a call."""
        return self(Layer(op, inputs, attrs or {}))[0]

    def note(self, layer: Layer) -> None:
        """Keep the layer's case, without working it out."""
        self.made.append(self._call_of(layer))

    def aside(self, layer: Layer) -> list[Value]:
        """Work the layer out, without keeping its case."""
        return self._outputs(layer, self._call_of(layer))

    def _call_of(self, layer: Layer) -> Call:
        given = layer.given()
        arrays = {name: value.data for name, value in given.items() if value.data is not None}
        if self.compute is None or len(arrays) < len(given):
            return Call(layer.case(), None)
        case = layer.case(mark_constants=True)
        check_limits(case, self.limits)
        return Call(case, arrays)

    def _outputs(self, layer: Layer, call: Call) -> list[Value]:
        case = call.case
        if self.compute is None or call.inputs is None:
            outputs = [Value(tensor.dtype.storage.name, tensor.kernel_shape) for tensor in case.outputs]
        else:
            outputs = [_held(case, position, real) for position, real in enumerate(self.compute(case, call.inputs))]
        return outputs if layer.then is None else [layer.then(outputs[0]), *outputs[1:]]


def _held(case: Case, position: int, real: Array) -> Value:
    """An output as the model holds it: codes for a quantised one, and in the model's layout."""
    tensor, data = case.outputs[position], np.asarray(real)
    if tensor.dtype.kind == "quantized":
        data = Encoding(tensor.dtype, case.attrs["out_scale"], case.attrs["out_zero_point"]).encode(data)
    elif tensor.dtype.kind != "float":
        data = Encoding(tensor.dtype).encode(data)
    data = channels_last(data) if tensor.moved else data
    return Value(tensor.dtype.storage.name, data.shape, data)
