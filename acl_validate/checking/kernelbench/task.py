"""From the two files to the arguments of a check."""

import inspect
import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import torch

from acl_validate.backends.tensors import to_array
from acl_validate.checking.calls import copy_of
from acl_validate.checking.kernelbench.models import OnTensors, Recipe, built, set_mode, state_to_share
from acl_validate.checking.kernelbench.scaling import as_list, init_inputs, named_shapes, outline, scaled_down
from acl_validate.checking.kernelbench.source import Source, parse
from acl_validate.checking.kernelbench.watching import Drawn, Watching
from acl_validate.checking.problem import Problem, read_problem
from acl_validate.core.dtypes import Array
from acl_validate.core.errors import UsageError, describe
from acl_validate.core.limits import DEFAULT_LIMITS

_INSIDE_0_AND_1 = (2.0**-7, 1 - 2.0**-7)  # bfloat16 holds both


@dataclass(frozen=True)
class Task:
    problem: Problem
    kernel: Recipe
    sizes: Mapping[str, tuple[int, int]]  # for each number that was lowered or varies: the file's, and ours
    varied: Sequence[str]


def read_task(
    reference_file: str, kernel_file: str, *, dtypes: Any, most_elements: int, seed: int, fixed: bool, evaluating: bool
) -> Task:
    source = Source(reference_file)
    parse(kernel_file)
    values = scaled_down(source, most_elements)
    if (elements := outline(source, values).elements) > max(most_elements, DEFAULT_LIMITS.max_elements):
        raise UsageError(f"{reference_file}: no smaller sizes were found than some that take {elements:,} elements")
    try:
        with Watching() as watching:
            module = source.run(values)
            torch.manual_seed(seed)
            arguments, inputs = init_inputs(module), as_list(module.get_inputs())
            torch.manual_seed(seed)
            model = built(module.Model, arguments)
    except Exception as error:
        raise UsageError(f"{reference_file}: {describe(error)}") from None
    # As in KernelBench, a batch norm takes the statistics of its batch.
    training = not evaluating and any(getattr(part, "track_running_stats", False) for part in model.modules())
    set_mode(model, training)
    others = {position: item for position, item in enumerate(inputs) if not isinstance(item, torch.Tensor)}
    tensors = {name: item for name, item in zip(_input_names(model, inputs), inputs) if isinstance(item, torch.Tensor)}
    if not tensors:
        raise UsageError(f"{reference_file}: get_inputs() returns no tensor")
    shared, reference = state_to_share(model), OnTensors(model, others)

    drawn = {name: watching.drawn(tensor) for name, tensor in tensors.items()}
    axes, free = named_shapes(source, values) if all(drawn.values()) and not fixed else ([], [])
    as_given = {name: tuple(tensor.shape) for name, tensor in tensors.items()}
    shapes: dict[str, Any] = dict(zip(tensors, axes)) if axes else as_given
    types = {name: tensor.dtype for name, tensor in tensors.items()}
    usual = next((dtype for dtype in types.values() if dtype.is_floating_point), torch.float32)
    example = {number.name: values[number] for number in free}
    problem = read_problem(
        Path(kernel_file).stem,
        reference,
        shapes=shapes,
        dtypes=dtypes or [usual],
        arrays="torch",
        sizes={number.name: range(1, number.value + 1) for number in free},
        input_dtypes={name: dtype for name, dtype in types.items() if dtype != usual},
        domains=_domains(module, reference, tensors, drawn, example),
    )
    lowered = {number.name: (number.value, value) for number, value in values.items() if value != number.value}
    recipe = Recipe(os.path.abspath(kernel_file), seed, arguments, others, shared, training, lowered)
    sizes = {number.name: (number.value, values[number]) for number in free} | lowered
    return Task(replace(problem, example=example), recipe, sizes, list(example))


def _input_names(model: Any, inputs: Sequence[Any]) -> list[str]:
    parameters = inspect.signature(model.forward).parameters.values()
    names = [parameter.name for parameter in parameters if parameter.kind <= parameter.POSITIONAL_OR_KEYWORD]
    return [*names, *(f"input{position}" for position in range(len(names), len(inputs)))]


def _domains(
    module: Any,
    reference: OnTensors,
    tensors: Mapping[str, torch.Tensor],
    drawn: Mapping[str, Drawn | None],
    sizes: Mapping[str, int],
) -> dict[str, Any]:
    """Plain random floats give way to our patterns. Any other input may have a structure that the kernel relies on."""
    domains: dict[str, Any] = {}
    uniform = [name for name, how in drawn.items() if how is not None and how.kind == "uniform"]
    if uniform and not _takes_any_values(reference, tensors, uniform):
        domains |= dict.fromkeys(uniform, _INSIDE_0_AND_1)
    for position, (name, how) in enumerate(drawn.items()):
        if how is None or (how.kind != "integers" and not tensors[name].is_floating_point()):
            domains[name] = partial(_from_the_file, module.get_inputs, position)
        elif how.kind == "integers":
            low, end = how.limits
            counted = [size for size, value in sizes.items() if value == end]
            domains[name] = partial(_integers, low, end, counted)
    return domains


def _takes_any_values(reference: OnTensors, tensors: Mapping[str, torch.Tensor], names: Sequence[str]) -> bool:
    inputs = [torch.randn_like(tensor) if name in names else tensor.clone() for name, tensor in tensors.items()]
    try:
        return not any(output.isnan().any() for output in as_list(copy_of(reference)(*inputs)))
    except Exception:
        return False


def _from_the_file(get_inputs: Any, position: int, rng: np.random.Generator) -> Array:
    with torch.random.fork_rng([]), Watching():
        torch.manual_seed(int(rng.integers(2**31)))
        tensor = [item for item in as_list(get_inputs()) if isinstance(item, torch.Tensor)][position]
    return to_array(tensor.double() if tensor.is_floating_point() else tensor)


def _integers(low: int, end: int, counted: Sequence[str], **given: Any) -> Array:
    """Indices end at the size that they count along, which is one of those in `counted`."""
    end = min((given[name] for name in counted), default=end)
    return np.asarray(given["rng"].integers(low, max(end, low + 1), given["shape"]))
