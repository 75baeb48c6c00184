"""A node of a graph, the layer that it stands for, and the register of rules that lead from one to the other."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from acl_validate.core.dtypes import Array
from acl_validate.importers.layers.calls import Calls
from acl_validate.importers.layers.layer import Layer, Unmapped, need
from acl_validate.importers.layers.rules import NO_RULE, Found, Rules
from acl_validate.importers.layers.values import Quantization, Value

# These are hints about memory or precision, or matter only in training.
_HARMLESS = {"consumed_inputs", "is_test", "momentum", "softmax_precision", "stash_type"}


@dataclass(eq=False)
class Node:
    """It notes what a rule reads, so that an attribute or input which the rule does not know is never passed over."""

    op_type: str  # outside the default domain, with the domain in front
    opset: int
    inputs: Sequence[Value | None]
    attributes: Mapping[str, Any] = field(default_factory=dict)
    defaults: Mapping[str, Any] = field(default_factory=dict)
    outputs: Sequence[bool] = (True,)  # which of them are asked for
    quantization: Quantization | None = None  # of the result
    call: Calls = field(default_factory=Calls)
    _read: set[str | int] = field(default_factory=set, init=False)

    def get(self, name: str, default: Any = None) -> Any:
        self._read.add(name)
        return self.attributes.get(name, self.defaults.get(name, default))

    def optional(self, position: int) -> Value | None:
        self._read.add(position)
        return self.inputs[position] if position < len(self.inputs) else None

    def __getitem__(self, position: int) -> Value:
        value = self.optional(position)
        if value is None:
            raise Unmapped(f"input {position} is missing")
        return value

    def constant(self, position: int) -> Array | None:
        """The elements of an optional input that is an attribute of our operator."""
        value = self.optional(position)
        if value is not None and value.data is None:
            where = "is in a missing file, or cannot be folded" if value.constant else "depends on the model's inputs"
            raise Unmapped(f"the value of input {position} {where}")
        return None if value is None else value.data

    def setting(self, name: str, position: int, default: Any = None) -> Any:
        """What older opsets give as an attribute, and newer ones as an input: a number or a list."""
        data = self.constant(position)
        return self.get(name, default) if data is None else plain(data)

    def number(self, name: str, position: int, default: Any = None) -> Any:
        found = self.setting(name, position, default)
        need(not isinstance(found, list) or len(found) == 1, f"{name} is not a single number")
        return found[0] if isinstance(found, list) else found

    def require_defaults(self, **defaults: Any) -> None:
        """For attributes that no operator has, on a node whose defaults ONNX does not know."""
        for name, default in defaults.items():
            need(self.get(name, default) == default, f"no operator has its attribute {name}")

    def wants(self, position: int) -> bool:
        """Whether the model names that output."""
        return position < len(self.outputs) and self.outputs[position]

    def require_all_read(self) -> None:
        for name, value in self.attributes.items():
            if name not in self._read and name not in _HARMLESS and value != self.defaults.get(name):
                raise Unmapped(f"no operator has its attribute {name}")
        for position, item in enumerate(self.inputs):
            need(item is None or position in self._read, f"no operator has its input {position}")


def plain(data: Array) -> Any:
    """Python numbers. A float32 becomes its shortest decimal, so that 1e-5 stays 1e-5 in an id."""
    if data.ndim:
        return [plain(np.asarray(item)) for item in data]
    return float(str(data)) if data.dtype == np.float32 else data.item()


_RULES = Rules(f"{__package__}.families")
maps, rules = _RULES.maps, _RULES.all


def layer_of(node: Node) -> Layer:
    """The one layer that the node is. Raises Unmapped where it is none of our operators, or several."""
    found = apply_rule(node)
    if not isinstance(found, Layer):
        raise Unmapped("it is not a single layer")
    return found


def apply_rule(node: Node) -> Found:
    """Raises Unmapped."""
    need(node.op_type in rules(), NO_RULE)
    found = rules()[node.op_type](node)
    node.require_all_read()
    if isinstance(found, Layer) and node.quantization is not None:
        return replace(found, quantization=node.quantization)
    return found
