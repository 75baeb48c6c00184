"""What must hold of every operator's precommit suite."""

import functools
import importlib.util
import itertools

import numpy as np
import pytest

from acl_validate.core.dtypes import DTYPES
from acl_validate.core.errors import InvalidCase
from acl_validate.fixtures.fixture import find_fixture
from acl_validate.fixtures.suite import suite, unrestricted
from acl_validate.runner.trial import Trial, precision_of
from acl_validate.signatures import Choice, Flag, make_case, parse_id
from acl_validate.signatures.activations import ACTIVATIONS
from acl_validate.signatures.cases import row_of
from acl_validate.signatures.registry import family_of, find_signature, operators

pytestmark = [
    pytest.mark.filterwarnings("ignore::RuntimeWarning"),
    pytest.mark.parametrize("op", [op for op in operators() if family_of(op)], scope="module"),
]


@functools.lru_cache(1)
def small_cases(op):
    """Of the first dtype of each class, in one layout."""
    signature = find_signature(op)
    leading = {DTYPES[dtype].kind: dtype for dtype in reversed(signature.dtypes)}
    found = suite(unrestricted(signature), dtypes=list(leading.values()), layouts=["NCHW"], negative=True)
    return [case for case in found if signature.cost(case) < 200_000]


def test_ids_parse_back(op):
    for case in small_cases(op):
        again = parse_id(case.id)
        assert (again.id, again.attrs, again.inputs, again.outputs) == (case.id, case.attrs, case.inputs, case.outputs)


def test_definition_and_bound_are_described(op):
    fixture = find_fixture(op)
    assert importlib.util.find_spec(f"acl_validate.reference.{op}") is None, "a module would hide this reference"
    assert fixture.reference.__doc__
    assert fixture.bound is None or fixture.bound.__doc__


def test_the_reference_passes_and_zeros_do_not(op):
    kernel = unrestricted(find_signature(op))
    cases = [case for case in small_cases(op) if not case.invalid]
    rejected, fooled = 0, []
    for case in cases[:: max(len(cases) // 250, 1)]:
        trial, precision = Trial(case), precision_of(kernel, case.dtype)
        ideal = trial.ideal(precision)
        assert trial.judge(ideal, kernel).passed, case.id
        if not trial.judge([np.zeros_like(output) for output in ideal], kernel).passed:
            rejected += 1
            continue
        for output, expected, tensor in zip(ideal, trial.expected(precision), case.outputs):
            checked = True if expected.unchecked is None else ~expected.unchecked
            if (
                checked & (abs(output.astype(float)) > (tensor.dtype.u**0.5 if tensor.dtype.kind == "float" else 0))
            ).any():
                fooled.append(case.id)
    # What is left are ties and cut-offs where 0 is one of the right answers.
    assert len(fooled) <= rejected / 100, fooled
    assert rejected >= 0.5 * min(len(cases), 250)


def told_apart(case, name, other):
    """Whether a kernel that used the other value would fail this case."""
    kernel, row = unrestricted(find_signature(case.op)), row_of(case) | {name: other}
    if name == "activation":
        row["activation_args"] = (row["activation_args"] or (0.5, 2.0))[: len(ACTIVATIONS[other])]
    try:
        changed = make_case(case.op, row)
    except InvalidCase:
        return True
    if (changed.inputs, changed.outputs) != (case.inputs, case.outputs):
        return True
    trial = Trial(case)
    try:
        outputs = Trial(changed, inputs=trial.inputs).ideal(precision_of(kernel, case.dtype))
    except InvalidCase:  # the data means nothing under the other value, as an index may not
        return True
    return not trial.judge(outputs, kernel).passed


def test_each_pair_of_an_attributes_values_is_told_apart(op):
    cases = [case for case in small_cases(op) if not case.invalid]
    for name, kind in find_signature(op).attributes.items():
        if name.endswith("_dtype") or name == "to":  # these choose a type, which is checked as such
            continue
        if name == "overflow" and op in ("maximum", "minimum"):  # they share the attribute, but cannot overflow
            continue
        if isinstance(kind, Choice | Flag):
            values = kind.values if isinstance(kind, Choice) else (False, True)
        else:  # the commonest few
            seen = [case.attrs[name] for case in cases]
            values = sorted(set(seen), key=lambda value: (-seen.count(value), str(value)))[:2]
            assert len(values) == 2, f"{name} never varies"
        for one, other in itertools.combinations(values, 2):
            swaps = (
                (case, other if case.attrs[name] == one else one) for case in cases if case.attrs[name] in (one, other)
            )
            assert any(told_apart(case, name, value) for case, value in swaps), f"{name}: {one} and {other}"
