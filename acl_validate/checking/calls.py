"""Calling a user's function: the inputs by position, then the scalars, and the backward pass if it is wanted."""

import copy
import inspect
import re
import sys
import types
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property, partial
from inspect import Parameter
from typing import Any, Self

from acl_validate.core.dtypes import DTYPES, our_dtype_name
from acl_validate.core.errors import UsageError


@dataclass(frozen=True)
class Scalar:
    """An argument that is not an array. One with several values is an attribute of the operator."""

    given_name: str
    name: str  # as in a case's id
    values: Mapping[str, Any]  # by their text in an id

    @classmethod
    def of(cls, given_name: str, name: str, given: Any) -> Self:
        values: dict[str, Any] = {}
        for number, value in enumerate(given if isinstance(given, list) else [given]):
            text = our_dtype_name(re.sub(r"[\s()\[\]]", "", str(value)))
            is_usable = re.fullmatch(r"[a-z0-9_.,+-]{1,40}", text) and text not in values
            values[text if is_usable else f"value{number}"] = value
        return cls(given_name, name, values)

    @property
    def varies(self) -> bool:
        return len(self.values) > 1

    def value_in(self, attrs: Mapping[str, Any]) -> Any:
        return self.values[str(attrs[self.name])] if self.varies else next(iter(self.values.values()))


def is_module(function: object) -> bool:
    """Whether it is a `torch.nn.Module`."""
    return "torch" in sys.modules and isinstance(function, sys.modules["torch"].nn.Module)


def copy_of(module: Any) -> Any:
    """With tensors of its own. What else it holds is shared, since a compiled extension cannot be copied."""
    torch = sys.modules["torch"]
    own = (dict, list, tuple, set, partial, types.MethodType, torch.Tensor, torch.nn.Module)
    held = (value for part in module.modules() for value in vars(part).values())
    return copy.deepcopy(module, {id(value): value for value in held if not isinstance(value, own)})


def _signature_of(function: Any) -> inspect.Signature | None:
    try:
        return inspect.signature(function.forward if is_module(function) else function)
    except (TypeError, ValueError):
        return None


class Caller:
    """The scalars go by name if the function has a parameter for each, and else follow the inputs in their order."""

    def __init__(self, function: Callable[..., Any], scalars: Sequence[Scalar], device: str = "cpu") -> None:
        self.function, self._scalars, self._device = function, scalars, device
        self._signature = _signature_of(function)
        self._modules: dict[str, Any] = {}

    @cached_property
    def _by_name(self) -> list[Scalar]:
        if self._signature is None:
            return list(self._scalars)
        kinds = {name: parameter.kind for name, parameter in self._signature.parameters.items()}
        takes_any = Parameter.VAR_KEYWORD in kinds.values()
        named = [scalar for scalar in self._scalars if takes_any or scalar.given_name in kinds]
        if len(named) == len(self._scalars) and Parameter.POSITIONAL_ONLY not in (
            kinds.get(s.given_name) for s in named
        ):
            return named
        return [scalar for scalar in named if kinds.get(scalar.given_name) is Parameter.KEYWORD_ONLY]

    def _arguments(self, inputs: Sequence[Any], value: Callable[[Scalar], Any]) -> tuple[list[Any], dict[str, Any]]:
        by_name = {scalar.given_name: value(scalar) for scalar in self._by_name}
        return [*inputs, *(value(scalar) for scalar in self._scalars if scalar.given_name not in by_name)], by_name

    @property
    def needs_out(self) -> bool:
        """Whether the function has a parameter `out` that must be given by name."""
        out = self._signature.parameters.get("out") if self._signature is not None else None
        return out is not None and out.default is out.empty

    def check_takes(self, role: str, inputs: Sequence[str], **more: Any) -> None:
        by_position, by_name = self._arguments(inputs, lambda scalar: scalar.given_name)
        try:
            if self._signature is not None:
                self._signature.bind(*by_position, **by_name, **more)
        except TypeError as error:
            call = ", ".join([*by_position, *(f"{name}=..." for name in (*by_name, *more))])
            raise UsageError(f"the {role} cannot be called as {role}({call}): {error}") from None

    def prepare(self, dtype: str) -> Callable[..., Any]:
        """A module is copied, and its parameters take the case's type, as they would in use."""
        if not is_module(self.function) or DTYPES[dtype].kind != "float":
            return self.function
        if dtype not in self._modules:
            self._modules[dtype] = copy_of(self.function).to(self._device, getattr(sys.modules["torch"], dtype))
        return self._modules[dtype]

    @property
    def parameters(self) -> int:
        """How many elements a module's have."""
        module: Any = self.function
        return sum(parameter.numel() for parameter in module.parameters()) if is_module(module) else 0

    def __call__(self, inputs: Sequence[Any], scalars: Mapping[str, Any], dtype: str, **more: Any) -> Any:
        """`scalars` has the value of each, by its name in an id."""
        by_position, by_name = self._arguments(inputs, lambda scalar: scalars[scalar.name])
        return self.prepare(dtype)(*by_position, **by_name, **more)


def as_tuple(returned: Any) -> tuple[Any, ...]:
    return tuple(returned) if isinstance(returned, tuple | list) else (returned,)


def with_gradients(
    forward: Callable[[Sequence[Any]], Any], inputs: Sequence[Any], wanted: Sequence[int], upstream: Sequence[Any]
) -> tuple[Any, ...]:
    """The outputs, and then the gradients of the inputs at the `wanted` positions.

    `upstream` has the gradient of each output of a float type.
    """
    import torch

    leaves = [item.detach().requires_grad_() if at in wanted else item for at, item in enumerate(inputs)]
    with torch.enable_grad():
        outputs = as_tuple(forward(leaves))
    floats = [output for output in outputs if isinstance(output, torch.Tensor) and output.is_floating_point()]
    if [output.shape for output in floats] != [gradient.shape for gradient in upstream]:
        return (*outputs, *(torch.zeros_like(inputs[at]) for at in wanted))  # the outputs will be refused
    pairs = [(output, gradient.to(output.dtype)) for output, gradient in zip(floats, upstream) if output.requires_grad]
    if not pairs:
        raise RuntimeError("no output has a backward pass; give it one with a torch.autograd.Function")
    ends, gradients = zip(*pairs)
    found = torch.autograd.grad(ends, [leaves[at] for at in wanted], gradients, materialize_grads=True)
    return tuple(item.detach() for item in (*outputs, *found))
