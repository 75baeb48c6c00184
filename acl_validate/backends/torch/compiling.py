"""Running a function under a compiler, such that a pass is the compiled code's and not eager torch's."""

from collections.abc import Callable, Hashable, Sequence
from typing import Any, TypeAlias

import torch
from torch import Tensor

from acl_validate.backends.tensors import first_line
from acl_validate.core.errors import Unsupported, UsageError

Compiler: TypeAlias = Callable[[Callable[..., Any]], Callable[..., Any]]


def inductor(function: Callable[..., Any]) -> Callable[..., Any]:
    """`torch.compile` as it ships, except that it may not leave a part of the function to eager torch."""
    return torch.compile(function, fullgraph=True)


def warm_up(device: torch.device) -> None:
    """The first compilation probes the machine and builds headers, which must not count against a case's time-out."""
    try:
        inductor(lambda x: x + 1)(torch.zeros(64, device=device))
    except Exception as error:
        raise UsageError(f"torch.compile does not work here: {first_line(error)}") from None


class Compiled:
    """Compiles anew for each case, and keeps the last result for a case that calls its kernel again."""

    def __init__(self, compiler: Compiler) -> None:
        self._compiler = compiler
        self._last: tuple[Hashable, Callable[..., Any]] | None = None

    def call(self, function: Callable[..., Any], tensors: Sequence[Tensor], identity: Hashable) -> Any:
        """`identity` is equal for functions that compute the same."""
        memory = [(tensor.dtype, tensor.shape, tensor.stride(), tensor.storage_offset()) for tensor in tensors]
        key = identity, torch.get_num_threads(), tuple(memory)
        if self._last is not None and self._last[0] == key:
            return self._last[1](*tensors)
        self._last = None
        try:
            compiled, result = self._compile_and_call(function, tensors)
        except Exception as error:
            _raise_own_refusal(function, tensors)
            if _is_graph_break(error):
                raise Unsupported(f"dynamo cannot trace this: {first_line(error)}") from None
            raise
        self._last = key, compiled
        return result

    def _compile_and_call(self, function: Callable[..., Any], tensors: Sequence[Tensor]) -> tuple[Any, Any]:
        from torch._dynamo import config, utils  # it is slow to import

        # Dynamo gives up on a function after eight variants, and makes sizes that it has seen vary dynamic.
        torch.compiler.reset()
        counts = utils.counters
        frames, graphs = counts["frames"]["total"], counts["stats"]["unique_graphs"]
        breaks = counts["graph_break"].total()
        with config.patch(suppress_errors=False):
            compiled = self._compiler(function)
            if not callable(compiled):
                raise TypeError(f"`compile` must return a function, but it returned {compiled!r}")
            result = compiled(*tensors)
        if counts["graph_break"].total() > breaks:
            raise Unsupported("dynamo left a part of this to eager torch")
        if counts["frames"]["total"] > frames and counts["stats"]["unique_graphs"] == graphs:
            raise Unsupported("dynamo compiled nothing of this")
        return compiled, result


def _raise_own_refusal(function: Callable[..., Any], tensors: Sequence[Tensor]) -> None:
    """A tracer wraps what the function raises in errors of its own, so a plain call tells whether it refuses."""
    try:
        function(*tensors)
    except (Unsupported, NotImplementedError):
        raise
    except Exception:
        return


def _is_graph_break(error: Exception) -> bool:
    from torch._dynamo import exc

    return isinstance(error, exc.Unsupported)
