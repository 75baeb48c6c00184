"""The words after a pattern in `data`, which say how the kernel is called: their spelling, and what each requires."""

import re
from functools import lru_cache

from acl_validate.core.case import MODIFIERS, Case
from acl_validate.core.errors import InvalidCase, require, unknown
from acl_validate.signatures.cases.views import views_of
from acl_validate.signatures.registry import find_signature

_PATTERN = re.compile(r"[a-z][a-z0-9_]*")
_MOST_CALLS = 100_000
# What must follow each word, and how to say so. A view's arguments are checked with the case's shapes.
_ARGUMENTS = {
    "strided": (r"(\.\w+)*", "+strided, +strided.VIEW or +strided.VIEW.INPUT"),
    "in_place": (r"\.\w+", "+in_place.INPUT, such as +in_place.x"),
    "constant": (r"\.\w+", "+constant.INPUT, such as +constant.y"),
    "repeat": (r"\.[1-9][0-9]{0,8}", "+repeat.COUNT, such as +repeat.100"),
}
# These have a value where an input has no elements: a sum of nothing is 0, and a product of nothing is 1.
EMPTY_SUMS = (
    *("reduce_sum", "reduce_sum_square", "reduce_prod"),
    *("matmul", "gemm", "integer_gemm", "fully_connected", "conv", "conv_transpose"),
)


def parse_data(value: object) -> str:
    """`data` in its one spelling."""
    return _spelling_of(str(value))


@lru_cache(1024)
def _spelling_of(value: str) -> str:
    pattern, *modifiers = (word.strip() for word in value.lower().split("+"))
    require(_PATTERN.fullmatch(pattern), f"{value!r} is not the name of an input pattern")
    for modifier in modifiers:
        word = modifier.partition(".")[0]
        if word not in MODIFIERS:
            raise InvalidCase(unknown("modifier", word, MODIFIERS))
        arguments, form = _ARGUMENTS.get(word, ("", f"+{word}"))
        require(re.fullmatch(word + arguments, modifier, re.ASCII), f"+{modifier:.80} must be written {form}")
    return "+".join((pattern, *sorted(set(modifiers))))


def check_modifiers(case: Case) -> None:
    """Raises InvalidCase where the case cannot be called as its `data` says."""
    for word in ("in_place", "repeat"):
        require(len(case.arguments(word)) < 2, f"+{word} is given twice")
    require(calls_of(case) <= _MOST_CALLS, f"+repeat takes up to {_MOST_CALLS:,} calls")
    if shared_memory(case) is not None:
        require("strided" not in case.modifiers, "with +in_place, name the views: +strided.VIEW")
    if "empty" in case.modifiers and not case.invalid:
        _check_empty(case)
    for (name,) in case.arguments("constant"):
        if name not in case.inputs:
            raise InvalidCase(unknown("input", name, case.inputs))
    views_of(case)


def constant_inputs(case: Case) -> list[str]:
    """The inputs that a runtime gets as part of its model. +fed makes none so, and +constant.INPUT one more."""
    inputs = find_signature(case.op).inputs
    usual = [] if "fed" in case.modifiers else [name for name in case.inputs if inputs[name].constant]
    if len(usual) == len(case.inputs):
        usual = usual[1:]  # a model of constants alone would be worked out as it loads, and no kernel would run
    added = [name for (name,) in case.arguments("constant")]
    return [name for name in case.inputs if name in usual or name in added]


def calls_of(case: Case) -> int:
    """How often the case asks to be called."""
    return next((int(count) for (count,) in case.arguments("repeat")), 1)


def shared_memory(case: Case) -> tuple[str, int] | None:
    """For a call in place: the input, and the position of the output that is the same memory."""
    for (name,) in case.arguments("in_place"):
        if name not in case.inputs:
            raise InvalidCase(unknown("input", name, case.inputs))
        require(
            case.inputs[name] in case.outputs, f"+in_place.{name} needs an output with the shape and type of {name}"
        )
        return name, case.outputs.index(case.inputs[name])
    return None


def has_no_output(case: Case) -> bool:
    return all(0 in tensor.shape for tensor in case.outputs)


def _check_empty(case: Case) -> None:
    empty = [tensor for tensor in (*case.inputs.values(), *case.outputs) if 0 in tensor.shape]
    require(empty, "+empty needs an axis of size 0")
    require(case.outputs, "there would be no outputs")
    has_no_scales = case.attrs.get("scale") == () or any(tensor.dtype.per_channel for tensor in empty)
    require(not has_no_scales, "a tensor with a scale for each channel cannot be empty")
    if "stride" in case.attrs:
        require(all(0 not in tensor.shape[2:] for tensor in empty), "no window fits a spatial axis of size 0")
    if "updates" in case.inputs:
        require(0 in case.shapes["updates"], "an empty tensor has no place for the updates")
    if not has_no_output(case) and case.op != "concat":
        require(case.op in EMPTY_SUMS, "the operator defines no value for an empty input")
        require(case.attrs.get("groups", 1) == 1, "no channels cannot be split into groups")
        if case.op == "fully_connected":
            require(case.shapes["x"][case.attrs["axis"] :] == (0,), "an empty sum must be over the last axis alone")
