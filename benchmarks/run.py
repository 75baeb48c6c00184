"""Measures speed and memory as ratios, both sides in the same run, and prints Markdown.

Usage: run.py [first] [overhead] [release] [references] [reports] [scale] [dearest] [memory] [workers] [startup]
              [precommit] [check]
"""

import compileall
import os
import platform
import sys
import tempfile
from pathlib import Path

from tabulate import tabulate

os.environ.update(dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"), "1"))

import checks
import commands
import onnx_runtime
import references

import acl_validate
import reports

BENCHMARKS = {
    "first": onnx_runtime.first_verdict,
    "overhead": commands.overhead,
    "release": onnx_runtime.beside_release,
    "references": references.measure,
    "reports": reports.measure,
    "scale": commands.scale,
    "dearest": onnx_runtime.dearest,
    "memory": commands.memory,
    "workers": commands.workers,
    "startup": commands.startup,
    "precommit": commands.precommit,
    "check": checks.measure,
}


def main() -> None:
    names = sys.argv[1:] or list(BENCHMARKS)
    if not set(names) <= BENCHMARKS.keys():
        sys.exit(__doc__)
    compileall.compile_dir(acl_validate.__path__[0], quiet=1)  # as pip does, and has done for NumPy
    print(f"{os.cpu_count()} cores, {platform.machine()}, Python {platform.python_version()}\n", flush=True)
    rows = []
    for name in names:
        with tempfile.TemporaryDirectory() as folder:
            for figure in BENCHMARKS[name](Path(folder)):
                rows.append(figure.row())
                print(*rows[-1], sep=" | ", file=sys.stderr, flush=True)
    print(tabulate(rows, ("What", "Measured", "Beside", "Ratio", "Goal"), "github", disable_numparse=True))


if __name__ == "__main__":
    main()
