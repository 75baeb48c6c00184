"""Rewrites reports/published/ from a whole precommit run of each bundled backend.

Runs go to reports/runs/published/, and go on from where they stopped unless the code has changed. After an edit of
known failures, only the operators that it touches run again. Delete that folder to start afresh.
Usage: publish.py [BACKEND]...
"""

import subprocess
import sys
from pathlib import Path

from carry_over import carry_over

from acl_validate.backends import catalog
from acl_validate.reporting.markdown import pipe_table
from acl_validate.reporting.summary import Summary
from acl_validate.runner.known import read_known

COMMAND = [sys.executable, "-m", "acl_validate"]
RUNS, PUBLISHED = Path("reports/runs/published"), Path("reports/published")
REFUSED = 2  # the exit code for bad usage

INDEX = """\
# Published reports

One whole precommit run of each bundled backend on {platform}, written by `make publish`.
[The comparison](comparison.md) sets them side by side for each operator and dtype.

{table}

A known case is a wrong answer, a crash or an error that one of the [findings](../../docs/findings.md) explains. The
suite seeks out corners, and each backend's is drawn to fit what it declares, so the counts are no ranking. A finding
that needs another processor's instructions, such as AVX-512, shows as stale.
"""
STATUSES = ("pass", "known", "unsupported", "unchecked")


def index(folders: list[Path]) -> str:
    rows = []
    for folder in folders:
        summary = Summary.of([folder])
        counts = (f"{summary.counts[status]:,}" for status in STATUSES)
        rows.append([summary.title, str(len(summary.tally(1))), *counts, summary.verdict()])
    table = pipe_table(["backend", "operators", *STATUSES, "verdict"], rows, 1)
    return INDEX.format(platform=summary.header.platform, table=table)


def run(name: str) -> bool:
    """Whether the backend ran. A run that cannot be resumed is started again."""
    if (RUNS / name).exists():
        carry_over(RUNS / name, [entry for file in catalog.known_files(name) for entry in read_known(file)])
    command = [*COMMAND, "run", "--backend", name, "-n", "auto", "--out", str(RUNS / name)]
    return any(subprocess.run([*command, flag]).returncode != REFUSED for flag in ("--resume", "--overwrite"))


def main() -> int:
    PUBLISHED.mkdir(parents=True, exist_ok=True)
    codes = []
    for name in sys.argv[1:] or catalog.bundled():
        if not run(name):
            return REFUSED  # or the results of other code would be published
        codes.append(subprocess.run([*COMMAND, "report", RUNS / name, "--output", PUBLISHED / f"{name}.md"]).returncode)
    folders = sorted(RUNS.iterdir())
    subprocess.run([*COMMAND, "report", "--compare", *folders, "--output", PUBLISHED / "comparison.md"])
    (PUBLISHED / "README.md").write_text(index(folders))
    return max(codes)


if __name__ == "__main__":
    sys.exit(main())
