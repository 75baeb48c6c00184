"""acl-validate repro"""

from __future__ import annotations

import argparse
from collections import Counter
from pathlib import Path
from typing import TYPE_CHECKING

from acl_validate.cli import options
from acl_validate.core.errors import UsageError, unknown

if TYPE_CHECKING:
    from acl_validate.core.case import Case
    from acl_validate.core.dtypes import Array
    from acl_validate.runner.replay import Call
    from acl_validate.signatures.kernels.manifest import Manifest
    from acl_validate.sweep.settings import Settings

_MOST_LINES = 120


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("id", metavar="CASE_ID", help="as a report prints it")
    parser.add_argument(
        "--kernel", metavar="NAME", help="only the kernel of this name (default: all that take the case)"
    )
    parser.add_argument(
        "--after",
        action="append",
        default=[],
        metavar="CASE_ID[@KERNEL]",
        help="first run this case in the same process; it may repeat",
    )
    parser.add_argument("--save", metavar="FILE.npz", help="save the inputs, and the expected and actual outputs")
    parser.add_argument("--export", metavar="DIR", help="write a reproducer that runs without acl-validate")
    options.add_backend(parser)
    options.add_sources(parser, models=False)


def main(args: argparse.Namespace) -> int:
    from acl_validate.core.facts import ADVICE_FOR_ONE_CASE
    from acl_validate.diagnosis.export import check_destination, export
    from acl_validate.diagnosis.investigate import arrays_of, printed_values
    from acl_validate.reporting.counts import exit_code
    from acl_validate.reporting.failure import describe
    from acl_validate.reporting.text import one_line
    from acl_validate.runner.runner import NO_KERNEL
    from acl_validate.runner.trial import Trial
    from acl_validate.sweep.job import Job

    settings = options.settings_of(args)
    trial = Trial(_case(args.id, settings), settings.seed)
    runner, counts = Job.of(settings).start(), Counter[str]()
    with runner.target as target:
        positions = _kernels(target.manifest, trial.case, args.kernel)
        if args.save and len(positions) > 1:
            raise UsageError("several kernels take this case; choose the one to save with --kernel")
        if args.export:
            check_destination(Path(args.export))
        outcomes = {}
        earlier = _earlier_calls(args.after, settings, target.manifest)
        cases = [trial.case, *(call.case for call in earlier)]
        repro_args = settings.repro_args(captures=any(case.captures for case in cases))
        for position in positions:
            # Each kernel gets a process of its own, so that none pays for what another left behind.
            if position != positions[0]:
                target.close()
            for call in earlier:
                before = runner.examine(Trial(call.case, settings.seed), call.kernel).result
                if before.status != "pass":
                    counts[before.status] += 1
                    print(describe(before, repro_args))
            outcome = outcomes[position] = runner.examine(trial, position)
            result = outcome.result
            more = [note for note in result.notes or () if note.startswith(ADVICE_FOR_ONE_CASE)]
            counts[result.status] += 1
            if position != NO_KERNEL and result.status not in ("unsupported", "internal"):
                kernel = target.manifest.kernels[position]
                result.values = printed_values(outcome, trial, kernel, _MOST_LINES)
                if result.status == "pass" and result.margin is not None:
                    more.append(f"the worst error is {result.margin:.2g} of what is allowed")
                if result.unchecked:
                    more.append(f"{result.unchecked} elements have no agreed value, and are unchecked")
                if args.save:
                    _save(Path(args.save), trial.case, arrays_of(outcome, trial, kernel))
                    more.append(one_line(f"saved in {args.save}"))
                elif result.values is None:
                    more.append("the values are too many to print; --save FILE.npz keeps them")
            after = [word for text in args.after for word in ("--after", text)]
            print(describe(result, [*after, *repro_args], more))
        if args.export:
            print(*map(one_line, export(Path(args.export), runner, trial, outcomes)), sep="\n")
    return exit_code(counts)


def _earlier_calls(texts: list[str], settings: Settings, manifest: Manifest) -> list[Call]:
    from acl_validate.runner.replay import Call

    calls = []
    for text in texts:
        case_id, _, name = text.partition("@")
        case = _case(case_id, settings)
        names = [manifest.kernels[position].name for position in manifest.by_op.get(case.op, ())]
        if not names:
            raise UsageError(f"--after: the backend has no kernel for {case.op}")
        # As in a report, no name stands for the operator's own, where a kernel has that.
        positions = _kernels(manifest, case, name or (case.op if case.op in names else None))
        calls += [Call(case, position) for position in positions]
    return calls


def _case(text: str, settings: Settings) -> Case:
    from acl_validate.cli.sources import with_its_inputs
    from acl_validate.fixtures.fixture import find_fixture
    from acl_validate.signatures.cases import parse_id
    from acl_validate.signatures.cases.limits import check_limits

    case = parse_id(text)
    find_fixture(case.op).check_pattern(case)
    check_limits(case, settings.limits)
    return with_its_inputs(case, settings) if case.captures else case


def _kernels(manifest: Manifest, case: Case, name: str | None) -> list[int]:
    from acl_validate.sweep.selection import kernels_for

    names = [manifest.kernels[position].name for position in manifest.by_op.get(case.op, ())]
    if name is None or not names:
        return kernels_for(manifest, case)
    if name not in names:
        raise UsageError(unknown(f"{case.op} kernel", name, names))
    return [manifest.position(case, name)]


def _save(path: Path, case: Case, arrays: dict[str, Array]) -> None:
    """As the kernel sees them, in the case's layout. Floats that NumPy lacks are widened to float32, exactly."""
    import numpy as np

    from acl_validate.core.shapes import channels_last

    tensors = [*case.inputs.values(), *case.outputs, *case.outputs]
    saved = {"id": np.array(case.id)}
    for (name, array), tensor in zip(arrays.items(), tensors):
        array = channels_last(array) if tensor.moved else array
        saved[name] = array.astype(np.float32) if tensor.dtype.name.startswith(("bfloat", "float8")) else array
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        with path.open("wb") as stream:
            np.savez_compressed(stream, **saved)  # type: ignore[arg-type]
    except OSError as error:
        raise UsageError(f"cannot write {path}: {error.strerror}") from None
