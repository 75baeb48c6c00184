"""The torch front end. One mode sees the calls that the reference makes, and one the operations that they run."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Any

import numpy as np
import torch
from torch._decomp import decomposition_table
from torch.overrides import TorchFunctionMode
from torch.utils._python_dispatch import TorchDispatchMode

from acl_validate.core.dtypes import DTYPES, Array, DType
from acl_validate.core.errors import UsageError
from acl_validate.tolerance.derived import rules
from acl_validate.tolerance.derived.rules import RULES
from acl_validate.tolerance.derived.steps import FLOAT32, Grade, Operand, Step, Steps
from acl_validate.tolerance.derived.torch_composites import COMPOSITES

_CASTS = ("to", "type", "type_as")
_ESCAPES = ("numpy", "__array__", "tolist", "__dlpack__", "data_ptr")
# torch splits these before any dispatch mode sees them, but their inner values are not the author's to see.
_ONE_OPERATION = ("rms_norm", "scaled_dot_product_attention", "cosine_similarity", "cross_entropy", "softmax")
_GRADE = "acl_validate_grade"


def call(function: Callable[..., Any], arguments: Mapping[str, Any], steps: Steps) -> list[Any]:
    """The function's outputs, with each of its operations a step."""
    operations = _Operations(steps)
    given = dict(arguments)
    for name, value in arguments.items():
        if isinstance(value, np.ndarray):
            given[name] = operations.graded(torch.from_numpy(value.copy()), steps.of_inputs)
    with _in_float64(steps), torch.enable_grad(), _Calls(operations), operations:
        found = function(**given)
    outputs = found if isinstance(found, tuple | list) else (found,)
    return [_array(_widened(output)) if isinstance(output, torch.Tensor) else output for output in outputs]


@contextmanager
def _in_float64(steps: Steps) -> Iterator[None]:
    """New tensors are float64, and `finfo(x.dtype)` is about the case's type."""
    default, finfo, case = torch.get_default_dtype(), torch.finfo, steps.noise.precision.dtype

    def limits(dtype: Any = default) -> Any:
        of_inputs = dtype == torch.float64 and case.kind == "float" and not steps.hidden
        return finfo(getattr(torch, case.name) if of_inputs else dtype)

    torch.set_default_dtype(torch.float64)
    torch.finfo = limits
    try:
        yield
    finally:
        torch.finfo = finfo
        torch.set_default_dtype(default)


def _is_real(value: Any) -> bool:
    return isinstance(value, torch.Tensor) and (value.dtype.is_floating_point or value.dtype.is_complex)


def _wide_type(dtype: Any) -> Any:
    return torch.complex128 if dtype.is_complex else torch.float64 if dtype.is_floating_point else dtype


def _widened(value: Any) -> Any:
    if isinstance(value, torch.Tensor) and (value.dtype != _wide_type(value.dtype) or not value.is_cpu):
        return value.to("cpu", _wide_type(value.dtype))
    return value


def _ours(dtype: Any) -> DType:
    name = str(dtype).removeprefix("torch.")
    if name not in DTYPES:
        raise rules.no_rule(f"a cast to {dtype}")
    return DTYPES[name]


def _array(tensor: Any) -> Array:
    return tensor.numpy(force=True)


def _tensor(array: Array) -> Any:
    return torch.from_numpy(np.asarray(array))


def _each(function: Callable[[Any], Any], values: Any) -> Any:
    """Arguments and results nest no deeper than a list of tensors."""
    if type(values) in (list, tuple):
        return type(values)(_each(function, value) for value in values)
    return function(values)


def _flat(values: Any) -> list[Any]:
    return [leaf for value in values for leaf in _flat(value)] if isinstance(values, list | tuple) else [values]


class _Calls(TorchFunctionMode):  # type: ignore[misc]
    """Sees what never reaches the dispatcher: a cast to the type that a tensor has already, or a check of types."""

    def __init__(self, operations: "_Operations") -> None:
        super().__init__()
        self.operations, self.steps = operations, operations.steps

    def __torch_function__(self, function: Any, _: Any, args: Any = (), options: Any = None) -> Any:
        name, options = getattr(function, "__name__", ""), dict(options or {})
        if name in ("__get__", "__set__", "size", "dim", "requires_grad_", "grad", "backward"):
            return function(*args, **options)
        if name in _ESCAPES and _is_real(args[0]):
            raise UsageError(
                f"the reference calls {name}() on a float tensor, and the derived bound cannot follow what it does "
                "with the result: use torch's operations"
            )
        to_inputs = self._casts_to_inputs(name, args, options)
        args = _each(_widened, args)
        options = {key: _each(_widened, value) for key, value in options.items()}
        if "device" in options:
            options["device"] = "cpu"
        if name == "rms_norm":
            args, options = self._with_epsilon(args, options)
        if name in _ONE_OPERATION:
            return self.operations.as_one(function, args, options)
        result = args[0] if name == "cuda" else function(*args, **options)
        if name == "double":
            return self._cast(result, DTYPES["float64"])
        return (
            self._cast(result, None) if to_inputs and _is_real(result) and result is not options.get("out") else result
        )

    def _casts_to_inputs(self, name: str, args: Any, options: Mapping[str, Any]) -> bool:
        """`x.dtype` is float64 here. So that is taken to mean the type of the inputs, which allows the most."""
        targets = [options.get("dtype"), *(args[1:] if name in _CASTS else ())]
        return any(getattr(target, "dtype", target) is torch.float64 for target in targets)

    def _cast(self, tensor: Any, dtype: DType | None) -> Any:
        if tensor.is_complex():
            return tensor
        if tensor.is_leaf and tensor.requires_grad and not isinstance(tensor, torch.nn.Parameter):
            return tensor  # it may be asked for its gradient
        self.operations.pending_cast = [dtype]
        return tensor.clone()

    def _with_epsilon(self, args: Any, options: dict[str, Any]) -> tuple[Any, dict[str, Any]]:
        """Its default depends on the type that torch computes in."""
        epsilon = options.get("eps", args[3] if len(args) > 3 else None)
        return args[:3], options | {"eps": 2 * self.steps.wide.u if epsilon is None else epsilon}


class _Operations(TorchDispatchMode):  # type: ignore[misc]
    """Runs each of ATen's operations under its rule, or else as torch's own decomposition of it."""

    def __init__(self, steps: Steps) -> None:
        super().__init__()
        self.steps = steps
        self.pending_cast: list[DType | None] = []  # what the next clone stands for

    @classmethod
    def _should_skip_dynamo(cls) -> bool:
        """Guarding against the compiler imports it, which takes seconds."""
        return False

    def grade(self, tensor: Any) -> Grade:
        """It is kept with the memory, so views share it. A tensor without one is the reference's own constant."""
        if (known := getattr(tensor.untyped_storage(), _GRADE, None)) is not None and known[0] is self.steps:
            return known[1]
        if isinstance(tensor, torch.nn.Parameter):
            return Grade(self.steps.of_inputs.dtype, made=True)
        return Grade(_ours(tensor.dtype) if tensor.dtype in (torch.float16, torch.bfloat16) else FLOAT32, made=True)

    def graded(self, tensor: Any, grade: Grade) -> Any:
        if _is_real(tensor):
            setattr(tensor.untyped_storage(), _GRADE, (self.steps, grade))
        return tensor

    def __torch_dispatch__(self, operation: Any, _: Any, args: Any = (), options: Any = None) -> Any:
        options, name = dict(options or {}), operation.overloadpacket.__name__.strip("_")
        _refuse_unrepeatable(operation, name, args)
        if name == "clone" and self.pending_cast:
            return self._cast(args[0], self.pending_cast.pop())
        if operation.is_view or torch.Tag.inplace_view in operation.tags:
            return operation(*args, **options)
        if name == "local_scalar_dense":
            value = operation(*args)
            return self.steps.scalar(value, self.grade(args[0])) if isinstance(value, float) else value

        wanted = options.get("dtype")
        if wanted is not None:
            options["dtype"] = _wide_type(wanted)
        if "device" in options:
            options["device"] = torch.device("cpu")
        if name == "to_copy":
            result = self.graded(operation(*args, **options), self._promoted(args))
        else:
            result = self._run(operation, _rule_name(name, args, options), _each(self._widened, args), options)
        if wanted is not None and wanted.is_floating_point and wanted != torch.float64:
            return self._cast(result, _ours(wanted))
        return result

    def _widened(self, value: Any) -> Any:
        wide = _widened(value)
        return value if wide is value else self.graded(wide, self.grade(value))

    def _promoted(self, args: Any) -> Grade:
        return self.steps.promoted((self.grade(value) for value in _flat(args) if _is_real(value)), FLOAT32)

    def _cast(self, tensor: Any, dtype: DType | None) -> Any:
        values, grade = self.steps.cast(_array(tensor), self.grade(tensor), dtype)
        return self.graded(torch.empty_like(tensor).copy_(_tensor(values)), grade)

    def _run(self, operation: Any, name: str, args: Any, options: dict[str, Any]) -> Any:
        rule = RULES.get(name)
        if rule is rules.exact or (rule is None and not any(map(_is_real, _flat(args)))):
            grade, result = self._promoted(args), operation(*args, **options)
            tensors = [value for value in _flat(result) if isinstance(value, torch.Tensor)]
            for tensor in tensors:
                self.graded(tensor.zero_() if "empty" in name else tensor, grade)
            self.steps.note(sum(tensor.numel() for tensor in tensors))
            return result
        if rule is not None:
            return self._step(rule, name, operation, args, options)
        decomposition = COMPOSITES.get(name) or decomposition_table.get(operation, operation.decompose)
        with self:
            result = self.as_one(decomposition, args, options)
        if result is NotImplemented:
            raise rules.no_rule(f"torch's {operation.overloadpacket.__name__}")
        return result

    def as_one(self, function: Any, args: Any, options: Mapping[str, Any]) -> Any:
        """Only the results of such a call have to fit the range of their type."""
        self.steps.hidden += 1
        try:
            result = function(*args, **options)
        finally:
            self.steps.hidden -= 1
        if self.steps.hidden or self.steps.noise.exact:
            return result
        with torch.utils._python_dispatch._disable_current_modes():
            given = {value.data_ptr() for value in _flat(args) if _is_real(value)}
            for tensor in _flat(result):
                if _is_real(tensor) and tensor.data_ptr() not in given and 0 not in tensor.stride():
                    values = _array(tensor)
                    values[...] = self.steps.revealed(values, self.grade(tensor))
        return result

    def _step(self, rule: rules.Rule, name: str, operation: Any, args: Any, options: dict[str, Any]) -> Any:
        target = options.get("out", args[0] if operation.overloadpacket.__name__.endswith("_") else None)
        takes_numbers = name not in ("arange", "linspace", "logspace")
        has_real = any(map(_is_real, args))
        operands: dict[int, Operand] = {}
        for place, value in enumerate(args):
            if _is_real(value):
                operands[place] = Operand(_array(value), self.grade(value))
            elif (type(value) is float and takes_numbers) or (type(value) is int and name == "pow" and has_real):
                operands[place] = Operand(np.array(float(value)), None)
        form: list[Any] = []

        def compute(values: Sequence[Array]) -> list[Array]:
            given = list(args)
            for (place, operand), value in zip(operands.items(), values):
                if value is not operand.value:
                    given[place] = _tensor(value) if operand.grade else value.item()
            if target is args[0]:
                given[0] = given[0].clone()
            form[:] = [operation(*given, **options)]
            return [_array(value) for value in _flat(form) if isinstance(value, torch.Tensor)]

        grade = self._promoted(args)
        results = iter(rules.apply(rule, Step(self.steps, name, compute, list(operands.values()), grade)))

        def disturbed(value: Any) -> Any:
            if not isinstance(value, torch.Tensor):
                return value
            found = _tensor(next(results))
            if target is None and found.stride() == value.stride():
                return self.graded(found, grade)
            return self.graded((value if target is None else target).copy_(found), grade)

        return _each(disturbed, form[0])


def _refuse_unrepeatable(operation: Any, name: str, args: Any) -> None:
    is_attention = "attention" in name and not any(type(value) is float and value > 0 for value in args[3:4])
    if torch.Tag.nondeterministic_seeded in operation.tags and not is_attention:
        raise UsageError(
            f"the reference draws random numbers ({name}), so no kernel can match it: call eval() on a module with "
            "dropout, or pass the random values as an input"
        )
    if operation is torch.ops.aten.view.dtype and _is_real(args[0]):
        raise rules.no_rule("a view of a float tensor's bits")


def _rule_name(name: str, args: Any, options: Mapping[str, Any]) -> str:
    """Where an argument changes what kind of operation it is."""
    if name == "sort" and options.get("stable"):
        return "stable_sort"
    accumulates = name in ("index_put", "index_put_impl") and len(args) > 3 and args[3]
    if accumulates or (name == "scatter" and "reduce" in options):
        return "scattered_sum"
    if name == "scatter_reduce" and args[4] in ("amax", "amin"):
        return "scatter"
    if name == "div" and options.get("rounding_mode"):
        return "floor_divide"
    return "index_put" if name == "index_put_impl" else name
