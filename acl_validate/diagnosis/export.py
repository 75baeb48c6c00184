"""`repro --export`: a folder that shows a failure to someone who has the runtime, and not this package.

The backend writes how its runtime is called (`backends.standalone`). This adds what is right, and the script.
"""

import os
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Iterator, Mapping
from pathlib import Path
from string import Template

import numpy as np

from acl_validate.backends.standalone import CODE, FILES, PROBLEM, save_arrays
from acl_validate.core.dtypes import Array, widen
from acl_validate.core.errors import UsageError
from acl_validate.core.result import FAILURES, Result
from acl_validate.core.shapes import channels_last
from acl_validate.runner import calls
from acl_validate.runner.outcome import Outcome
from acl_validate.runner.runner import Runner
from acl_validate.runner.stderr import summary_of
from acl_validate.runner.trial import Trial
from acl_validate.signatures.kernels.declaration import Declaration
from acl_validate.tolerance.elements import Output
from acl_validate.tolerance.precision import precision_of

SCRIPT = "reproduce.py"

_TEMPLATE = Path(__file__).with_name("reproduce.txt")
_MEMORY = 4 << 30
_SECONDS_TO_LOAD = 120
_WITHOUT_US = "import runpy, sys; sys.modules['acl_validate'] = None; runpy.run_path(sys.argv[1], run_name='__main__')"
_LOADED = "running the case"  # the script's first line of output


def check_destination(folder: Path) -> None:
    """It may be new, empty, or hold an earlier export."""
    if folder.exists() and not folder.is_dir():
        raise UsageError(f"--export needs a folder, but {folder} is a file")
    if folder.is_dir() and any(folder.iterdir()) and not _is_an_export(folder):
        raise UsageError(f"--export: {folder} holds other files; choose a new or an empty folder")


def _is_an_export(folder: Path) -> bool:
    first_line = _TEMPLATE.read_bytes().partition(b"\n")[0]
    return (folder / SCRIPT).is_file() and (folder / SCRIPT).read_bytes().startswith(first_line)


def export(folder: Path, runner: Runner, trial: Trial, outcomes: Mapping[int, Outcome]) -> list[str]:
    """Export the case on the first of these kernels that fails, or else on the first. Returns lines for the user."""
    position = max(outcomes, key=lambda position: _interest(outcomes[position].result))
    outcome = outcomes[position]
    if outcome.result.status in ("unsupported", "internal") or trial.case.invalid:
        raise UsageError("--export: there is nothing to export, since the case has no answer to compare")
    with tempfile.TemporaryDirectory() as scratch:
        parts = Path(scratch)
        _ask_backend(parts, runner, trial, position)
        arrays = dict(_what_is_right(outcome, trial, runner.target.manifest.kernels[position]))
        save_arrays(parts / FILES / "expected.npz", arrays)
        script = _script((parts / CODE).read_text(encoding="utf-8"), runner, outcome.result)
        (parts / FILES / SCRIPT).write_text(script, encoding="utf-8")
        names = sorted(file.name for file in (parts / FILES).iterdir())
        try:
            folder.mkdir(parents=True, exist_ok=True)
            for name in names:
                shutil.copyfile(parts / FILES / name, folder / name)
        except OSError as error:
            raise UsageError(f"cannot write to {folder}: {error.strerror}") from None
    return [f"exported to {folder}: {', '.join(names)}", _try(folder / SCRIPT, outcome.result, runner)]


def _has_failed(result: Result) -> bool:
    return (result.actual_status or result.status) in FAILURES


def _interest(result: Result) -> tuple[bool, bool, bool]:
    return result.failed, _has_failed(result), result.status != "unsupported"


def _ask_backend(parts: Path, runner: Runner, trial: Trial, position: int) -> None:
    case = trial.case
    turn = calls.Turn(max(runner.threads, default=None), plain="in_place" in case.modifiers)
    request = calls.request_for(case, position, turn) | {"export": str(parts)}
    arrays = [channels_last(trial.inputs[name]) if t.moved else trial.inputs[name] for name, t in case.inputs.items()]
    runner.target.call(request, arrays, runner.timeout, _MEMORY)
    problem = "it is native code" if not (parts / CODE).exists() else None
    if (parts / PROBLEM).exists():
        problem = (parts / PROBLEM).read_text(encoding="utf-8")
    if problem:
        name = runner.target.manifest.name
        raise UsageError(f"backend {name} cannot export this case: {problem}. --save FILE.npz keeps the data")


def _what_is_right(outcome: Outcome, trial: Trial, kernel: Declaration) -> Iterator[tuple[str, Array]]:
    """For each output, in the kernel's layout: its values, the error allowed in each, and which are checked."""
    verdict = outcome.verdict
    precision = verdict.precision if verdict else precision_of(kernel, trial.case.dtype)
    with np.errstate(all="ignore"):
        for position, (tensor, expected) in enumerate(zip(trial.case.outputs, trial.expected(precision))):
            encoding = trial.encoding(position)
            ideal = encoding.encode(expected.value)
            seen = outcome.outputs[position] if verdict else ideal
            output = Output(seen.reshape(-1), seen.shape, encoding, precision, kernel.tolerance)
            judged = output.judge(expected, slice(None))
            value = judged.check.expected
            allowed = np.where(np.isfinite(value), judged.check.allowed, 0)
            # The script knows one rule. Elements that passed by another, such as a tie's other reading, are left out.
            by_that_rule = (output.flat == value) | (np.abs(widen(output.flat) - widen(value)) <= allowed)
            checked = ~judged.unchecked & (by_that_rule | (np.isnan(widen(output.flat)) & np.isnan(widen(value))))
            if verdict and not verdict.comparisons[position].passed:
                checked |= verdict.comparisons[position].wrong.reshape(-1)
            arrays = {"rounded": ideal, "exact": value, "allowed": allowed, "checked": checked}
            if verdict and not verdict.comparisons[position].passed and not verdict.comparisons[position].wrong.any():
                arrays["seen"] = seen
            for name, array in arrays.items():
                whole = np.broadcast_to(array.reshape(-1), seen.size).reshape(seen.shape)
                yield f"{name}{position}", channels_last(whole) if tensor.moved else whole


def _script(code: str, runner: Runner, result: Result) -> str:
    manifest = runner.target.manifest
    facts = {
        "Runtime": f"{manifest.name} {manifest.version or ''}",
        "Set-up": ", ".join(f"{name}: {value}" for name, value in manifest.settings.items()),
        "Case": result.id,
        "Seen": result.message if _has_failed(result) else "no failure",
    }
    printable = {name: "".join(c if c.isprintable() else " " for c in fact).strip() for name, fact in facts.items()}
    heading = "\n".join(f"# {name + ':':9}{fact}" for name, fact in printable.items() if fact)
    return Template(_TEMPLATE.read_text(encoding="utf-8")).substitute(facts=heading, code=code, loaded=_LOADED)


def _try(script: Path, result: Result, runner: Runner) -> str:
    """Run the script as its reader will, and say whether it shows what we saw."""
    environment = {name: value for name, value in os.environ.items() if name != "PYTHONSAFEPATH"}
    command = [sys.executable, "-c", _WITHOUT_US, str(script.resolve())]
    seconds = runner.timeout + _SECONDS_TO_LOAD
    try:
        done = subprocess.run(command, env=environment, capture_output=True, timeout=seconds, stdin=subprocess.DEVNULL)
    except subprocess.TimeoutExpired:
        return f"{SCRIPT} was tried without acl-validate, and gave no answer in {seconds:.0f} s"
    said, complaint = done.stdout.decode(errors="replace"), summary_of(done.stderr.decode(errors="replace"))
    last_line = complaint or done.stderr.decode(errors="replace").strip().rpartition("\n")[2]
    ended_early = done.returncode != 0 and not said.rstrip().endswith("WRONG")
    if ended_early and (_LOADED not in said or (result.actual_status or result.status) not in ("error", "crash")):
        return f"WARNING  {SCRIPT} does not run without acl-validate as it stands: {last_line}"
    if (done.returncode != 0) != _has_failed(result):
        instead = "passes; the failure may need a view, or an earlier call" if _has_failed(result) else "fails"
        return f"WARNING  without acl-validate, {SCRIPT} {instead}"
    return f"{SCRIPT} was tried without acl-validate, and {'shows the failure' if done.returncode else 'passes'}"
