"""A backend made from the table, for one device and one compiler."""

import importlib.util
import inspect
from collections.abc import Callable, Hashable, Sequence
from functools import partial
from typing import TYPE_CHECKING, Any

import torch
from torch import Tensor
from torch._tensor_str import printoptions

from acl_validate.backends.backend import Backend
from acl_validate.backends.current_call import thread_count
from acl_validate.backends.graphs import offer_graphs
from acl_validate.backends.standalone import Standalone, offer
from acl_validate.backends.standalone_tensors import with_tensors
from acl_validate.backends.tensors import first_line, usable_device, using_threads
from acl_validate.backends.torch.compiling import Compiled, Compiler
from acl_validate.backends.torch.graphs import TorchGraphKernel
from acl_validate.backends.torch.precision import declared_under, shortcuts_in_use, switched_off
from acl_validate.backends.torch.table import Row, rows
from acl_validate.core.case import Case
from acl_validate.core.errors import Unsupported, UsageError
from acl_validate.signatures.kernels.declaration import Declaration
from acl_validate.signatures.registry import find_signature

if TYPE_CHECKING:
    from acl_validate.backends.excerpt import Excerpt


class TorchBackend(Backend):
    """`plain` switches off, for the time of each call, whatever makes the device work in a lower precision."""

    def __init__(
        self,
        name: str,
        *,
        device: Any = "cpu",
        compile: Compiler | None = None,
        version: str | None = None,
        plain: bool = False,
    ) -> None:
        if compile is not None and not callable(compile):
            raise UsageError(f"`compile` must be a function such as torch.compile, not {compile!r}")
        self.device, self.compile = usable_device(device), compile
        version = torch.__version__ if version is None else version
        super().__init__(name, version=version, target=self.device.type, nan="propagate")
        self._compiled = None if compile is None else Compiled(compile)

        shortcuts = shortcuts_in_use(self.device)
        self._switched_off = shortcuts if plain else []
        mode = "eager" if compile is None else f"compiled by {getattr(compile, '__name__', type(compile).__name__)}"
        self.settings = {"device": str(self.device), "mode": mode}
        self.settings |= {shortcut.title: "off" if plain else "on" for shortcut in shortcuts}

        traits = {self.device.type, "eager" if compile is None else "compiled"}
        if importlib.util.find_spec("torchvision"):
            traits.add("torchvision")
        for row in rows():
            if row.needs <= traits:
                options = {**row.options, **(row.cuda if "cuda" in traits else {})}
                for declared in declared_under([] if plain else shortcuts, row.uses, options):
                    self.kernel(row.op, arrays="torch", **declared)(TableKernel(self, row))
        offer_graphs(self, TorchGraphKernel(self), arrays="torch")

    def _device_for(self, arrays: str) -> Any:
        """`target` is only the device's type."""
        return self.device if arrays == "torch" else super()._device_for(arrays)

    def function_for(self, case: Case) -> tuple[Callable[..., Any], Declaration] | None:
        """The first function of the table that admits the case, and its declaration, for chaining several.

        It takes the case's inputs by name and channel-first, and may still raise `Unsupported`.
        """
        for declaration, kernel, _ in self._kernels:
            if isinstance(kernel, TableKernel) and declaration.op == case.op and declaration.refusal(case) is None:
                return kernel.bound({**case.attrs, "dtype": case.dtype}), declaration
        return None

    def call(
        self,
        function: Callable[..., Any],
        tensors: Sequence[Tensor],
        identity: Hashable,
        *,
        channels_last: bool = False,
    ) -> tuple[Any, ...]:
        """The outputs of `function(*tensors)`, as this backend runs things.

        `identity` is equal for functions that compute the same.
        """
        try:
            with torch.no_grad(), using_threads(thread_count()), switched_off(self._switched_off):
                offer(partial(self._standalone, function, tensors, channels_last))
                returned = self._compiled.call(function, tensors, identity) if self._compiled else function(*tensors)
        except NotImplementedError as error:  # torch's types vary with the rank, the mode and the device
            raise Unsupported(first_line(error)) from None
        return as_outputs(returned, channels_last)

    def _standalone(
        self, function: Callable[..., Any], tensors: Sequence[Tensor], channels_last: bool, excerpt: "Excerpt"
    ) -> Standalone:
        if self._switched_off:
            raise UsageError("the script would not switch CUDA's shortcuts off, as `plain` does")
        with printoptions(precision=17):  # a graph's numbers are tensors, which are written as they print
            callee = excerpt.expression(function)
        if self.compile is not None:
            callee = f"{excerpt.expression(self.compile)}({callee})"
        steps = [
            "with torch.no_grad():",
            f"    result = {excerpt.expression(as_outputs)}({callee}(*inputs.values()), channels_last={channels_last})",
        ]
        return with_tensors(steps, {f"x{position}": tensor for position, tensor in enumerate(tensors)}, excerpt)


class TableKernel:
    """A function of the table as a kernel: it takes `layout` and not `device`, and returns codes as integers."""

    def __init__(self, backend: TorchBackend, row: Row) -> None:
        self._backend, self._function = backend, row.function
        self._parameters = list(inspect.signature(row.function).parameters)
        signature = find_signature(row.op)
        self._inputs = signature.inputs
        names = [name for name in self._parameters if name != "device"]
        if len(signature.layouts) > 1:
            names.append("layout")
        self.__signature__ = inspect.Signature([inspect.Parameter(n, inspect.Parameter.KEYWORD_ONLY) for n in names])

    def bound(self, arguments: dict[str, Any]) -> Callable[..., Any]:
        """The function with all but its tensors filled in."""
        available = {**arguments, "device": self._backend.device}
        return partial(self._function, **{name: available.get(name) for name in self._parameters})

    def __call__(self, layout: str = "NCHW", **arguments: Any) -> tuple[Tensor, ...]:
        channels_last = layout == "NHWC"
        names = [name for name in self._inputs if arguments.get(name) is not None]
        tensors = [arguments.pop(name) for name in names]
        if channels_last:
            tensors = [_moved(t, -1, 1) if self._inputs[name].moves else t for name, t in zip(names, tensors)]
        bound = self.bound(arguments)

        def operator(*tensors: Tensor) -> Any:
            return bound(**dict(zip(names, tensors)))

        identity = self, tuple(names), repr(arguments)
        return self._backend.call(operator, tensors, identity, channels_last=channels_last)


def _moved(tensor: Tensor, source: int, destination: int) -> Tensor:
    return tensor.movedim(source, destination) if tensor.ndim > 2 else tensor


def as_outputs(returned: Any, channels_last: bool) -> tuple[Any, ...]:
    results = returned if isinstance(returned, tuple | list) else [returned]
    return tuple(_as_output(result, channels_last) for result in results)


def _as_output(result: Any, channels_last: bool) -> Any:
    if not isinstance(result, Tensor):  # a compiler's mistake, which `execute` words
        return result
    values = result.int_repr() if result.is_quantized else result
    return _moved(values, 1, -1) if channels_last else values
