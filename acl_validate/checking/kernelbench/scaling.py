"""Which of the file's numbers to lower so that its model fits this machine, and which are sizes that may vary.

Both are found on torch's meta device, where tensors have shapes and take no memory.
"""

import math
from collections.abc import Iterator, Mapping, Sequence
from typing import Any, NamedTuple

import torch

from acl_validate.checking.kernelbench.models import built
from acl_validate.checking.kernelbench.source import FUNCTIONS, Number, Source
from acl_validate.checking.kernelbench.watching import Watching
from acl_validate.core.errors import UsageError, describe
from acl_validate.core.shapes import Shape

Values = Mapping[Number, int]

_LEAST = 8  # no number is lowered beyond this
_WORTHWHILE = (0.8, 0.98)  # a step must leave at most that share of the elements; the second is a last resort


class Outline(NamedTuple):
    shapes: Sequence[Shape]  # of the inputs that are tensors
    arguments: str  # all that is not a tensor's values, for the model and for its call
    elements: int
    runs: bool  # whether the forward pass could be followed on shapes alone


def outline(source: Source, values: Values) -> Outline:
    """Raises a UsageError if the file cannot make its model and inputs with those values."""
    try:
        with torch.device("meta"), Watching():
            module = source.run(values)
            for name in ("Model", "get_inputs"):
                if not callable(getattr(module, name, None)):
                    raise UsageError(f"it does not define {name}; it needs Model, {' and '.join(FUNCTIONS)}")
            arguments, inputs = init_inputs(module), as_list(module.get_inputs())
            model = built(module.Model, arguments)
    except Exception as error:
        raise UsageError(f"{source.file}: {describe(error)}") from None
    tensors = [item for item in inputs if isinstance(item, torch.Tensor)]
    try:
        with torch.device("meta"), torch.no_grad(), Watching() as forward:
            model(*inputs)
        runs = True
    except Exception:
        runs = False
    elements = forward.elements + sum(tensor.numel() for tensor in (*tensors, *model.parameters(), *model.buffers()))
    others = [item for item in inputs if not isinstance(item, torch.Tensor)]
    parameters = [tuple(parameter.shape) for parameter in model.parameters()]
    return Outline([tuple(tensor.shape) for tensor in tensors], repr([arguments, others, parameters]), elements, runs)


def as_list(returned: Any) -> list[Any]:
    return list(returned) if isinstance(returned, list | tuple) else [] if returned is None else [returned]


def init_inputs(module: Any) -> Any:
    found = module.get_init_inputs() if hasattr(module, "get_init_inputs") else []
    return found if isinstance(found, dict) else as_list(found)


def _changed(source: Source, values: Values, before: Outline) -> Outline | None:
    try:
        after = outline(source, values)
    except UsageError:
        return None
    return after if after.runs or not before.runs else None


def _groups(values: Values, *, alone: bool) -> list[Sequence[Number]]:
    """Each number alone, and then those that are equal, since they may have to stay so."""
    equal = {value: [number for number in values if values[number] == value] for value in values.values()}
    together = [group for group in equal.values() if len(group) > 1 or not alone]
    return [*([number] for number in values if alone), *together]


def scaled_down(source: Source, most_elements: int) -> Values:
    """Halve numbers in turn. The model's own sizes go last, since a kernel is likelier to be written for those."""
    values: Values = {number: number.value for number in source.numbers}
    now = outline(source, values)
    while now.elements > most_elements:
        steps = list(_halvings(source, values, now))
        for share in _WORTHWHILE:
            if useful := [step for step in steps if step.outline.elements <= share * now.elements]:
                break
        else:
            return values
        _, _, values, now = min(useful, key=lambda step: (step.changes_model, -step.number, step.outline.elements))
    return values


class _Halving(NamedTuple):
    changes_model: bool
    number: int  # the least of those that it halves
    values: Values
    outline: Outline


def _halvings(source: Source, values: Values, now: Outline) -> Iterator[_Halving]:
    large = {number: value for number, value in values.items() if value >= 2 * _LEAST}
    # Without a forward pass nothing would show that equal numbers had to stay equal.
    for group in filter(None, [*_groups(large, alone=now.runs), list(large)]):
        halved = {**values, **{number: math.ceil(values[number] / 2) for number in group}}
        if (after := _changed(source, halved, now)) is not None:
            yield _Halving(after.arguments != now.arguments, min(map(values.__getitem__, group)), halved, after)


def named_shapes(source: Source, values: Values) -> tuple[list[list[str]], list[Number]]:
    """The inputs' shapes in terms of the numbers that can change while the model stays the same, and those numbers."""
    now = outline(source, values)
    axes = [[str(length) for length in shape] for shape in now.shapes]
    free: list[Number] = []
    for group in _groups(values, alone=now.runs):
        number, value = group[0], values[group[0]]
        after = _changed(source, {**values, **dict.fromkeys(group, 2 * value)}, now)
        if after is None or after.arguments != now.arguments or list(map(len, after.shapes)) != list(map(len, axes)):
            continue
        moved = [
            (position, axis, old, new)
            for position, pair in enumerate(zip(now.shapes, after.shapes))
            for axis, (old, new) in enumerate(zip(*pair))
            if old != new
        ]
        is_plain = all(axes[at][axis].isdigit() and new == 2 * old and old % value == 0 for at, axis, old, new in moved)
        if moved and is_plain and all(number.name != other.name for other in free):
            free.append(number)
            for position, axis, old, _ in moved:
                axes[position][axis] = number.name if old == value else f"{old // value}*{number.name}"
    return axes, free
