"""Modes under which the reference's file runs: on this machine whatever it asks for, and counted."""

from typing import Any, NamedTuple

import torch
from torch.overrides import TorchFunctionMode

_DRAWS = {"rand": "uniform", "rand_like": "uniform", "randn": "normal", "randn_like": "normal", "randint": "integers"}
_KEEPING = ("to", "type", "float", "double", "half", "bfloat16", "long", "int", "contiguous", "clone", "detach")
_SCALING = ("mul", "div", "__mul__", "__rmul__", "__truediv__")


class Drawn(NamedTuple):
    """How a tensor was made, if it is plain random numbers."""

    kind: str
    version: int  # torch counts the changes in place
    limits: tuple[int, ...] = ()  # of integers: the lowest, and one more than the highest


class Watching(TorchFunctionMode):  # type: ignore[misc]
    def __init__(self) -> None:
        super().__init__()
        self.elements = 0  # in the results of all calls
        self._drawn: dict[int, tuple[torch.Tensor, Drawn]] = {}

    def drawn(self, tensor: torch.Tensor) -> Drawn | None:
        _, how = self._drawn.get(id(tensor), (None, None))
        return how if how is not None and how.version == tensor._version else None

    def __torch_function__(self, function: Any, _: Any, args: Any = (), options: Any = None) -> Any:
        name = getattr(function, "__name__", "")
        options = {key: value for key, value in (options or {}).items() if not _is_accelerator(value)}
        args = [value for value in args if not (name == "to" and _is_accelerator(value))]
        if name == "cuda" or (name == "to" and len(args) == 1 and not options):
            return args[0]
        result = function(*args, **options)
        if isinstance(result, torch.Tensor):
            self.elements += 0 if result._is_view() else result.numel()
            if (how := self._origin(name, args, options)) is not None:
                self._drawn[id(result)] = result, how._replace(version=result._version)
        return result

    def _origin(self, name: str, args: Any, options: Any) -> Drawn | None:
        if name == "randint":
            given = [value for value in (options.get("low"), *args, options.get("high")) if type(value) is int]
            return Drawn(_DRAWS[name], 0, (0, *given)[-2:])
        if name in _DRAWS:
            return Drawn(_DRAWS[name], 0)
        if name in (*_KEEPING, "requires_grad_"):
            return self.drawn(args[0])
        is_scaled = name in _SCALING and isinstance(args[-1], int | float) and args[-1] > 0
        return self.drawn(args[0]) if is_scaled and args[0].is_floating_point() else None


def _is_accelerator(value: object) -> bool:
    return isinstance(value, str | torch.device) and str(value).startswith(("cuda", "xpu", "mps"))
