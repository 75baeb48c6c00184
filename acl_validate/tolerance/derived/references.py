"""Running a user's reference, in NumPy or in torch, for its outputs or for their bound."""

import importlib
from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

import numpy as np

from acl_validate.core.dtypes import DTYPES, Array, widen
from acl_validate.core.errors import UsageError, describe
from acl_validate.tolerance.derived.noise import Noise
from acl_validate.tolerance.derived.spread import derive, require_repeatable
from acl_validate.tolerance.derived.steps import Steps
from acl_validate.tolerance.expected import Expected
from acl_validate.tolerance.precision import Precision

FRONT_ENDS = {"numpy": "numpy_functions", "torch": "torch_modes"}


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
    reference, steps = _Reference(function, arguments, arrays), Steps(Noise(Precision(DTYPES[dtype])))
    return Work(reference.outputs(steps), steps.count, steps.elements)


def expect(
    function: Callable[..., Any], arguments: Mapping[str, Any], precision: Precision, arrays: str = "numpy"
) -> list[Expected]:
    """What is right for each output of `function(**arguments)`."""
    reference = _Reference(function, arguments, arrays)
    lengths: dict[Any, int] = {}

    def run(noise: Noise) -> list[Array]:
        return reference.outputs(Steps(noise, lengths))

    expected = derive(run, precision)
    require_repeatable(run, precision, expected)
    return expected


class _Reference:
    def __init__(self, function: Callable[..., Any], arguments: Mapping[str, Any], arrays: str) -> None:
        self.function, self.arrays = function, arrays
        self.arguments = {name: widen(a) if isinstance(a, np.ndarray) else a for name, a in arguments.items()}
        self.front_end = importlib.import_module(f"{__package__}.{FRONT_ENDS[arrays]}")
        if arrays == "numpy":
            # On plain arrays first: its own mistakes then read as usual, and what it imports or caches is plain.
            with np.errstate(all="ignore"):
                function(**{name: a.copy() if isinstance(a, np.ndarray) else a for name, a in self.arguments.items()})

    def outputs(self, steps: Steps) -> list[Array]:
        try:
            with np.errstate(all="ignore"):
                found = self.front_end.call(self.function, self.arguments, steps)
        except (TypeError, AttributeError, ValueError) as error:
            if isinstance(error.__cause__, UsageError):  # NumPy has put its own words around it
                raise error.__cause__ from None
            if self.arrays != "numpy" or isinstance(error, UsageError):
                raise
            raise UsageError(f"the derived bound cannot follow this reference: {describe(error)}") from error
        outputs = [np.asarray(output) for output in found]
        for output, array in zip(found, outputs):
            if array.dtype.kind not in "fiub":
                kind = "complex numbers" if array.dtype.kind == "c" else f"{output!r:.60}"
                raise UsageError(f"the reference must return an array of real numbers or a tuple of them, not {kind}")
        return outputs
