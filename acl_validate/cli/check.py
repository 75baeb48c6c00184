"""acl-validate check"""

from __future__ import annotations

import argparse
import contextlib
import sys
from typing import TYPE_CHECKING

from acl_validate.core.errors import UsageError

if TYPE_CHECKING:
    from acl_validate.checking.kernelbench.task import Task
    from acl_validate.checking.report import Report

_MOST_ELEMENTS = 1_500_000


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("reference", metavar="REFERENCE.py", help="defines Model, get_inputs and get_init_inputs")
    add("kernel", metavar="KERNEL.py", help="defines ModelNew")
    add("--json", action="store_true", help="print the outcome as one JSON object")
    add("--dtype", action="append", metavar="D", help="it may repeat (default: that of the inputs)")
    add("--device", metavar="D", help="where the kernel runs (default: torch's accelerator, or else cpu)")
    add("--fixed-sizes", action="store_true", help="do not vary the inputs' sizes")
    add("--eval", action="store_true", help="let batch norms use their running statistics")
    add("--max-elements", type=int, default=_MOST_ELEMENTS, metavar="N", help="scale the model down to this many")
    add("--seed", type=int, metavar="N", help="the seed of the parameters and the input data (default: 0)")
    add("--timeout", type=float, metavar="SECONDS", help="for a small case; it grows with the cost (default: 120)")
    add("--maxfail", type=int, default=5, metavar="N", help="stop after this many failures; 0 for never (default: 5)")
    add("--input-precision", metavar="P", help="allow products of shortened inputs, such as tf32")
    add("--in-process", action="store_true", default=None, help="call the kernel here, as for a debugger")
    add("--known", action="append", metavar="FILE", help="known failures")
    add("--out", metavar="DIR", help="keep the results there, for `report`")


def main(args: argparse.Namespace) -> int:
    from acl_validate.core import strict_json
    from acl_validate.reporting.text import printable

    try:
        with contextlib.redirect_stdout(sys.stderr):  # the files may print
            task, report = _checked(args)
    except UsageError as error:
        if args.json:
            print(strict_json.dumps({"passed": False, "error": str(error)}))
        raise
    if args.json:
        sizes = {name: {"file": given, "scaled": used} for name, (given, used) in task.sizes.items()}
        print(strict_json.dumps(report.to_json() | {"sizes": sizes, "varied": task.varied}))
    else:
        print(*map(printable, _about_sizes(task)), report.text, sep="\n")
    return 0 if report.passed else 1


def _checked(args: argparse.Namespace) -> tuple[Task, Report]:
    from acl_validate.backends.backend import require_torch
    from acl_validate.checking.definition import Operator
    from acl_validate.checking.sweeping import reference_on_one_thread, run
    from acl_validate.sweep.settings import settings_from

    require_torch("`check`")
    import torch

    from acl_validate.checking.kernelbench.task import read_task

    settings = settings_from(vars(args))
    task = read_task(
        args.reference,
        args.kernel,
        dtypes=args.dtype,
        most_elements=args.max_elements,
        seed=settings.seed,
        fixed=args.fixed_sizes,
        evaluating=args.eval,
    )
    device = args.device or str(torch.accelerator.current_accelerator(check_available=True) or "cpu")
    with reference_on_one_thread("torch", settings):
        operator = Operator(task.problem)
        adapter = operator.adapter(task.problem.reference.function, device, input_precision=args.input_precision)
        kernel = task.kernel.build() if settings.in_process else task.kernel
        return task, run(operator, adapter, kernel, settings, keep=args.out is not None)


def _about_sizes(task: Task) -> list[str]:
    lowered = [f"{name} from {given:,} to {used:,}" for name, (given, used) in task.sizes.items() if used != given]
    lines = [f"scaled down: {', '.join(lowered)}"] if lowered else []
    if task.varied:
        lines.append(f"varied, up to the file's values: {', '.join(task.varied)} (--fixed-sizes keeps them)")
    return lines
