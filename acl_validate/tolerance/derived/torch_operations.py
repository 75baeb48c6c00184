"""A dispatch mode that runs each of torch's operations as a step, in float64."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np
import torch
from torch._decomp import decomposition_table
from torch.utils._python_dispatch import TorchDispatchMode, _disable_current_modes

from acl_validate.core.dtypes import DTYPES, Array, DType
from acl_validate.core.errors import UsageError
from acl_validate.tolerance.derived import rules
from acl_validate.tolerance.derived.steps import FLOAT32, Grade, Operand, Step, Steps, is_working_type
from acl_validate.tolerance.derived.table import RULES, apply, no_rule
from acl_validate.tolerance.derived.torch_composites import COMPOSITES

_GRADE = "acl_validate_grade"
_CASTS = ("to_copy", "convert_element_type")
# A kernel for one of these must not overflow in a narrow type. For others, such as the losses, torch's own do.
_HIDDEN = ("norm", "softmax", "logsumexp", "var", "std", "addmm", "addmv", "addbmm")
_TAKE_NUMBERS = (rules.arithmetic, rules.addition, rules.power, rules.remainder, rules.comparison)
_PLACE_OF_GROUPS = {"convolution": 8, "convolution_backward": 9}
_RANGES = ("arange", "linspace", "logspace")  # their length must not move with a rounded step


def is_real(value: Any) -> bool:
    return isinstance(value, torch.Tensor) and (value.dtype.is_floating_point or value.dtype.is_complex)


def array_of(tensor: Any) -> Array:
    array: Array = tensor.numpy(force=True)
    return array


def each(function: Callable[[Any], Any], values: Any) -> Any:
    """Arguments and results nest no deeper than lists of tensors."""
    if type(values) in (list, tuple):
        return type(values)([each(function, value) for value in values])
    return function(values)


def _tensors(values: Any) -> list[Any]:
    if isinstance(values, list | tuple):
        return [tensor for value in values for tensor in _tensors(value)]
    return [values] if isinstance(values, torch.Tensor) else []


def _tensor_of(array: Array) -> Any:
    return torch.from_numpy(np.asarray(array))


def _wide_type(dtype: Any) -> Any:
    return torch.complex128 if dtype.is_complex else torch.float64 if dtype.is_floating_point else dtype


def _our_type(dtype: Any) -> DType:
    name = str(dtype.to_real() if dtype.is_complex else dtype).removeprefix("torch.")
    if name not in DTYPES:
        raise no_rule(f"a cast to {dtype}")
    return DTYPES[name]


class Operations(TorchDispatchMode):  # type: ignore[misc]
    """An operation that has no rule runs as its decomposition, ours or else torch's own."""

    def __init__(self, steps: Steps) -> None:
        super().__init__()
        self.steps = steps
        self._copies: dict[int, tuple[Any, Any]] = {}  # of the tensors from outside, each with its original
        self._next_cast: DType | None = None  # what the next clone stands for

    @classmethod
    def _should_skip_dynamo(cls) -> bool:
        """Guarding against the compiler imports it, which takes seconds."""
        return False

    def grade(self, tensor: Any) -> Grade:
        """It is kept with the memory, so views share it. A tensor without one is the reference's own."""
        noted: tuple[Steps, Grade] | None = getattr(tensor.untyped_storage(), _GRADE, None)
        if noted is not None and noted[0] is self.steps:
            return noted[1]
        dtype = _our_type(tensor.dtype)
        if isinstance(tensor, torch.nn.Parameter):
            return self.steps.of_input(dtype if dtype.digits <= FLOAT32.digits else None)
        return Grade(dtype if is_working_type(dtype) and dtype.digits < FLOAT32.digits else FLOAT32)

    def graded(self, tensor: Any, grade: Grade) -> Any:
        if is_real(tensor):
            setattr(tensor.untyped_storage(), _GRADE, (self.steps, grade))
        return tensor

    def widened(self, value: Any) -> Any:
        """A parameter or a buffer gets one copy for the whole run, so the run sees its own writes and leaves none."""
        if not isinstance(value, torch.Tensor) or (value.is_cpu and value.dtype == _wide_type(value.dtype)):
            return value
        if id(value) not in self._copies:
            with _disable_current_modes():
                self._copies[id(value)] = (
                    self.graded(value.to("cpu", _wide_type(value.dtype)), self.grade(value)),
                    value,
                )
        return self._copies[id(value)][0]

    def cast(self, tensor: Any, dtype: DType) -> Any:
        """For a cast that torch takes for no operation. It goes by way of a clone, so that autograd records it."""
        if not is_real(tensor) or (tensor.is_leaf and tensor.requires_grad):  # it may be asked for its gradient
            return tensor
        self._next_cast = dtype
        return tensor.clone()

    def __torch_dispatch__(self, operation: Any, _: Any, args: Any = (), options: Any = None) -> Any:
        options = dict(options or {})
        name = operation.overloadpacket.__name__.strip("_").removeprefix("special_")
        _refuse_unrepeatable(operation, name, args)
        if operation.is_view or torch.Tag.inplace_view in operation.tags:
            return operation(*args, **options)
        args = each(self.widened, args)
        if name == "clone" and self._next_cast is not None:
            dtype, self._next_cast = self._next_cast, None
            return self._cast(args[0], dtype)
        if name == "local_scalar_dense":
            value = operation(*args)
            return self.steps.scalar(value, self.grade(args[0])) if isinstance(value, float) else value

        if name == "convert_element_type":
            operation, args, options = torch.ops.aten._to_copy.default, args[:1], {"dtype": args[1]}
        wanted = options.get("dtype")
        if wanted is not None:
            options["dtype"] = _wide_type(wanted)
        if "device" in options:
            options["device"] = torch.device("cpu")
        self.steps.backward = torch._C._current_graph_task_id() != -1
        narrower = _our_type(wanted) if wanted is not None and wanted != options["dtype"] else None
        if name in _CASTS:
            result = self.graded(operation(*args, **options), self.steps.moved(self._grades(args)))
        elif narrower is not None and RULES.get(name) is not rules.exact and args and is_real(args[0]):
            return self._run(operation, name, (self._cast(args[0], narrower), *args[1:]), options)
        else:
            result = self._run(operation, name, args, options)
        return result if narrower is None else self._cast(result, narrower)

    def _grades(self, args: Any) -> list[Grade]:
        return [self.grade(tensor) for tensor in _tensors(args) if is_real(tensor)]

    def _cast(self, tensor: Any, dtype: DType) -> Any:
        values, grade = self.steps.cast(array_of(tensor), self.grade(tensor), dtype)
        return self.graded(torch.empty_like(tensor).copy_(_tensor_of(values)), grade)

    def _run(self, operation: Any, name: str, args: Any, options: dict[str, Any]) -> Any:
        name = _rule_name(name, args, options)
        rule, grades = RULES.get(name), self._grades(args)
        if rule is rules.exact or (rule is None and not grades):
            return self._exactly(operation, name, args, options, self.steps.moved(grades))
        if rule is not None:
            return self._step(rule, name, operation, args, options)

        target = options.pop("out", args[0] if _is_in_place(operation) else None)
        if target is not None:
            operation = getattr(torch.ops.aten, operation.overloadpacket.__name__.removesuffix("_"))
        decomposition = COMPOSITES.get(name) or decomposition_table.get(operation)
        decomposition = decomposition or (operation if target is not None else operation.decompose)
        with self:
            result = self.as_one(decomposition, args, options, hidden=any(part in name for part in _HIDDEN))
            if result is NotImplemented:
                raise no_rule(f"torch's {operation.overloadpacket.__name__}")
            return result if target is None else _sized_like(target, result).copy_(result)

    def _exactly(self, operation: Any, name: str, args: Any, options: Mapping[str, Any], grade: Grade) -> Any:
        result = operation(*args, **options)
        tensors = _tensors(result)
        for tensor in tensors:
            self.graded(tensor.zero_() if "empty" in name else tensor, grade)
        gives_indices = len(tensors) > 1 and tensors[-1].dtype == torch.int64
        self.steps.note("argmax" if gives_indices else name, sum(tensor.numel() for tensor in tensors))
        return result

    def as_one(self, function: Any, args: Any, options: Mapping[str, Any], hidden: bool) -> Any:
        """If its inner values are `hidden`, only its results have to fit the range of their type."""
        with self.steps.as_one_operation(hidden):
            result = function(*args, **options)
        if not hidden or self.steps.hidden or self.steps.noise.exact:
            return result
        with _disable_current_modes():
            given = {tensor.data_ptr() for tensor in _tensors(args)}
            for tensor in _tensors(result)[:1]:
                if is_real(tensor) and tensor.data_ptr() not in given and 0 not in tensor.stride():
                    values = array_of(tensor)
                    values[...] = self.steps.revealed(values, self.grade(tensor))
        return result

    def _operands(self, rule: rules.Rule, name: str, args: Any) -> dict[int, Operand]:
        """By their positions."""
        has_real, takes_numbers = any(map(is_real, args)), rule in _TAKE_NUMBERS and name not in _RANGES
        operands = {}
        for place, value in enumerate(args):
            if is_real(value):
                operands[place] = Operand(array_of(value), self.grade(value))
            elif takes_numbers and place < 2 and (type(value) is float or (type(value) is int and has_real)):
                operands[place] = Operand(np.array(float(value)), None)
        return operands

    def _step(self, rule: rules.Rule, name: str, operation: Any, args: Any, options: dict[str, Any]) -> Any:
        operands, in_place = self._operands(rule, name, args), _is_in_place(operation)
        target = args[0] if in_place else options.get("out")
        if "out" in options:
            options["out"] = options["out"].new_empty(0)  # it may be an operand too
        latest: list[Any] = []

        def compute(values: Sequence[Array]) -> list[Array]:
            given = list(args)
            for (place, operand), value in zip(operands.items(), values):
                if value is not operand.value:
                    given[place] = _tensor_of(value) if operand.grade else value.item()
            if in_place:
                given[0] = given[0].clone()
            latest[:] = [operation(*given, **options)]
            return [array_of(tensor).copy() if "out" in options else array_of(tensor) for tensor in _tensors(latest)]

        step = Step(self.steps, name, compute, list(operands.values()), self.steps.promoted(self._grades(args)))
        results = iter(apply(rule, step))
        if name in _PLACE_OF_GROUPS:  # in float64, torch takes them one by one
            self.steps.count += args[_PLACE_OF_GROUPS[name]] // 4

        def disturbed(value: Any) -> Any:
            if not isinstance(value, torch.Tensor):
                return value
            found = _tensor_of(next(results))
            if target is None and found.stride() == value.stride():
                return self.graded(found, step.grade)
            return self.graded((value if target is None else _sized_like(target, found)).copy_(found), step.grade)

        return each(disturbed, latest[0])


def _is_in_place(operation: Any) -> bool:
    name: str = operation.overloadpacket.__name__
    return name.endswith("_") and not name.endswith("__")


def _sized_like(target: Any, result: Any) -> Any:
    return target if target.shape == result.shape else target.resize_(result.shape)


def _refuse_unrepeatable(operation: Any, name: str, args: Any) -> None:
    if torch.Tag.nondeterministic_seeded in operation.tags:
        raise UsageError(
            f"the reference draws random numbers ({name}), so no kernel can match it: call eval() on a module with "
            "dropout, or pass the random values as an input"
        )
    if operation is torch.ops.aten.view.dtype and (is_real(args[0]) or args[1].is_floating_point):
        raise no_rule("a view of a float tensor's bits")


def _rule_name(name: str, args: Any, options: Mapping[str, Any]) -> str:
    """Where an argument changes what kind of operation it is."""
    if name == "sort" and options.get("stable"):
        return "stable_sort"
    if name in ("add", "sub") and options.get("alpha", 1) != 1:
        return f"scaled_{name}"
    if name in ("index_put", "index_put_impl", "put"):
        return "scattered_sum" if len(args) > 3 and args[3] else "index_put"
    if name == "scatter" and "reduce" in options:
        return "scattered_sum"
    if name in ("scatter_reduce", "index_reduce"):
        return {"amax": "scatter", "amin": "scatter", "prod": f"{name}_prod"}.get(args[4], "scattered_sum")
    if name == "div" and options.get("rounding_mode"):
        return "floor_divide"
    if name == "ldexp" and is_real(args[1]):
        return "power"
    return name
