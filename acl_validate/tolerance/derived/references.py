"""Running a user's reference, in NumPy or in torch, for its outputs or for their bound."""

import importlib
from collections.abc import Callable, Mapping, Sequence
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from acl_validate.core.dtypes import DTYPES, Array, DType, widen
from acl_validate.core.errors import UsageError, describe
from acl_validate.tolerance.derived.noise import Noise
from acl_validate.tolerance.derived.spread import derive
from acl_validate.tolerance.derived.steps import Steps, as_passed, is_working_type
from acl_validate.tolerance.derived.table import CHOICES
from acl_validate.tolerance.expected import Expected
from acl_validate.tolerance.precision import Precision

_FRONT_ENDS = {"numpy": "numpy_calls", "torch": "torch_calls"}
_SCALARS_IN_A_ROW = 8  # enough for a few statistics, and too few for a loop over its elements


class Work(NamedTuple):
    outputs: list[Array]
    operations: int
    elements: int  # in the results of all the operations


def evaluate(
    function: Callable[..., Any], arguments: Mapping[str, Any], arrays: str = "numpy", dtype: str = "float32"
) -> list[Array]:
    """The outputs of `function(**arguments)`, with every float in float64. `dtype` is the case's."""
    return measure(function, arguments, arrays, dtype).outputs


def measure(
    function: Callable[..., Any], arguments: Mapping[str, Any], arrays: str = "numpy", dtype: str = "float32"
) -> Work:
    """The same, with what it took."""
    reference = _Reference(function, arguments, arrays)
    steps = reference.steps(Noise(Precision(DTYPES[dtype])))
    return Work(reference.outputs(steps), steps.count, steps.elements)


def expect(
    function: Callable[..., Any],
    arguments: Mapping[str, Any],
    precision: Precision,
    arrays: str = "numpy",
    *,
    input_types: Mapping[str, DType] | None = None,
    output_types: Sequence[DType] = (),
) -> list[Expected]:
    """What is right for each output of `function(**arguments)`. Types that are not given are the case's."""
    reference = _Reference(function, arguments, arrays, input_types, output_types)
    first = reference.steps(Noise(precision))
    outputs = reference.outputs(first)

    def run(serves: DType | None, noise: Noise) -> list[Array]:
        try:
            return reference.outputs(reference.steps(noise, serves))
        except Exception as error:
            if noise.probing:  # as where an index has left its range: nothing can be said of this case
                return [np.zeros(output.size + 1) for output in outputs]
            problem = f"the reference fails when its steps are rounded as a kernel's: {describe(error)}"
            raise UsageError(problem) from error

    served, indices = reference.served_types(), not first.names.isdisjoint(CHOICES)
    by_type = {
        serves: derive(partial(run, serves), precision, indices=indices) for serves in dict.fromkeys(served or [None])
    }
    expected = [by_type[serves][at] for at, serves in enumerate(served)] if len(by_type) > 1 else by_type.popitem()[1]
    if len(outputs) != len(expected) or not all(map(_is_repeated, outputs, expected)):
        raise UsageError(
            "the reference gave two different results for the same inputs: it must not draw random numbers "
            "or keep state between calls. Pass a random mask or a state as an input"
        )
    return expected


def _is_repeated(output: Array, expected: Expected) -> bool:
    """A library may add in another order each time."""
    if output.shape != expected.value.shape:
        return False
    return np.array_equal(output, expected.value) or np.allclose(
        output, expected.value, rtol=1e-12, atol=np.nan_to_num(expected.error) / 1000, equal_nan=True
    )


class _Reference:
    def __init__(
        self,
        function: Callable[..., Any],
        arguments: Mapping[str, Any],
        arrays: str,
        input_types: Mapping[str, DType] | None = None,
        output_types: Sequence[DType] = (),
    ) -> None:
        self.function, self.arrays = function, arrays
        self.input_types, self.output_types = input_types or {}, output_types
        self.tensors = {name: widen(value) for name, value in arguments.items() if isinstance(value, np.ndarray)}
        self.others = {name: value for name, value in arguments.items() if name not in self.tensors}
        self.front_end = importlib.import_module(f"{__package__}.{_FRONT_ENDS[arrays]}")
        self.facts: dict[Any, Any] = {}
        self.rows = max(
            (tensor.size // tensor.shape[-1] for tensor in self.tensors.values() if tensor.ndim and tensor.size),
            default=1,
        )
        if arrays == "numpy":
            # On plain arrays first: its own mistakes then read as usual, and what it imports or caches is plain.
            with np.errstate(all="ignore"):
                function(**{name: tensor.copy() for name, tensor in self.tensors.items()}, **self.others)

    def steps(self, noise: Noise, serves: DType | None = None) -> Steps:
        return Steps(noise, self.facts, serves, most_scalars=_SCALARS_IN_A_ROW * self.rows)

    def served_types(self) -> list[DType | None]:
        """With float inputs of several types, each type of output needs runs of its own. Otherwise this is empty."""
        floats = {dtype for dtype in self.input_types.values() if is_working_type(dtype)}
        return [dtype if is_working_type(dtype) else None for dtype in self.output_types] if len(floats) > 1 else []

    def outputs(self, steps: Steps) -> list[Array]:
        inputs = {
            name: (tensor.copy(), steps.of_input(self.input_types.get(name))) for name, tensor in self.tensors.items()
        }
        try:
            with np.errstate(all="ignore"), steps.running():
                others = {name: as_passed(value) for name, value in self.others.items()}
                found = self.front_end.call(self.function, inputs, others, steps)
        except (TypeError, AttributeError, ValueError) as error:
            if isinstance(error.__cause__, UsageError):  # NumPy has put its own words around it
                raise error.__cause__ from None
            if self.arrays != "numpy" or isinstance(error, UsageError):
                raise
            raise UsageError(f"the derived bound cannot follow this reference: {describe(error):.300}") from error
        outputs = [_as_array(output) for output in found]
        for position, dtype in enumerate(self.output_types[: len(outputs)]):
            outputs[position] = self._last_steps(outputs[position], dtype, steps)
        return outputs

    def _last_steps(self, output: Array, dtype: DType, steps: Steps) -> Array:
        """If an output is coarser than some input, a kernel may take its last steps in the output's type."""
        if output.dtype.kind != "f" or not is_working_type(dtype):
            return output
        coarse = steps.computed_in(dtype)
        floats = (steps.of_input(one) for one in (None, *self.input_types.values()))
        is_coarser = any(coarse.digits < steps.digits(grade).digits for grade in floats)
        return steps.noise.stored(output, coarse) if is_coarser else output


def _as_array(output: Any) -> Array:
    array = np.asarray(output)
    if array.dtype.kind not in "fiub":
        kind = "complex numbers" if array.dtype.kind == "c" else f"{output!r:.60}"
        raise UsageError(f"the reference must return an array of real numbers or a tuple of them, not {kind}")
    return array
