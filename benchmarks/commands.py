"""Whole commands on a backend whose kernels are the references, so that they measure the framework."""

from collections.abc import Iterator
from pathlib import Path

from figure import Figure
from timing import COMMAND, PYTHON, both_times, in_turns, peak_megabytes, run

from acl_validate.fixtures.suite import suite, unrestricted
from acl_validate.signatures.registry import find_signature
from acl_validate.signatures.signature import size

QUICK = [*COMMAND, "run", "--backend", str(Path(__file__).with_name("quick_backend.py"))]
PYTEST = [*PYTHON, "-m", "pytest", "-q", "-p", "no:cacheprovider"]
MANY_OPS = "max_pool avg_pool roi_align add mul conv matmul softmax layer_norm reduce_sum resize gelu attention"


def small_cases(folder: Path, count: int) -> list[str]:
    """The command that runs that many distinct small cases, a half each of add and max_pool."""
    rows = ["op,dtype,x,y,kernel,stride"]
    for index in range(count):
        n, c, h, w = (index // 2 // 16**axis % 16 + 1 for axis in (3, 2, 1, 0))
        shape = f"{n}x{c}x{h + 1}x{w + 1}"
        rows.append(f"add,float32,{shape},{w + 1},," if index % 2 else f"max_pool,float32,{shape},,2x2,2x2")
    (folder / f"{count}.csv").write_text("\n".join(rows))
    return [*QUICK, "--cases", f"{count}.csv"]


def overhead(folder: Path) -> Iterator[Figure]:
    (folder / "test_empty.py").write_text(
        "import pytest\n@pytest.mark.parametrize('i', range(10000))\ndef test(i): pass"
    )
    commands = small_cases(folder, 10_000), PYTEST
    ours, empty = in_turns(commands, folder, 2, QUICK_OPS="add max_pool", PYTEST_DISABLE_PLUGIN_AUTOLOAD="1")
    yield from both_times("10,000 small isolated cases", ours, "10,000 empty pytest items", empty, goal=1)


def workers(folder: Path) -> Iterator[Figure]:
    serial, parallel = (run([*QUICK, "-n", count], folder, QUICK_OPS=MANY_OPS) for count in "02")
    yield from both_times("precommit of 13 operators with -n 2", parallel, "without workers", serial)


def scale(folder: Path) -> Iterator[Figure]:
    few, many = (
        peak_megabytes(small_cases(folder, count), folder, QUICK_OPS="add max_pool") for count in (10_000, 100_000)
    )
    yield Figure("peak memory at 100,000 cases", f"{many:.0f} MiB", f"10,000 cases, {few:.0f} MiB", many / few, 1.25)


def startup(folder: Path) -> Iterator[Figure]:
    (folder / "test_one.py").write_text("def test(): pass")
    commands = [*PYTHON, "-c", "import numpy"], [*COMMAND, "--help"], PYTEST, [*PYTEST, "-p", "acl_validate.plugin"]
    usages = in_turns(commands, folder, 7, PYTEST_DISABLE_PLUGIN_AUTOLOAD="1", OPENBLAS_NUM_THREADS="1")
    numpy, helping, without, with_plugin = (1000 * usage.processor for usage in usages)
    beside, added = f"import numpy, {numpy:.0f} ms", max(with_plugin - without, 0)
    yield Figure("--help, processor time", f"{helping:.0f} ms", beside, helping / numpy)
    yield Figure("the plugin in an unrelated pytest run, processor time", f"{added:.0f} ms", beside, added / numpy)


def memory(folder: Path) -> Iterator[Figure]:
    """The main process, which holds the inputs, the reference and the bound, is the largest process."""
    convolutions = suite(unrestricted(find_signature("conv")), "nightly", ["float32"], ["NCHW"])
    by_size = sorted(convolutions, key=size)
    used, idle = (
        peak_megabytes([*COMMAND, "repro", case.id, *QUICK[-2:]], folder, QUICK_OPS="conv")
        for case in (by_size[-1], by_size[0])
    )
    tensors = size(by_size[-1]) * 8 / 2**20
    measured, beside = f"{used - idle:.0f} MiB above idle", f"its tensors in float64, {tensors:.0f} MiB"
    yield Figure("peak memory of the largest nightly conv", measured, beside, (used - idle) / tensors)


def precommit(folder: Path) -> Iterator[Figure]:
    """Of one operator, as someone who is writing its kernel runs it."""
    ops = MANY_OPS.split()
    times = {op: run(QUICK, folder, QUICK_OPS=op).processor for op in ops}
    (numpy,) = in_turns([[*PYTHON, "-c", "import numpy"]], folder, 7, OPENBLAS_NUM_THREADS="1")
    ranked, beside = sorted(times, key=times.get), f"import numpy, {numpy.processor * 1000:.0f} ms"
    for which, op in (("median", ranked[len(ranked) // 2]), ("slowest", ranked[-1])):
        what = f"float32 precommit, the {which} of {len(ops)} operators, processor time"
        yield Figure(what, f"{times[op]:.2f} s ({op})", beside, times[op] / numpy.processor)
