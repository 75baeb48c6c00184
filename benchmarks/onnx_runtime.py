"""ONNX Runtime's precommit: how soon it answers, what it costs beside the first release, and its dearest cases."""

import compileall
import contextlib
import heapq
import subprocess
import time
from collections.abc import Iterator
from pathlib import Path

import psutil
from figure import Figure
from timing import COMMAND, PYTHON, Usage, best, both_times, environment, in_turns, peak_megabytes, run

from acl_validate.fixtures.suite import suite, unrestricted
from acl_validate.signatures.registry import operators
from acl_validate.signatures.signature import size

RELEASE = "bfc5909"
RUN = [*COMMAND, "run", "--backend", "onnxruntime"]
_ONE_IN = 25  # of the cases, for each sample
_DEAREST = 4  # cases by their elements, and as many by their operations
_WRITE_SAMPLE = """
import sys
from pathlib import Path
from acl_validate.importers.case_file import write_cases
from acl_validate.signatures import parse_id
cases = list(map(parse_id, Path("ids.txt").read_text().split()))
write_cases(cases, Path(f"{sys.argv[1]}.json"))
write_cases(cases[:1], Path("one.json"))
"""


def _until_first_verdict(command: list[str], folder: Path, out: str) -> Usage:
    results, start = folder / out / "results.jsonl", time.perf_counter()
    quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    with psutil.Popen([*command, "--out", out], cwd=folder, env=environment(folder), **quiet) as process:
        while not results.exists() or results.read_bytes().count(b"\n") < 2:
            if process.poll() is not None:
                raise RuntimeError(f"{command} ended with {process.returncode}")
            time.sleep(0.02)
        seconds, processor = time.perf_counter() - start, 0.0
        for member in (process, *process.children(recursive=True)):
            with contextlib.suppress(psutil.Error):
                processor += sum(member.cpu_times()[:4])
        process.terminate()
    return Usage(seconds, processor)


def first_verdict(folder: Path) -> Iterator[Figure]:
    (importing,) = in_turns([[*PYTHON, "-c", "import onnx, onnxruntime"]], folder, 5)
    for flags in ([], ["-n", "2"]):
        ours = best([_until_first_verdict([*RUN, *flags], folder, f"out{len(flags)}{turn}") for turn in range(3)])
        yield from both_times(" ".join(["first verdict", *flags]), ours, "import onnx, onnxruntime", importing, goal=8)


def _release(folder: Path) -> str:
    """Unpacked from this repository's history."""
    tree = folder / RELEASE
    tree.mkdir()
    archive = subprocess.check_output(["git", "archive", RELEASE, "acl_validate"], cwd=Path(__file__).parents[1])
    subprocess.run(["tar", "x"], input=archive, cwd=tree, check=True)
    compileall.compile_dir(tree, quiet=1)
    return str(tree)


def _sum(*terms: tuple[float, Usage]) -> Usage:
    return Usage(*(sum(factor * usage[kind] for factor, usage in terms) for kind in (0, 1)))


def _sample(folder: Path, name: str, **variables: str) -> tuple[Usage, int]:
    """Writes a sample of one version's precommit to NAME.json. Returns the time to draw it all, and its cases."""
    drawing = run([*COMMAND, "list", "cases", "--backend", "onnxruntime"], folder, **variables)
    ids = drawing.output.split()
    (folder / "ids.txt").write_text("\n".join(ids[::_ONE_IN]))
    run([*PYTHON, "-P", "-c", _WRITE_SAMPLE, name], folder, **variables)
    return drawing, len(ids)


def beside_release(folder: Path) -> Iterator[Figure]:
    """A whole run is estimated as the drawing of all its cases, and a sample of them scaled up."""
    release = {"PYTHONPATH": _release(folder)}
    new_drawing, new_count = _sample(folder, "new")
    old_drawing, old_count = _sample(folder, "old", **release)

    def running(name: str, **variables: str) -> Usage:
        """Less the start of the command."""
        whole, start = (
            run([*RUN, "--cases", f"{file}.json"], folder, codes=(0, 1), **variables) for file in (name, "one")
        )
        return _sum((1, whole), (-1, start))

    then, now, grown = running("old", **release), running("old"), running("new")
    what = f"one in {_ONE_IN} of the {old_count:,} cases of {RELEASE}"
    yield from both_times(what, now, f"at {RELEASE}", then, goal=0.5)
    old_whole, new_whole = _sum((1, old_drawing), (_ONE_IN, then)), _sum((1, new_drawing), (_ONE_IN, grown))
    what = f"the whole precommit of {new_count:,} cases, estimated"
    yield from both_times(what, new_whole, f"at {RELEASE}", old_whole, goal=2)


def dearest(folder: Path) -> Iterator[Figure]:
    """Of every operator's cases in its first type."""
    cases = [
        case
        for signature in operators().values()
        for case in suite(unrestricted(signature), dtypes=signature.dtypes[:1], layouts=["NCHW"])
    ]
    by_cost = heapq.nlargest(_DEAREST, cases, key=lambda case: operators()[case.op].cost(case))
    judging = "import sys; from acl_validate.runner.trial import Trial, precision_of\n"
    judging += "from acl_validate.fixtures.suite import unrestricted; from acl_validate.signatures import parse_id\n"
    judging += "trial = Trial(parse_id(sys.argv[1])); kernel = unrestricted(trial.fixture.signature)\n"
    judging += "trial.judge(trial.ideal(precision_of(kernel, trial.case.dtype)), kernel)"
    chosen = dict.fromkeys([*heapq.nlargest(_DEAREST, cases, key=size), *by_cost])
    peak, op = max((peak_megabytes([*PYTHON, "-P", "-c", judging, case.id], folder), case.op) for case in chosen)
    what = f"peak memory of judging the {len(chosen)} dearest precommit cases"
    yield Figure(what, f"{peak:.0f} MiB ({op})", "1 GB", peak * 2**20 / 1e9, goal=1)
