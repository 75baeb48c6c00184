"""`check`: from its arguments to a sweep, and from the sweep to a verdict."""

import inspect
import os
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from typing import Any

from acl_validate.checking import folder as files
from acl_validate.checking.definition import Operator
from acl_validate.checking.problem import name_of, read_problem
from acl_validate.checking.report import Report
from acl_validate.checking.sweeping import run
from acl_validate.core.errors import UsageError, unknown
from acl_validate.sweep.collected import session_settings
from acl_validate.sweep.settings import settings_from

# Of the options of `Backend.kernel`. The others are about attributes, layouts and models, which a check has none of.
_DECLARATIONS = (
    *("accumulate", "algorithm", "compute", "deterministic", "empty", "flush", "in_place", "input_precision", "nan"),
    *("strided", "summation", "tolerance", "ulps"),
)
_IF_SOME_SIZES = "If the kernel is written for some sizes only, say which with `sizes` or `multiple_of`."


def check(
    kernel: Callable[..., Any],
    reference: Callable[..., Any],
    *,
    shapes: Mapping[str, Any],
    dtypes: Any = ("float32",),
    arrays: str = "numpy",
    gradients: bool | Sequence[str] = False,
    in_process: bool = False,
    sizes: Mapping[str, Any] | None = None,
    multiple_of: Mapping[str, int] | None = None,
    input_dtypes: Mapping[str, Any] | None = None,
    output_dtypes: Any = None,
    domains: Mapping[str, Any] | None = None,
    scalars: Mapping[str, Any] | None = None,
    patterns: Sequence[str] | None = None,
    special_values: bool | Sequence[str] = False,
    device: str = "cpu",
    name: str | None = None,
    case: str | None = None,
    seed: int | None = None,
    mode: str | None = None,
    timeout: float | None = None,
    threads: Sequence[int] | None = None,
    max_cost: int | None = None,
    known: Any = None,
    maxfail: int = 5,
    out: str | os.PathLike[str] | None = None,
    raises: bool = True,
    **declarations: Any,
) -> Report:
    """Judge `kernel` against `reference` on hard inputs of many sizes, under a bound derived from the reference.

    Both take the inputs by position, in the order of `shapes`. In a shape such as "M K" or "B 2*D 64", a name is a size
    that is drawn and a number is fixed. A failure raises an AssertionError that shows its smallest case, and a mistake
    in the arguments a UsageError. docs/check.md has every option.
    """
    __tracebackhide__ = True
    if files.is_only_loading():
        return Report(True, [], [], "")
    _check_arguments(kernel, name, declarations, seed=seed, max_cost=max_cost, maxfail=maxfail)
    if timeout is not None and not isinstance(timeout, int | float):
        raise UsageError(f"`timeout` must be a number of seconds, not {timeout!r:.80}")
    problem = read_problem(
        name or name_of(kernel),
        reference,
        shapes=shapes,
        dtypes=dtypes,
        arrays=arrays,
        gradients=gradients,
        sizes=sizes,
        multiple_of=multiple_of,
        input_dtypes=input_dtypes,
        output_dtypes=output_dtypes,
        domains=domains,
        scalars=scalars,
        patterns=patterns,
        special_values=special_values,
    )
    flags = {"seed": seed, "mode": mode, "timeout": timeout, "max_cost": max_cost, "maxfail": maxfail}
    flags |= {"threads": _listed(threads), "known": _listed(known), "out": out and os.fspath(out)}
    flags |= {"in_process": in_process or None}
    given = {name: value for name, value in flags.items() if value is not None}
    settings = replace(session_settings() or settings_from({}), **given)
    operator = Operator(problem)
    report = run(
        operator, operator.adapter(kernel, str(device), **declarations), kernel, settings, case, out is not None
    )
    if problem.sizes and any(failure.status == "error" for failure in report.failures):
        report = replace(report, text=f"{report.text}\n\n{_IF_SOME_SIZES}")
    if raises and not report.passed:
        raise AssertionError(report.text)
    return report


def _check_arguments(kernel: object, name: object, declarations: Mapping[str, Any], **numbers: object) -> None:
    if not callable(kernel):
        raise UsageError(f"the kernel must be a function, not {kernel!r:.80}")
    if name is not None and not isinstance(name, str):
        raise UsageError(f"`name` must be text, not {name!r:.80}")
    for option, value in numbers.items():
        if value is not None and type(value) is not int:
            raise UsageError(f"`{option}` must be a whole number, not {value!r:.80}")
    for option in declarations:
        if option in ("atol", "rtol"):
            raise UsageError(f"check takes no `{option}`: the allowed error is derived from the reference")
        if option not in _DECLARATIONS:
            own = list(inspect.signature(check).parameters)[2:-1]
            raise UsageError("check has an " + unknown("option", option, (*own, *_DECLARATIONS)))


def _listed(given: Any) -> list[Any] | None:
    return None if given is None else list(given) if isinstance(given, list | tuple | range) else [given]
