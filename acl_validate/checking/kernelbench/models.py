"""The two models as functions of tensors alone, with the same parameters. The kernel's process imports this."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import torch

from acl_validate.core.errors import UsageError, describe
from acl_validate.core.modules import import_file

_SPREAD = 0.25  # of the values that take the place of a constant parameter


def built(model_class: Any, arguments: Any) -> Any:
    return model_class(**arguments) if isinstance(arguments, dict) else model_class(*arguments)


class OnTensors(torch.nn.Module):  # type: ignore[misc]
    """`others` are the model's inputs that are not tensors, by their positions."""

    def __init__(self, model: Any, others: Mapping[int, Any]) -> None:
        super().__init__()
        self.model, self.others = model, others

    def forward(self, *tensors: torch.Tensor) -> Any:
        inputs = list(tensors)
        for position, value in sorted(self.others.items()):
            inputs.insert(position, value)
        with torch.no_grad():
            return self.model(*inputs)


class Shared(NamedTuple):
    """A parameter or buffer of the reference."""

    name: str
    initial: torch.Tensor
    value: torch.Tensor


def state_to_share(model: Any) -> list[Shared]:
    """A scale of 1 or a bias of 0 would hide a kernel that ignores it, so the model's constant ones are varied."""
    shared = []
    for name, tensor in model.state_dict().items():
        initial = tensor.clone()
        is_learnt = name in dict(model.named_parameters()) or name.endswith(("running_mean", "running_var"))
        if is_learnt and tensor.is_floating_point() and tensor.numel() and bool((tensor == tensor.flatten()[0]).all()):
            noise = _SPREAD * torch.randn_like(tensor)
            tensor.copy_(tensor * noise.exp() if tensor.any() else noise)
        shared.append(Shared(name, initial, tensor.clone()))
    return shared


def _take_over(model: Any, shared: Sequence[Shared]) -> None:
    """By name; else by the values that both began with; else in order, among those of one shape."""
    theirs, left = dict(model.state_dict()), list(shared)
    matches = (
        lambda item, name, tensor: name == item.name,
        lambda item, name, tensor: torch.equal(tensor.cpu(), item.initial),
        lambda item, name, tensor: True,
    )
    for is_match in matches:
        unmatched = []
        for item in left:
            alike = {name: tensor for name, tensor in theirs.items() if tensor.shape == item.value.shape}
            if (name := next((name for name in alike if is_match(item, name, alike[name])), None)) is None:
                unmatched.append(item)
            else:
                theirs.pop(name).copy_(item.value)
        left = unmatched


def set_mode(model: Any, training: bool) -> None:
    """Dropout is off in either mode, since no kernel could match its draws."""
    model.train(training)
    for part in model.modules():
        if isinstance(part, torch.nn.modules.dropout._DropoutNd | torch.nn.MultiheadAttention | torch.nn.RNNBase):
            part.eval()


@dataclass(frozen=True)
class Recipe:
    """For `ModelNew`. Unpickling one gives the model, so the kernel's file runs only in the kernel's process."""

    file: str
    seed: int
    arguments: Any
    others: Mapping[int, Any]
    shared: Sequence[Shared]
    training: bool
    lowered: Mapping[str, tuple[int, int]]  # the variables that were scaled down: what they were, and are

    def build(self) -> OnTensors:
        try:
            module = import_file(self.file)
            if not hasattr(module, "ModelNew"):
                raise UsageError("it does not define ModelNew")
            for name, (before, now) in self.lowered.items():
                if type(getattr(module, name, None)) is int and getattr(module, name) == before:
                    setattr(module, name, now)
            torch.manual_seed(self.seed)
            model = built(module.ModelNew, self.arguments)
            if isinstance(model, torch.nn.Module):
                _take_over(model, self.shared)
                set_mode(model, self.training)
        except Exception as error:
            raise UsageError(f"{self.file}: {describe(error)}") from None
        return OnTensors(model, self.others)

    def __reduce__(self) -> Any:
        return _build, (vars(self),)


def _build(fields: Mapping[str, Any]) -> OnTensors:
    return Recipe(**fields).build()
