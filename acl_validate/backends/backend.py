"""The plug-in API."""

import importlib.util
import inspect
from collections.abc import Callable, Mapping, Sequence
from dataclasses import fields
from fnmatch import fnmatchcase
from typing import Any, NamedTuple, TypeAlias, TypeVar

from acl_validate.core.errors import UsageError, unknown
from acl_validate.core.modules import module_being_run
from acl_validate.core.policies import Policy
from acl_validate.signatures.kernels.declaration import NAN_RULES, Declaration
from acl_validate.signatures.kernels.manifest import Manifest, check_distinct
from acl_validate.signatures.registry import has_given_way

Function = TypeVar("Function", bound=Callable[..., Any])
# From a serialised model and its inputs by name to its outputs.
RunOnnx: TypeAlias = Callable[[bytes, dict[str, Any]], Sequence[Any]]

_DECLARABLE = {option.name for option in fields(Declaration)} - {"op", "name", "takes", "overread", "parts"}


class Kernel(NamedTuple):
    declaration: Declaration
    function: Callable[..., Any]
    device: Any = None  # the torch device of its tensors; None if it takes NumPy arrays

    def amended(self, options: Mapping[str, Any]) -> "Kernel | None":
        declaration = self.declaration.amended(options)
        return None if declaration is None else self._replace(declaration=declaration)


class Backend:
    """A named set of kernels.

    `nan` is what the operators that select (maximum, relu, clamp...) do with NaN: "propagate", "ignore", "either"
    (one of the two throughout a case), or "unchecked" (the backend is never given NaN).
    """

    def __init__(self, name: str, *, version: str | None = None, target: str = "cpu", nan: str = "either") -> None:
        if not isinstance(name, str) or not name or not isinstance(target, str):
            raise UsageError(f"a backend's name and target must be text, not {name!r} and {target!r}")
        if nan not in NAN_RULES:
            raise UsageError(f"backend {name!r}: " + unknown("nan", nan, NAN_RULES))
        self.name, self.target, self.nan = name, target, nan
        self.version = None if version is None else str(version)
        self.settings: dict[str, str] = {}  # how the runtime is set up, for the report's header
        self.run_onnx: RunOnnx | None = None  # for `blame`, if the runtime takes a whole ONNX model
        self._kernels: list[Kernel] = []
        # The globals of each module whose import built this backend, so that a child process can do the same.
        self._modules = [module_being_run()]

    def kernel(
        self,
        op: str,
        *,
        dtypes: Sequence[Any],
        layouts: Sequence[str] = ("NCHW",),
        only: Mapping[str, Sequence[Any]] | None = None,
        name: str | None = None,
        strided: bool = False,
        accumulate: Any = None,
        input_precision: str | None = None,
        algorithm: str | None = None,
        ulps: float = 0,
        requantize: str = "float",
        flush: bool = False,
        tolerance: Policy | None = None,
        nan: str | None = None,
        compute: Any = None,
        summation: str | None = None,
        in_place: Sequence[str] = (),
        empty: bool = False,
        deterministic: bool = False,
        constants: bool = False,
        arrays: str = "numpy",
    ) -> Callable[[Function], Function]:
        """Register a function as a kernel of `op`. Its parameters' names declare what it can do.

        With `arrays="torch"` it takes and returns torch tensors, on the device that the backend's `target` names.
        """

        def register(function: Function) -> Function:
            if has_given_way(op) and str(getattr(function, "__module__", "")).startswith(f"{__package__}."):
                return function  # it was written for the built-in operator of that name
            try:
                declaration = Declaration(
                    op=op,
                    name=op if name is None else name,
                    takes=_parameter_names(op, function),
                    dtypes=dtypes,
                    layouts=layouts,
                    only={} if only is None else only,
                    strided=strided,
                    accumulate=accumulate,
                    input_precision=input_precision,
                    algorithm=algorithm,
                    ulps=ulps,
                    requantize=requantize,
                    flush=flush,
                    tolerance=tolerance,
                    nan=self.nan if nan is None else nan,
                    compute=compute,
                    summation=summation,
                    in_place=in_place,
                    empty=empty,
                    deterministic=deterministic,
                    constants=constants,
                )
                check_distinct(declaration, (kernel.declaration for kernel in self._kernels))
                device = self._device_for(arrays)
            except UsageError as error:
                raise UsageError(f"backend {self.name!r}: {error}") from None
            self._kernels.append(Kernel(declaration, function, device))
            self._note_module()
            return function

        return register

    def declare(self, op: str, *, kernel: str | None = None, **options: Any) -> None:
        """Change options of the kernels that `op` already has, or of the one named `kernel`. `op` may be a glob.

        `only` adds to a kernel's limits. `dtypes` narrows its types, and a kernel that is left with none goes.
        """
        owner = f"backend {self.name!r}: "
        for option in options.keys() - _DECLARABLE:
            raise UsageError(owner + unknown("option", option, _DECLARABLE))
        of_op = [item for item in self._kernels if fnmatchcase(item.declaration.op, op)]
        if not of_op and has_given_way(op):
            return
        if not of_op:
            raise UsageError(owner + unknown("operator", op, {item.declaration.op: None for item in self._kernels}))
        chosen = [item for item in of_op if kernel in (None, item.declaration.name)]
        if not chosen:
            raise UsageError(owner + unknown("kernel", kernel, [item.declaration.name for item in of_op]))
        try:
            changed = [item.amended(options) if item in chosen else item for item in self._kernels]
        except UsageError as error:
            raise UsageError(f"{owner}{error}") from None
        self._kernels = [item for item in changed if item is not None]
        self._note_module()

    def _device_for(self, arrays: str) -> Any:
        if arrays not in ("numpy", "torch"):
            raise UsageError(unknown("arrays", arrays, ("numpy", "torch")))
        if arrays == "numpy":
            return None
        require_torch('arrays="torch"')
        from acl_validate.backends.tensors import usable_device

        try:
            return usable_device(self.target)
        except UsageError as error:
            raise UsageError(f'with arrays="torch" the backend\'s `target` is a torch device, but {error}') from None

    def _note_module(self) -> None:
        module = module_being_run()
        if not any(module is known for known in self._modules):
            self._modules.append(module)

    def _manifest(self) -> Manifest:
        declarations = tuple(kernel.declaration for kernel in self._kernels)
        settings = {str(name): str(value) for name, value in self.settings.items()}
        return Manifest(
            self.name, self.version, self.target, self.nan, declarations, {}, settings, self.run_onnx is not None
        )

    def __repr__(self) -> str:
        return f"Backend({self.name!r})"


def require_torch(feature: str) -> None:
    if importlib.util.find_spec("torch") is None:
        raise UsageError(f"{feature} needs torch: pip install 'acl-validate[torch]'")


def _parameter_names(op: str, function: Callable[..., Any]) -> list[str]:
    try:
        parameters = inspect.signature(function).parameters.values()
    except (TypeError, ValueError):
        raise UsageError(
            f"kernel for {op}: cannot read the parameters of {function!r}; wrap it in a function"
        ) from None
    for parameter in parameters:
        if parameter.kind in (parameter.VAR_POSITIONAL, parameter.VAR_KEYWORD):
            raise UsageError(f"kernel for {op}: {parameter} hides what the kernel can do; name each argument")
        if parameter.kind is parameter.POSITIONAL_ONLY:
            raise UsageError(f"kernel for {op}: {parameter.name!r} is positional-only, but arguments go by name")
    return [parameter.name for parameter in parameters]
