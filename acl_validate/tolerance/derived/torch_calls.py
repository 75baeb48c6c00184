"""Running a torch reference. A mode sees the calls that it makes, for what never reaches torch's dispatcher."""

from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from typing import Any

import torch
from torch.nn.attention import SDPBackend, sdpa_kernel
from torch.overrides import TorchFunctionMode

from acl_validate.core.dtypes import DTYPES, Array
from acl_validate.core.errors import UsageError
from acl_validate.tolerance.derived.steps import Grade, Steps
from acl_validate.tolerance.derived.torch_operations import Operations, array_of, each, is_real

_ESCAPES = ("numpy", "__array__", "__dlpack__", "data_ptr")
_PASSED_ON = ("__set__", "size", "dim", "requires_grad_", "grad", "backward")
# torch splits these before any dispatch mode sees them, but their inner values are not the author's to see.
_ONE_OPERATION = ("rms_norm", "scaled_dot_product_attention", "cosine_similarity", "cross_entropy")


def call(
    function: Callable[..., Any], inputs: Mapping[str, tuple[Array, Grade]], others: Mapping[str, Any], steps: Steps
) -> list[Any]:
    """The function's outputs, with each of its operations a step."""
    operations = Operations(steps)
    tensors = {name: operations.graded(torch.from_numpy(values), grade) for name, (values, grade) in inputs.items()}
    with _in_float64(), torch.enable_grad(), sdpa_kernel(SDPBackend.MATH), _Calls(operations), operations:
        found = function(**tensors, **others)
    outputs = found if isinstance(found, tuple | list) else (found,)
    return [array_of(operations.widened(one)) if isinstance(one, torch.Tensor) else one for one in outputs]


@contextmanager
def _in_float64() -> Iterator[None]:
    default = torch.get_default_dtype()
    torch.set_default_dtype(torch.float64)
    try:
        yield
    finally:
        torch.set_default_dtype(default)


class _Calls(TorchFunctionMode):  # type: ignore[misc]
    """All floats are float64, but the reference is shown the types that they would have: so `x.to(y.dtype)` is a cast,
    and `torch.finfo(x.dtype)` is about the case's type."""

    def __init__(self, operations: Operations) -> None:
        super().__init__()
        self.operations, self.steps = operations, operations.steps

    def __torch_function__(self, function: Any, _: Any, args: Any = (), options: Any = None) -> Any:
        name, options = getattr(function, "__name__", ""), dict(options or {})
        if name == "__get__":
            found = function(*args)
            return self._shown_type(args[0]) if found is torch.float64 else found
        if name in _PASSED_ON:
            return function(*args, **options)
        if name in _ESCAPES and is_real(args[0]):
            raise UsageError(
                f"the reference calls {name}() on a float tensor, and the derived bound cannot follow what it does "
                "with the result: use torch's operations"
            )
        if name == "tolist" and is_real(args[0]):
            return _as_lists(args[0])
        if name == "cuda":
            return args[0]
        if "device" in options:
            options["device"] = "cpu"
        if name == "to":
            args = tuple("cpu" if isinstance(one, str | torch.device) else one for one in args)
        if name in ("to", "type_as") and len(args) > 1 and is_real(args[1]):
            name, function, args = "to", torch.Tensor.to, (args[0], self._shown_type(args[1]))

        args = each(self.operations.widened, args)
        options = {key: each(self.operations.widened, value) for key, value in options.items()}
        if name == "rms_norm":
            args, options = args[:3], options | {"eps": self._epsilon(*args[3:], eps=options.get("eps"))}
        if name in _ONE_OPERATION:
            return self.operations.as_one(function, args, options, hidden=True)
        result = function(*args, **options)
        to_float64 = name == "double" or (
            name == "to" and any(one is torch.float64 for one in (*args, *options.values()))
        )
        return self.operations.cast(result, DTYPES["float64"]) if to_float64 else result

    def _shown_type(self, tensor: Any) -> Any:
        return (
            tensor.dtype if tensor.dtype != torch.float64 else getattr(torch, self.operations.grade(tensor).dtype.name)
        )

    def _epsilon(self, by_position: float | None = None, *, eps: float | None) -> float:
        """rms_norm's default is that of the type that torch computes in."""
        given = eps if by_position is None else by_position
        return 2 * self.steps.wide.u if given is None else given


def _as_lists(tensor: Any) -> Any:
    return [_as_lists(part) for part in tensor] if tensor.ndim else tensor.item()
