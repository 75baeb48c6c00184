"""What a wrong output is the right answer to: another attribute value, other inputs, or other arithmetic."""

import math
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from acl_validate.core.case import Case
from acl_validate.core.dtypes import DTYPES, Array
from acl_validate.core.policies import Policy
from acl_validate.diagnosis.misreadings import misreadings
from acl_validate.runner.trial import Trial, Verdict
from acl_validate.signatures.attributes import Choice, Flag, Pads, PerAxis
from acl_validate.signatures.cases import make_case, row_of
from acl_validate.signatures.kernels.declaration import Declaration
from acl_validate.signatures.registry import find_signature
from acl_validate.tolerance.precision import Precision

_MOST_ULPS = 4096


class Hypothesis(NamedTuple):
    cause: str
    note: str
    holds: Callable[[], bool]
    # Of a declaration, whose cause is the option's name: the value to declare, and the arithmetic that it allows.
    value: Any = None
    precision: Precision | None = None


def neighbours(case: Case) -> Iterator[tuple[str, str, Case]]:
    """The cases that a kernel may have computed instead, as (name, what differs, case). The likeliest come first."""
    signature, row = find_signature(case.op), row_of(case)
    defaults = signature.defaults(signature.axes(case.shapes))
    changes: list[tuple[str, str, Mapping[str, Any]]] = []
    for name, value in sorted(case.attrs.items(), key=lambda item: item[1] == defaults.get(item[0])):
        kind = signature.all_attributes[name]
        others = [defaults[name]] if name in defaults else []
        if kind.resolves_into and value == defaults[name]:
            continue  # a kernel does not make up an auto_pad
        if isinstance(kind, Choice | Flag):
            others += kind.values if isinstance(kind, Choice) else (False, True)
        elif isinstance(kind, PerAxis | Pads):
            others += [value[::-1], value[:1] * len(value), value[-1:] * len(value)]
            others += [tuple(pair[::-1] for pair in value)] if isinstance(kind, Pads) else []
        for other in dict.fromkeys(others):
            if other != value and name in row:
                changes.append((name, f"{name}={kind.text(other)}", signature.change(name, other)))
    changes += [(name, f"{name} left out", {name: None}) for name in case.inputs if signature.inputs[name].optional]
    for name, text, change in changes:
        try:
            neighbour = make_case(case.op, row | dict(change))
        except Exception:  # a user's operator may refuse a case with any exception
            continue
        yield name, text, neighbour


def other_cases(
    trial: Trial, outputs: Sequence[Array], kernel: Declaration, policy: Policy | None
) -> Iterator[Hypothesis]:
    case = trial.case

    def matches(other: Case, inputs: Mapping[str, Array]) -> Callable[[], bool]:
        def holds() -> bool:
            try:
                verdict = Trial(other, inputs={name: inputs[name] for name in other.inputs}).judge(
                    outputs, kernel, policy
                )
            except Exception:  # and so may its reference
                return False
            return verdict.passed and _checks_as_much(verdict, trial.judge(outputs, kernel, policy))

        return holds

    if "+again" in case.data:
        note = "the output is the answer to the previous call, which had the same shapes"
        yield Hypothesis("a stale result", note, matches(case, trial.earlier_inputs()))
    for name, text, other in neighbours(case):
        if other.outputs == case.outputs and all(case.inputs[item] == tensor for item, tensor in other.inputs.items()):
            yield Hypothesis(f"matches another {name}", f"the output matches {text}", matches(other, trial.inputs))
    for cause, note, inputs in misreadings(case, trial.inputs):
        yield Hypothesis(cause, note, matches(case, inputs))
    names = list(case.inputs)[:2]
    if len(names) == 2 and case.inputs[names[0]] == case.inputs[names[1]]:
        swapped = {**trial.inputs, names[0]: trial.inputs[names[1]], names[1]: trial.inputs[names[0]]}
        yield Hypothesis("swapped inputs", f"the output matches {' and '.join(names)} swapped", matches(case, swapped))


def _checks_as_much(verdict: Verdict, first: Verdict) -> bool:
    """A reading under which little can be judged explains nothing."""
    unchecked, before = (sum(comparison.unchecked for comparison in v.comparisons) for v in (verdict, first))
    return unchecked - before < max(first.wrong / 2, 1)


def declarations(trial: Trial, outputs: Sequence[Array], verdict: Verdict) -> Iterator[Hypothesis]:
    """Shortcuts that the kernel could have declared, under which this output would be right."""
    precision = verdict.precision
    options: list[tuple[str, Any, Any]] = [("flush", True, True)]
    if precision.dtype.kind == "float":
        options += [
            *(("input_precision", name, name) for name in _input_precisions(trial.case)),
            ("algorithm", "winograd", "winograd"),
            ("algorithm", "fft", "fft"),
            ("summation", "sequential", "sequential"),
        ]
        narrower = (DTYPES[name] for name in ("float32", "float16", "bfloat16"))
        options += [
            ("accumulate", dtype.name, dtype) for dtype in narrower if dtype.digits < precision.accumulator.digits
        ]
        other = "ignore" if precision.nan == "propagate" else "propagate"
        options.append(("nan", other, other))
    elif precision.dtype.kind == "quantized":
        options += [("requantize", "fixed_point", "fixed_point"), ("accumulate", "float32", DTYPES["float32"])]
    if ulps := _ulps_needed(trial, outputs, verdict):
        options.append(("ulps", ulps, ulps))
    for name, shown, value in options:
        if getattr(precision, name) != value:
            declared = replace(precision, **{name: value})

            def holds(declared: Precision = declared) -> bool:
                try:
                    found = trial.judge_as(outputs, declared)
                except Exception:  # a user's bound need not provide for every declaration
                    return False
                return found.passed and _checks_as_much(found, verdict)

            yield Hypothesis(name, "", holds, shown, declared)


def _input_precisions(case: Case) -> list[str]:
    """A 16-bit input has no digits to lose. Kernels on packed weights often quantise their activations."""
    shorter = ["tf32", "bfloat16"] if DTYPES[case.dtype].storage.itemsize > 2 else []
    return shorter + (["int8/32", "int8/256", "int8/row", "uint8/row"] if case.packed and "a" in case.inputs else [])


def _ulps_needed(trial: Trial, outputs: Sequence[Array], verdict: Verdict) -> int | None:
    """The power of two that covers the worst error, if it is small enough to be an approximation's."""
    position = verdict.first_failed
    dtype, wrong = trial.case.outputs[position].dtype, verdict.comparisons[position].wrong
    if dtype.kind != "float" or not wrong.any():
        return None
    value = verdict.expected[position].value[wrong].astype(np.float64)
    worst = float((np.abs(outputs[position][wrong].astype(np.float64) - value) / dtype.spacing(value)).max())
    return 2 ** max(math.ceil(math.log2(worst)), 0) if 0 < worst <= min(_MOST_ULPS, 2 ** (dtype.digits // 2)) else None
