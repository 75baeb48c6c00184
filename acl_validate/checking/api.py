"""`check`: from its arguments to a sweep, and from the sweep to a verdict."""

import inspect
import os
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from typing import Any

from acl_validate.checking import folder as files
from acl_validate.checking.definition import Operator
from acl_validate.checking.problem import name_of, read_problem, several
from acl_validate.checking.report import Report
from acl_validate.checking.sweeping import reference_on_one_thread, run
from acl_validate.core.errors import UsageError, unknown
from acl_validate.sweep.collected import session_settings
from acl_validate.sweep.settings import Settings, settings_from

# Of the options of `Backend.kernel`. The others are about attributes, layouts and models, which a check has none of.
_DECLARATIONS = (
    *("accumulate", "algorithm", "compute", "deterministic", "empty", "flush", "in_place", "input_precision", "nan"),
    *("strided", "summation", "tolerance", "ulps"),
)
_KINDS: dict[str, tuple[Any, str]] = {
    **dict.fromkeys(("seed", "threads", "max_cost", "maxfail"), (int, "a whole number")),
    **dict.fromkeys(("known", "out"), (str | os.PathLike, "a path")),
    "timeout": (int | float, "a number of seconds"),
    "mode": (str, "text"),
    "in_process": (bool, "true or false"),
}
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
    _check_arguments(kernel, declarations)
    settings = _settings(
        seed=seed,
        mode=mode,
        timeout=timeout,
        threads=threads,
        max_cost=max_cost,
        known=known,
        maxfail=maxfail,
        out=out,
        in_process=bool(in_process) or None,
    )
    problem = read_problem(
        str(name) if name else name_of(kernel),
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
    with reference_on_one_thread(arrays, settings):
        operator = Operator(problem)
        adapter = operator.adapter(kernel, str(device), **declarations)
        report = run(operator, adapter, kernel, settings, case=case, keep=out is not None)
    if problem.sizes and any(failure.status == "error" for failure in report.failures):
        report = replace(report, text=f"{report.text}\n\n{_IF_SOME_SIZES}")
    if raises and not report.passed:
        raise AssertionError(report.text)
    return report


def _check_arguments(kernel: object, declarations: Mapping[str, Any]) -> None:
    if not callable(kernel):
        raise UsageError(f"the kernel must be a function, not {kernel!r:.80}")
    for option in declarations:
        if option in ("atol", "rtol"):
            raise UsageError(f"check takes no `{option}`: the allowed error is derived from the reference")
        if option not in _DECLARATIONS:
            own = list(inspect.signature(check).parameters)[2:-1]
            raise UsageError("check has an " + unknown("option", option, (*own, *_DECLARATIONS)))


def _settings(**options: Any) -> Settings:
    """What is not given comes from pytest's flags, or from pyproject.toml."""
    given = {name: value for name, value in options.items() if value is not None}
    for name, value in given.items():
        kind, in_words = _KINDS[name]
        values = several(value) if name in ("threads", "known") else [value]
        if not all(isinstance(item, kind) for item in values):
            raise UsageError(f"`{name}` must be {in_words}, not {value!r:.80}")
        given[name] = values if name in ("threads", "known") else value
    return replace(session_settings() or settings_from({}), **given)
