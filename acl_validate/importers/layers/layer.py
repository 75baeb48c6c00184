"""A call of one of our operators on a model's tensors, and the case that it makes."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any

from acl_validate.core.case import Case
from acl_validate.core.dtypes import DTYPES
from acl_validate.core.errors import InvalidCase
from acl_validate.importers.layers.values import Quantization, Value
from acl_validate.signatures.cases import make_case
from acl_validate.signatures.cases.modifiers import has_no_output
from acl_validate.signatures.registry import find_signature
from acl_validate.signatures.signature import ArrayShape, Signature


class Unmapped(Exception):
    """The node is not one of our operators. The message says why, without names, so that like nodes count together."""


def need(condition: object, reason: str) -> None:
    if not condition:
        raise Unmapped(reason)


@dataclass(frozen=True)
class Layer:
    """Inputs and attributes that are None are left out."""

    op: str
    inputs: Mapping[str, Value | None]
    attrs: Mapping[str, Any] = field(default_factory=dict)
    quantization: Quantization | None = None  # of the result
    then: Callable[[Value], Value] | None = None  # gives the first output the node's shape, where that is another

    def given(self) -> dict[str, Value]:
        """The inputs that are there, in the operator's order."""
        names = find_signature(self.op).inputs
        return {name: value for name in names if (value := self.inputs.get(name)) is not None}

    def case(self, *, mark_constants: bool = False) -> Case:
        """Raises Unmapped. With `mark_constants`, a runtime gets as constants just the inputs that the model fixes."""
        signature, inputs = find_signature(self.op), self.given()
        row = _row(signature, inputs, self.attrs)
        if self.quantization is not None:
            row |= _columns("out", self.quantization)
        is_empty = any(0 in value.shape for value in inputs.values())
        modifiers = ["empty"] * is_empty + (_constants(signature, inputs) if mark_constants else [])
        try:
            case = make_case(self.op, row | {"data": "+".join(["random", *modifiers])})
        except InvalidCase as error:
            raise Unmapped("a tensor is empty" if is_empty else str(error)) from None
        need(not has_no_output(case), "a tensor is empty")
        if self.quantization is not None:
            need(case.outputs[0].dtype is DTYPES[self.quantization.dtype], "the result has another quantised type")
        return case


def _row(signature: Signature, inputs: Mapping[str, Value], attrs: Mapping[str, Any]) -> dict[str, Any]:
    op = signature.name
    types = {name: value.quantization.dtype if value.quantization else value.dtype for name, value in inputs.items()}
    dtype = attrs.get("dtype") or next(iter(types.values()))
    need(dtype in signature.dtypes, f"{op} does not take {dtype}")
    row = {**attrs, "dtype": dtype}
    for name, value in inputs.items():
        row[name] = ArrayShape(value.shape)
        if signature.input_dtype(name, dtype, signature.defaults(0) | row) != types[name]:
            choices = getattr(signature.attributes.get(f"{name}_dtype"), "values", ())
            row[f"{name}_dtype"] = choice = "same" if types[name] == dtype and "same" in choices else types[name]
            need(choice in choices, f"{op} does not take {types[name]} as {name} beside {dtype}")
        if value.quantization is not None:
            channels = signature.inputs[name].channel_axis % max(value.rank, 1)
            along = len(value.quantization.scale) == 1 or value.quantization.axis % value.rank == channels
            need(along, f"the scales of {name} are not along its output channels")
            row |= _columns(name, value.quantization)
    return row


def _columns(name: str, quantization: Quantization) -> dict[str, Any]:
    return {f"{name}_scale": quantization.scale, f"{name}_zero_point": quantization.zero_point}


def _constants(signature: Signature, inputs: Mapping[str, Value]) -> list[str]:
    """The modifiers that make the model's constants the case's."""
    fixed = [name for name, value in inputs.items() if value.constant]
    usual = [name for name in inputs if signature.inputs[name].constant]
    if len(fixed) == len(inputs):
        return []
    if set(usual) <= set(fixed):
        return [f"constant.{name}" for name in fixed if name not in usual]
    return ["fed", *(f"constant.{name}" for name in fixed)]
