"""The types that a kernel's outputs must have. The reference shows them, when it runs in the case's own type."""

from typing import Any

import numpy as np

from acl_validate.checking.calls import as_tuple
from acl_validate.checking.data import ordinary_inputs
from acl_validate.checking.kernel import OutputType
from acl_validate.checking.survey import Survey
from acl_validate.core.dtypes import DTYPES, INTEGERS, Array, DType, storage_name
from acl_validate.core.errors import UsageError

_WIDE_FLOATS = ("float32", "float64")


def output_types(survey: Survey, dtype: str) -> list[OutputType]:
    problem, count = survey.problem, len(survey.outputs)
    given = list(problem.output_dtypes) or [None]
    if len(given) not in (1, count):
        raise UsageError(f"`output_dtypes` lists {len(given)} types, but the reference has {count} outputs")
    case = DTYPES[dtype]
    of_inputs = [operand.dtype_in(dtype) for operand in problem.operands]
    return [
        OutputType(chosen) if chosen else _accepted(native, case, of_inputs)
        for chosen, native in zip(given * (count // len(given)), _native_types(survey, dtype))
    ]


def _accepted(native: DType, case: DType, of_inputs: list[DType]) -> OutputType:
    """A reference often ends in a wider float than its inputs have, by promotion or for lack of a last cast."""
    if native.kind != "float":
        narrower = [name for name in INTEGERS if DTYPES[name].digits < native.digits and native.name == "int64"]
        return OutputType(native.name, narrower)
    usual = case if case.kind == "float" and case.storage.itemsize > 1 else DTYPES["float32"]
    if native.digits <= usual.digits or native in of_inputs:
        return OutputType(native.name)
    return OutputType(
        usual.name, [name for name in _WIDE_FLOATS if usual.digits < DTYPES[name].digits <= native.digits]
    )


def _native_types(survey: Survey, dtype: str) -> list[DType]:
    problem = survey.problem
    inputs = ordinary_inputs(problem, survey.base, dtype)
    try:
        given = {name: _tensor(array) if problem.arrays == "torch" else array for name, array in inputs.items()}
        with np.errstate(all="ignore"):
            outputs = as_tuple(problem.forward(**given, **problem.first_scalars, dtype=dtype))
        return [DTYPES[_type_name(output)] for output, _ in zip(outputs, survey.outputs, strict=True)]
    except Exception:  # it uses an operation that this type lacks, or constants of another type
        wide = DTYPES["float64" if dtype == "float64" else "float32"]
        return [wide if found.dtype.kind == "f" else DTYPES[storage_name(found.dtype)] for found in survey.outputs]


def _tensor(array: Array) -> Any:
    import torch

    as_integers = torch.from_numpy(array.view(f"i{array.itemsize}").copy())
    return as_integers.view(getattr(torch, storage_name(array.dtype)))


def _type_name(output: Any) -> str:
    return str(output.dtype if hasattr(output, "dtype") else np.asarray(output).dtype).removeprefix("torch.")
