"""An operator of a .tflite file, as its rule sees it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

from acl_validate.importers.layers.calls import Calls
from acl_validate.importers.layers.layer import Layer, Unmapped, need
from acl_validate.importers.layers.rules import Rules
from acl_validate.importers.layers.values import Value
from acl_validate.signatures.registry import find_signature

_RULES = Rules(f"{__package__}.families")
maps, rules = _RULES.maps, _RULES.all

# By ActivationFunctionType: the operator, and its arguments.
_ACTIVATIONS: Mapping[int, tuple[str, dict[str, float]]] = {
    1: ("relu", {}),
    2: ("clamp", {"low": -1, "high": 1}),
    3: ("relu6", {}),
    4: ("tanh", {}),
}


@dataclass(frozen=True)
class Node:
    type: str
    inputs: Sequence[Value | None]
    results: Sequence[Value]  # as the file declares them
    options: Any
    call: Calls

    def get(self, name: str, default: Any = 0) -> Any:
        """An option. A file may leave out a table whose options all have their defaults."""
        return getattr(self.options, name, default)

    def optional(self, position: int) -> Value | None:
        return self.inputs[position] if position < len(self.inputs) else None

    def __getitem__(self, position: int) -> Value:
        value = self.optional(position)
        if value is None:
            raise Unmapped(f"input {position} is missing")
        return value

    def setting(self, position: int) -> Any:
        """An input that is an attribute of our operator, as a number or as lists of them."""
        data = self[position].data
        if data is None:
            raise Unmapped(f"the value of input {position} depends on the model's inputs")
        return data.tolist()

    def numbers(self, position: int) -> list[Any]:
        found = self.setting(position)
        return found if isinstance(found, list) else [found]

    def layer(self, op: str, attrs: Mapping[str, Any] | None = None, /, **inputs: Value | None) -> Layer:
        """With the result's quantisation. An operator that has no quantised form may still move the codes."""
        result = self.results[0].quantization
        if find_signature(op).quantization:
            return Layer(op, inputs, attrs or {}, result)
        encodings = {value.quantization for value in inputs.values() if value and value.quantization}
        need(encodings <= {result}, f"{op} has no quantised form")
        codes = {name: value and replace(value, quantization=None) for name, value in inputs.items()}
        return Layer(op, codes, attrs or {})

    def image(self, op: str, attrs: Mapping[str, Any], /, **inputs: Value | None) -> Layer:
        """For an operator with a layout. The inputs that move are given as the file has them, channels last."""
        moves = {name for name, item in find_signature(op).inputs.items() if item.moves}
        first = {name: value.channels_first() if value and name in moves else value for name, value in inputs.items()}
        return self.layer(op, {**attrs, "layout": "NHWC"}, **first)

    def activated(self, layer: Layer) -> Layer:
        """With the node's fused activation: as part of the layer if its operator has one, or else after it."""
        if not (code := self.get("fusedActivationFunction")):
            return layer
        need(code in _ACTIVATIONS, "no operator has its fused activation")
        op, arguments = _ACTIVATIONS[code]
        if "activation" in find_signature(layer.op).attributes:
            return replace(layer, attrs={**layer.attrs, "activation": op, "activation_args": [*arguments.values()]})
        (before,) = self.call(layer)
        return self.layer(op, arguments, x=replace(before, quantization=self.results[0].quantization))
